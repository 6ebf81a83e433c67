/* Label grids. Renumbering the labels that occur as 0, 1, 2... lets a float hold any of them, and
 * lets a table have a row for each, however large or far apart the original numbers are. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "volume/blocks.h"

enum { CHUNK_VOXELS = 1 << 18, MAX_LABELS = 1 << 22, RECENT = 1024 };

typedef struct {
    int64_t *labels;
    size_t count, capacity, distinct; /* `distinct` is the count after the last sort */
} label_set;

typedef struct {
    const mv_grid *grid;
    bool is_binary;
    label_set *sets; /* one for each worker */
    mv_grid *indexed;
    const mv_grid *whole; /* the label grid that `indexed` is, or is a block of */
} index_job;

/* How far a value may be from `label` and still count as it. Resampling leaves labels slightly off,
 * and quantising to 8 bits with a slope moves them by up to half a step. The tolerance around 0 is
 * tighter, because small values suggest a probability map rather than a background. */
static double tolerance_of(const mv_grid *grid, int64_t label) {
    bool is_stepped = grid->type != MV_FLOAT32 && grid->type != MV_FLOAT64 && fabs(grid->slope) < 1;
    return fmax(label ? 0.25 : 0.01, is_stepped ? 0.501 * fabs(grid->slope) : 0);
}

/* Gives a voxel's label. Returns false if its value is not close to a whole number. */
static bool label_at(const index_job *job, size_t index, int64_t *label) {
    const mv_grid *grid = job->grid;
    double value = mv_grid_value(grid, index);
    if (job->is_binary || isnan(value)) {
        *label = value != 0 && !isnan(value);
        return true;
    }
    if ((grid->type == MV_INT64 || grid->type == MV_UINT64) && grid->slope == 1 &&
        grid->intercept == 0) {
        memcpy(label, grid->voxels + index * sizeof *label, sizeof *label);
        return true;
    }
    *label = fabs(value) < 0x1p62 ? (int64_t)round(value) : 0;
    return value == (double)*label || fabs(value - (double)*label) <= tolerance_of(grid, *label);
}

size_t mv_grid_run_end(const mv_grid *grid, size_t index, size_t end) {
    size_t bytes = mv_types[grid->type].bytes;
    const uint8_t *at = grid->voxels + index * bytes, *last = grid->voxels + (end - 1) * bytes;
    const uint8_t *start = at;
    while (at + sizeof(uint64_t) <= last && memcmp(at, at + bytes, sizeof(uint64_t)) == 0)
        at += sizeof(uint64_t);
    while (at < last && at[0] == at[bytes])
        at++;
    return index + 1 + (size_t)(at - start) / bytes;
}

static size_t chunk_end(const mv_grid *grid, size_t chunk) {
    size_t end = (chunk + 1) * CHUNK_VOXELS;
    return end < mv_grid_count(grid) ? end : mv_grid_count(grid);
}

