#include "volume/read_parts.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/group.h"
#include "base/hash.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"

/* A cell has at least this many voxels, or this fraction of its level, since each read has a fixed
 * cost. */
#define LEAST_CELL_VOXELS 0x1p21
#define LEAST_CELL_SHARE 0x1p-10

struct mv_cell_part {
    size_t level, cell[3], part;
};

struct mv_read_cell {
    const struct mv_cell_part *first, *end;
    uint64_t version;
};

static void find_cell_size(const mv_level *level, size_t size[3]) {
    mv_vec whole = mv_vec_of_size(level->size);
    double least = fmin(LEAST_CELL_VOXELS, LEAST_CELL_SHARE * whole.x * whole.y * whole.z);
    for (int a = 0; a < 3; a++)
        size[a] = mv_smaller(level->chunk_size[a], level->size[a]);
    while ((double)size[0] * (double)size[1] * (double)size[2] < least) {
        int shortest = -1;
        for (int a = 0; a < 3; a++)
            if (size[a] < level->size[a] && (shortest < 0 || size[a] < size[shortest]))
                shortest = a;
        size[shortest < 0 ? 0 : shortest] *= 2;
    }
}

static bool add_pairs(mv_part_reading *reading, size_t index, mv_error *error) {
    const mv_level_part *part = &reading->parts[index];
    size_t size[3], first[3], count[3];
    find_cell_size(&reading->dataset->header.levels[part->level], size);
    for (int a = 0; a < 3; a++) {
        first[a] = part->first[a] / size[a];
        count[a] = (part->first[a] + part->size[a] - 1) / size[a] + 1 - first[a];
    }
    size_t all = count[0] * count[1] * count[2];
    if (!mv_reserve(&reading->pairs, &reading->pair_capacity, reading->pair_count + all,
                    sizeof *reading->pairs, error))
        return false;
    for (size_t i = 0; i < all; i++)
        reading->pairs[reading->pair_count++] =
            (struct mv_cell_part){part->level,
                                  {first[0] + i % count[0], first[1] + i / count[0] % count[1],
                                   first[2] + i / count[0] / count[1]},
                                  index};
    return true;
}

static int compare_cells(const void *left, const void *right) {
    const struct mv_cell_part *a = left, *b = right;
    const int orders[] = {MV_COMPARE(a->level, b->level), MV_COMPARE(a->cell[2], b->cell[2]),
                          MV_COMPARE(a->cell[1], b->cell[1]), MV_COMPARE(a->cell[0], b->cell[0])};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

static mv_level_part whole_cell(const mv_part_reading *reading, const struct mv_read_cell *cell) {
    mv_level_part part = {.level = cell->first->level};
    const mv_level *level = &reading->dataset->header.levels[part.level];
    find_cell_size(level, part.size);
    for (int a = 0; a < 3; a++) {
        part.first[a] = cell->first->cell[a] * part.size[a];
        part.size[a] = mv_smaller(part.size[a], level->size[a] - part.first[a]);
    }
    return part;
}

static mv_box box_of(const mv_part_reading *reading, mv_level_part part) {
    mv_pick pick = reading->pick;
    pick.part = part;
    return mv_box_of_pick(&reading->dataset->header, pick);
}

static bool find_version(void *user, size_t index, int worker, mv_error *error) {
    (void)worker, (void)error;
    const mv_part_reading *reading = user;
    mv_box box = box_of(reading, whole_cell(reading, &reading->cells[index]));
    reading->cells[index].version = mv_dataset_version_of_box(reading->dataset, &box);
    return true;
}

bool mv_begin_reading(mv_part_reading *reading, mv_error *error) {
    reading->versions = mv_alloc(reading->count, sizeof *reading->versions, error);
    reading->is_wanted = mv_alloc(reading->count, sizeof *reading->is_wanted, error);
    reading->grids = mv_alloc(reading->count, sizeof *reading->grids, error);
    bool ok = reading->versions && reading->is_wanted && reading->grids;
    for (size_t i = 0; ok && i < reading->count; i++)
        ok = add_pairs(reading, i, error);
    if (!ok || !(reading->cells = mv_alloc(reading->pair_count, sizeof *reading->cells, error)))
        return false;
    qsort(reading->pairs, reading->pair_count, sizeof *reading->pairs, compare_cells);
    const struct mv_cell_part *pairs = reading->pairs;
    for (const struct mv_cell_part *pair = pairs; pair < pairs + reading->pair_count; pair++) {
        if (pair == pairs || compare_cells(pair - 1, pair))
            reading->cells[reading->cell_count++].first = pair;
        reading->cells[reading->cell_count - 1].end = pair + 1;
    }
    if (!mv_parallel_for(reading->context, reading->cell_count, find_version, reading, error))
        return false;
    for (const struct mv_read_cell *cell = reading->cells;
         cell < reading->cells + reading->cell_count; cell++)
        for (const struct mv_cell_part *pair = cell->first; cell->version && pair < cell->end;
             pair++)
            reading->versions[pair->part] = MV_HASH(reading->versions[pair->part], cell->version);
    return true;
}

static bool is_read(const mv_part_reading *reading, size_t part) {
    return reading->is_wanted[part] && reading->versions[part];
}

size_t mv_bytes_to_read(const mv_part_reading *reading) {
    size_t voxels = 0;
    for (size_t i = 0; i < reading->count; i++) {
        const size_t *size = reading->parts[i].size;
        voxels += is_read(reading, i) ? size[0] * size[1] * size[2] : 0;
    }
    return voxels * mv_types[reading->dataset->header.type].bytes;
}

/* The voxels that two parts of a level share. There must be some. */
static mv_level_part overlap_of(mv_level_part a, const mv_level_part *b) {
    for (int i = 0; i < 3; i++) {
        size_t end = mv_smaller(a.first[i] + a.size[i], b->first[i] + b->size[i]);
        a.first[i] = mv_larger(a.first[i], b->first[i]);
        a.size[i] = end - a.first[i];
    }
    return a;
}

/* The bounds of what the parts that are being read need of a cell. The size is 0 if that is
 * nothing.
 */
static mv_level_part needed_of(const mv_part_reading *reading, const struct mv_read_cell *cell) {
    mv_level_part whole = whole_cell(reading, cell), needed = {.level = whole.level};
    for (const struct mv_cell_part *pair = cell->first; pair < cell->end; pair++) {
        if (!is_read(reading, pair->part))
            continue;
        mv_level_part shared = overlap_of(whole, &reading->parts[pair->part]);
        needed = needed.size[0] ? needed : shared;
        for (int a = 0; a < 3; a++) {
            size_t end =
                mv_larger(needed.first[a] + needed.size[a], shared.first[a] + shared.size[a]);
            needed.first[a] = mv_smaller(needed.first[a], shared.first[a]);
            needed.size[a] = end - needed.first[a];
        }
    }
    return needed;
}

static size_t offset_in(const mv_level_part *part, const mv_level_part *inner, size_t y, size_t z) {
    y += inner->first[1] - part->first[1];
    z += inner->first[2] - part->first[2];
    return (z * part->size[1] + y) * part->size[0] + inner->first[0] - part->first[0];
}

static bool is_all_zeros(const uint8_t *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

typedef struct {
    mv_part_reading *reading;
    const mv_context *context; /* for one cell or one part */
    mv_voxels fill;            /* the value of a chunk that is not stored, if there is one */
    atomic_size_t *cells_left; /* for each part */
    atomic_size_t ended;       /* cells */
} read_job;

/* Gives a grid 2 x 2 x 2 voxels of one value, in place of its own, and scans it. */
static bool make_constant(mv_grid *grid, const uint8_t *value, const mv_context *context,
                          mv_error *error) {
    mv_grid constant = {{2, 2, 2}, grid->type, .slope = grid->slope, .intercept = grid->intercept};
    size_t bytes = mv_types[grid->type].bytes;
    bool ok = mv_grid_allocate(&constant, error);
    for (size_t i = 0; ok && i < mv_grid_count(&constant); i++)
        memcpy(constant.copy.bytes + i * bytes, value, bytes);
    mv_grid_release(grid);
    *grid = constant;
    return ok && mv_grid_scan(grid, 1, context, error);
}

static bool finish_part(const read_job *job, size_t part, mv_error *error) {
    mv_grid *grid = &job->reading->grids[part];
    return mv_grid_scan(grid, 1, job->context, error) &&
           (grid->finite.low < grid->finite.high || grid->has_nan || grid->has_infinity ||
            mv_grid_run_end(grid, 0, mv_grid_count(grid)) < mv_grid_count(grid) ||
            make_constant(grid, grid->voxels, job->context, error));
}

/* Zeros are not written, so that a sparse part takes little memory. The thread that completes a
 * part scans it, while its voxels are still in the processor's cache. */
static bool copy_cell(read_job *job, const struct mv_read_cell *cell, const mv_level_part *read,
                      const uint8_t *voxels, mv_error *error) {
    const mv_part_reading *reading = job->reading;
    size_t bytes = mv_types[reading->dataset->header.type].bytes;
    for (const struct mv_cell_part *pair = cell->first; pair < cell->end; pair++) {
        if (!is_read(reading, pair->part))
            continue;
        const mv_level_part *part = &reading->parts[pair->part], shared = overlap_of(*read, part);
        for (size_t z = 0; voxels && z < shared.size[2]; z++) {
            for (size_t y = 0; y < shared.size[1]; y++) {
                const uint8_t *row = voxels + offset_in(read, &shared, y, z) * bytes;
                if (!is_all_zeros(row, shared.size[0] * bytes))
                    memcpy(reading->grids[pair->part].copy.bytes +
                               offset_in(part, &shared, y, z) * bytes,
                           row, shared.size[0] * bytes);
            }
        }
        if (atomic_fetch_sub(&job->cells_left[pair->part], 1) == 1 &&
            !finish_part(job, pair->part, error))
            return false;
    }
    return true;
}

static bool read_cell(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    read_job *job = user;
    const mv_part_reading *reading = job->reading;
    const struct mv_read_cell *cell = &reading->cells[index];
    mv_level_part needed = needed_of(reading, cell);
    mv_box box = box_of(reading, needed);
    mv_voxels voxels = {0};
    bool is_zero = !cell->version && job->fill.first &&
                   is_all_zeros(job->fill.first, mv_types[reading->dataset->header.type].bytes);
    bool ok =
        !needed.size[0] ||
        ((is_zero || mv_dataset_load_box(reading->dataset, &box, job->context, &voxels, error)) &&
         copy_cell(job, cell, &needed, voxels.first, error));
    mv_buffer_release(&voxels.buffer);
    mv_report_reading(reading->context, atomic_fetch_add(&job->ended, 1) + 1, reading->cell_count);
    return ok;
}

/* Reads one voxel of the first cell without a stored chunk. */
static bool read_fill(read_job *job, mv_error *error) {
    const mv_part_reading *reading = job->reading;
    for (size_t i = 0; i < reading->cell_count; i++) {
        if (reading->cells[i].version)
            continue;
        mv_level_part voxel = whole_cell(reading, &reading->cells[i]);
        voxel.size[0] = voxel.size[1] = voxel.size[2] = 1;
        mv_box box = box_of(reading, voxel);
        return mv_dataset_load_box(reading->dataset, &box, job->context, &job->fill, error);
    }
    return true;
}

static bool create_grids(const read_job *job, mv_error *error) {
    const mv_part_reading *reading = job->reading;
    const mv_header *header = &reading->dataset->header;
    for (size_t i = 0; i < reading->pair_count; i++)
        job->cells_left[reading->pairs[i].part]++;
    bool ok = true;
    for (size_t i = 0; ok && i < reading->count; i++) {
        mv_grid *grid = &reading->grids[i];
        *grid =
            (mv_grid){.type = header->type, .slope = header->slope, .intercept = header->intercept};
        memcpy(grid->size, reading->parts[i].size, sizeof grid->size);
        ok = !reading->is_wanted[i] ||
             (is_read(reading, i) || !job->fill.first
                  ? mv_grid_allocate(grid, error)
                  : make_constant(grid, job->fill.first, job->context, error));
    }
    return ok;
}

static bool check_memory(const mv_part_reading *reading, mv_error *error) {
    double bytes = (double)mv_bytes_to_read(reading);
    return mv_memory_suffices(bytes) ||
           mv_fail_machine(error,
                           "this view needs %.3g GB of its voxels, and %.3g GB of memory are free; "
                           "draw less with \"crop\" or \"clip\", a smaller picture, or a coarser "
                           "\"level\"",
                           bytes / 1e9, (double)mv_available_bytes() / 1e9);
}

bool mv_read_parts(mv_part_reading *reading, mv_error *error) {
    const mv_context *context = reading->context;
    int threads = (int)mv_divide_up((size_t)context->threads, reading->cell_count);
    read_job job = {reading, MV_WITH_THREADS(context, threads),
                    .cells_left = mv_alloc(reading->count, sizeof *job.cells_left, error)};
    bool ok = job.cells_left && check_memory(reading, error) && read_fill(&job, error) &&
              create_grids(&job, error) &&
              mv_parallel_for(context, reading->cell_count, read_cell, &job, error);
    mv_report_reading(context, 0, 0);
    mv_buffer_release(&job.fill.buffer);
    free((void *)job.cells_left);
    return ok;
}

void mv_end_reading(mv_part_reading *reading) {
    for (size_t i = 0; reading->grids && i < reading->count; i++)
        mv_grid_release(&reading->grids[i]);
    free(reading->grids);
    free(reading->versions);
    free(reading->is_wanted);
    free(reading->pairs);
    free(reading->cells);
}