static int compare_labels(const void *a, const void *b) {
    return MV_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static bool sort_unique(label_set *set, mv_error *error) {
    if (set->count)
        qsort(set->labels, set->count, sizeof *set->labels, compare_labels);
    set->distinct = 0;
    for (size_t i = 0; i < set->count; i++)
        if (!i || set->labels[i] != set->labels[i - 1])
            set->labels[set->distinct++] = set->labels[i];
    set->count = set->distinct;
    return set->count < MAX_LABELS ||
           mv_fail(error, "it has more than %d different labels", MAX_LABELS);
}

static bool add_label(label_set *set, int64_t label, mv_error *error) {
    if (!mv_reserve(&set->labels, &set->capacity, set->count + 1, sizeof label, error))
        return false;
    set->labels[set->count++] = label;
    return set->count < 2 * set->distinct + RECENT || sort_unique(set, error);
}

static bool collect_chunk(void *user, size_t chunk, int worker, mv_error *error) {
    const index_job *job = user;
    int64_t recent[RECENT] = {0}, label;
    for (size_t i = chunk * CHUNK_VOXELS, end = chunk_end(job->grid, chunk); i < end;
         i = mv_grid_run_end(job->grid, i, end)) {
        if (!label_at(job, i, &label))
            return mv_fail(error, "labels must be whole numbers, but it holds %.6g",
                           mv_grid_value(job->grid, i));
        if (label && recent[(uint64_t)label % RECENT] != label &&
            !add_label(&job->sets[worker], recent[(uint64_t)label % RECENT] = label, error))
            return false;
    }
    return true;
}

static size_t chunks_of(const mv_grid *grid) {
    return mv_divide_up(mv_grid_count(grid), CHUNK_VOXELS);
}

static bool collect_block(void *user, size_t block, int worker, mv_error *error) {
    index_job job = *(const index_job *)user;
    job.grid = &job.grid->blocks[block];
    bool ok = true;
    for (size_t chunk = 0; ok && chunk < chunks_of(job.grid); chunk++)
        ok = collect_chunk(&job, chunk, worker, error);
    return ok;
}

static bool collect(index_job *job, const mv_context *context, mv_error *error) {
    const mv_grid *grid = job->grid;
    label_set *all = &job->sets[0];
    if (job->is_binary
            ? !add_label(all, 1, error)
            : !mv_parallel_for(context, grid->blocks ? grid->block_count : chunks_of(grid),
                               grid->blocks ? collect_block : collect_chunk, job, error))
        return false;
    for (int worker = 1; worker < context->threads; worker++)
        for (size_t i = 0; i < job->sets[worker].count; i++)
            if (!add_label(all, job->sets[worker].labels[i], error))
                return false;
    mv_grid *indexed = job->indexed;
    if (!sort_unique(all, error) ||
        !(indexed->labels = mv_alloc(all->count + 1, sizeof(int64_t), error)))
        return false;
    for (size_t i = 0; i < all->count; i++)
        indexed->labels[i + 1] = all->labels[i];
    indexed->label_count = all->count + 1;
    indexed->type = all->count <= UINT8_MAX    ? MV_UINT8
                    : all->count <= UINT16_MAX ? MV_UINT16
                                               : MV_INT32;
    return true;
}

static bool index_chunk(void *user, size_t chunk, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const index_job *job = user;
    const mv_grid *indexed = job->indexed;
    for (size_t i = chunk * CHUNK_VOXELS, end = chunk_end(job->grid, chunk), next; i < end;
         i = next) {
        int64_t label;
        label_at(job, i, &label);
        next = mv_grid_run_end(job->grid, i, end);
        const int64_t *found = bsearch(&label, job->whole->labels + 1, job->whole->label_count - 1,
                                       sizeof label, compare_labels);
        if (!found) /* label 0: the buffer is already zero, and its pages stay untouched */
            continue;
        int index = (int)(found - job->whole->labels);
        if (indexed->type == MV_UINT8)
            memset(indexed->copy.bytes + i, index, next - i);
        for (; indexed->type == MV_UINT16 && i < next; i++)
            ((uint16_t *)indexed->copy.bytes)[i] = (uint16_t)index;
        for (; indexed->type == MV_INT32 && i < next; i++)
            ((int32_t *)indexed->copy.bytes)[i] = index;
    }
    return true;
}

static bool index_piece(mv_grid *made, const mv_grid *from, const void *user,
                        const mv_context *context, mv_error *error) {
    index_job job = *(const index_job *)user;
    job.grid = from;
    job.indexed = made;
    memcpy(made->size, from->size, sizeof made->size);
    made->type = job.whole->type;
    made->slope = 1;
    return mv_grid_allocate(made, error) &&
           mv_parallel_for(context, chunks_of(from), index_chunk, &job, error);
}

bool mv_grid_index_labels(mv_grid *grid, bool is_binary, const mv_context *context,
                          mv_error *error) {
    mv_grid indexed = {.extent = grid->extent, .layout = grid->layout};
    index_job job = {grid, is_binary, mv_alloc((size_t)context->threads, sizeof(label_set), error),
                     &indexed, &indexed};
    bool ok = job.sets && collect(&job, context, error) &&
              mv_grid_map_blocks(&indexed, grid, index_piece, &job, context, error);
    for (int worker = 0; job.sets && worker < context->threads; worker++)
        free(job.sets[worker].labels);
    free(job.sets);
    mv_grid_release(ok ? grid : &indexed);
    if (ok)
        *grid = indexed;
    return ok;
}
