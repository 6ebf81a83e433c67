#include "volume/level_blocks.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "volume/blocks.h"
#include "volume/read_parts.h"

/* The levels' boxes differ by a voxel or so. A block at a level's face therefore reaches this many
 * voxels beyond it, and repeats its outermost ones there. */
enum { BEYOND_FACE = 2 };

typedef struct {
    mv_cache_lease *lease;
    const mv_dataset *dataset;
    const mv_detail *detail;
    const mv_context *context;
    mv_level_part *stored; /* for each block, its voxels with their margin */
    const mv_grid **grids; /* for each channel, those of all blocks */
    size_t first_channel;
} detail_job;

bool mv_detail_add(mv_detail *detail, mv_level_part part, mv_error *error) {
    if (!mv_reserve(&detail->parts, &detail->capacity, detail->count + 1, sizeof part, error))
        return false;
    detail->parts[detail->count++] = part;
    return true;
}

void mv_details_destroy(mv_detail *details, size_t count) {
    for (size_t v = 0; details && v < count; v++)
        free(details[v].parts);
    free(details);
}

/* Returns the detail's parts with their margins, or NULL. */
static mv_level_part *add_margins(const mv_dataset *dataset, const mv_detail *detail,
                                  mv_grid_form form, mv_error *error) {
    size_t margin = form == MV_FORM_LABELS ? MV_LABEL_BLOCK_MARGIN : MV_BLOCK_MARGIN;
    mv_level_part *stored = mv_alloc(detail->count, sizeof *stored, error);
    for (size_t i = 0; stored && i < detail->count; i++) {
        mv_level_part *part = &stored[i];
        *part = detail->parts[i];
        const size_t *size = dataset->header.levels[part->level].size;
        for (int a = 0; a < 3; a++) {
            size_t end = mv_smaller(part->first[a] + part->size[a] + margin, size[a]);
            part->first[a] -= mv_smaller(part->first[a], margin);
            part->size[a] = end - part->first[a];
        }
    }
    return stored;
}

bool mv_measure_detail(size_t *bytes, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                       const mv_detail *detail, const mv_context *context, mv_error *error) {
    const size_t derived_from_label = 4; /* its index and its normal */
    size_t voxel_bytes =
        mv_grid_set_channels(&dataset->header, pick, form) *
        (mv_types[dataset->header.type].bytes + (form == MV_FORM_LABELS ? derived_from_label : 0));
    mv_level_part *stored = add_margins(dataset, detail, form, error);
    mv_part_reading reading = {dataset, pick, stored, detail->count, .context = context};
    bool ok = stored && (!context || mv_begin_reading(&reading, error));
    for (size_t i = 0; ok && i < detail->count; i++) {
        const size_t *size = stored[i].size;
        bytes[i] += context && !reading.versions[i] ? 0 : size[0] * size[1] * size[2] * voxel_bytes;
    }
    mv_end_reading(&reading);
    free(stored);
    return ok;
}

/* Takes one channel's blocks from the cache, and reads those that it lacks. Blocks without a stored
 * chunk are all one grid. */
static bool acquire_channel(const detail_job *job, mv_pick pick, const mv_grid **grids,
                            mv_error *error) {
    size_t count = job->detail->count;
    mv_part_reading reading = {job->dataset, pick, job->stored, count, .context = job->context};
    uint64_t *keys = mv_alloc(count, sizeof *keys, error);
    bool ok = keys && mv_begin_reading(&reading, error);
    for (size_t i = 0; ok && i < count; i++) {
        const size_t facts[] = {pick.channel, pick.time, reading.versions[i]};
        keys[i] = MV_HASH(reading.versions[i] ? MV_HASH(0, job->stored[i]) : 0, facts);
        const mv_grid_set *found = NULL;
        ok = mv_cache_find_set(job->lease, job->dataset, keys[i], &found, error);
        grids[i] = found ? found->grids : NULL;
        reading.is_wanted[i] = !found;
    }
    if (ok)
        mv_cache_make_room(job->lease, mv_bytes_to_read(&reading));
    ok = ok && mv_read_parts(&reading, error);
    for (size_t i = 0; ok && i < count; i++) {
        if (grids[i])
            continue;
        mv_grid_set own = {mv_alloc(1, sizeof(mv_grid), error), .count = 1};
        if (!(ok = own.grids != NULL))
            break;
        *own.grids = reading.grids[i];
        reading.grids[i] = (mv_grid){0};
        const mv_grid_set *added = mv_cache_add_set(job->lease, job->dataset, keys[i], &own, error);
        ok = added != NULL;
        grids[i] = added ? added->grids : NULL;
    }
    mv_end_reading(&reading);
    free(keys);
    return ok;
}

/* How many more voxels a level would need along an axis, to reach the centre of the finest level's
 * last one. Programs that round a size down drop the planes that are left over. */
static size_t voxels_short(const mv_header *header, size_t level, int axis) {
    mv_level_part all = {.level = level};
    memcpy(all.size, header->levels[level].size, sizeof all.size);
    mv_bounds extent = mv_part_extent(header, &all);
    double side = (extent.high.at[axis] - extent.low.at[axis]) / (double)all.size[axis],
           missing = (double)header->levels[header->level].size[axis] - 0.5 - extent.high.at[axis];
    return (size_t)mv_clamp(floor(missing / side + 1 + 1e-6), 0, BEYOND_FACE);
}

/* The part of the finest level in use that holds all the blocks. */
static bool find_lattice(const detail_job *job, mv_level_part *lattice, mv_error *error) {
    const mv_header *header = &job->dataset->header;
    const mv_detail *whole = job->detail->whole ? job->detail->whole : job->detail;
    const mv_level_part *parts = whole->parts, *end = parts + whole->count;
    *lattice = (mv_level_part){.level = parts->level};
    for (const mv_level_part *part = parts; part < end; part++)
        lattice->level = mv_smaller(lattice->level, part->level);
    const size_t *size = header->levels[lattice->level].size;
    mv_affine level_box = mv_part_box(header, lattice);
    mv_bounds all = mv_no_bounds;
    for (const mv_level_part *part = parts; part < end; part++) {
        mv_affine map = mv_box_to_box(mv_part_box(header, part), level_box);
        mv_bounds_join(&all, mv_map_bounds(&map, (mv_bounds){.high = mv_vec_of_size(part->size)}));
    }
    for (int a = 0; a < 3; a++) {
        double last = (double)size[a] - 1, first = mv_clamp(floor(all.low.at[a] + 0.01), 0, last);
        lattice->first[a] = (size_t)first;
        lattice->size[a] = (size_t)(mv_clamp(ceil(all.high.at[a] - 1.01), first, last) - first) + 1;
        if (whole->fills_box && lattice->first[a] + lattice->size[a] == size[a])
            lattice->size[a] += voxels_short(header, lattice->level, a);
        if (lattice->size[a] > MV_MAX_SIDE)
            return mv_fail(
                error, "the view spans more than %d voxels of level %zu; narrow it with \"crop\"",
                MV_MAX_SIDE, lattice->level);
    }
    return true;
}

static bool place_blocks(const detail_job *job, const mv_level_part *lattice,
                         mv_block_layout *layout, mv_error *error) {
    const mv_header *header = &job->dataset->header;
    size_t count = job->detail->count;
    *layout = (mv_block_layout){mv_vec_of_size(lattice->size),
                                mv_alloc(count, sizeof *layout->places, error), .count = count};
    for (size_t i = 0; layout->places && i < count; i++) {
        const mv_level_part *own = &job->detail->parts[i], *stored = &job->stored[i];
        mv_block_place *place = &layout->places[i];
        place->box_to_block =
            own->level == lattice->level
                ? mv_scaling(mv_vec_of(1, 1, 1))
                : mv_box_to_box(mv_part_box(header, lattice), mv_part_box(header, stored));
        for (int a = 0; a < 3; a++) {
            if (own->level == lattice->level)
                place->box_to_block.origin.at[a] =
                    (double)lattice->first[a] - (double)stored->first[a];
            double low = (double)(own->first[a] - stored->first[a]);
            bool is_last = own->first[a] + own->size[a] == header->levels[own->level].size[a];
            place->own.low.at[a] = own->first[a] ? low : -BEYOND_FACE;
            place->own.high.at[a] = low + (double)own->size[a] + (is_last ? BEYOND_FACE : 0);
        }
    }
    bool ok = layout->places && mv_block_layout_build(layout, error);
    layout->has_gaps = false; /* no ray of the picture meets them */
    return ok;
}

static bool lend_blocks(const void *user, mv_grid *grid, mv_pick pick, const mv_grid_set *set,
                        mv_error *error) {
    const detail_job *job = user;
    if (!mv_grid_create_blocks(grid, set->layout, error))
        return false;
    grid->borrows_blocks = true;
    for (size_t i = 0; i < grid->block_count; i++)
        grid->blocks[i] = *job->grids[(pick.channel - job->first_channel) * grid->block_count + i];
    return true;
}

/* The set borrows the blocks. It is found again only under their serials, so only while they are
 * cached. */
static const mv_grid_set *join_blocks(const detail_job *job, mv_pick pick, mv_grid_form form,
                                      size_t grid_count, mv_error *error) {
    if (!find_lattice(job, &pick.part, error))
        return NULL;
    uint64_t key = mv_hash_bytes(MV_HASH(form, pick.part), job->detail->parts,
                                 job->detail->count * sizeof *job->stored);
    for (size_t i = 0; i < grid_count; i++)
        key = MV_HASH(key, job->grids[i]->serial);
    const mv_grid_set *found = NULL;
    if (!mv_cache_find_set(job->lease, job->dataset, key, &found, error) || found)
        return found;
    mv_grid_set set = {.layout = mv_alloc(1, sizeof *set.layout, error)};
    if (set.layout && place_blocks(job, &pick.part, set.layout, error) &&
        mv_grid_set_fill(&set, job->dataset, pick, form, lend_blocks, job, job->context, error))
        return mv_cache_add_set(job->lease, job->dataset, key, &set, error);
    mv_grid_set_release(&set);
    return NULL;
}

/* Acquires the blocks of all channels, and joins them unless `joined` is NULL. */
static bool acquire_blocks(detail_job job, mv_pick pick, mv_grid_form form,
                           const mv_grid_set **joined, mv_error *error) {
    size_t count = job.detail->count,
           channels = mv_grid_set_channels(&job.dataset->header, pick, form);
    job.stored = add_margins(job.dataset, job.detail, form, error);
    job.grids = (const mv_grid **)mv_alloc(count * channels, sizeof(mv_grid *), error);
    job.first_channel = pick.channel;
    bool ok = job.stored && job.grids;
    mv_cache_lock_dataset(job.dataset);
    for (size_t c = 0; ok && c < channels; c++) {
        mv_pick own = pick;
        own.channel += c;
        ok = acquire_channel(&job, own, job.grids + c * count, error);
    }
    ok = ok && (!joined || (*joined = join_blocks(&job, pick, form, count * channels, error)));
    mv_cache_unlock_dataset(job.dataset);
    free(job.stored);
    free((void *)job.grids);
    return ok;
}

bool mv_read_detail(mv_cache_lease *lease, const mv_dataset *dataset, mv_pick pick,
                    mv_grid_form form, const mv_detail *detail, mv_error *error) {
    return acquire_blocks((detail_job){lease, dataset, detail, .context = mv_lease_context(lease)},
                          pick, form, NULL, error);
}

const mv_grid_set *mv_acquire_detail(mv_cache_lease *lease, const mv_dataset *dataset, mv_pick pick,
                                     mv_grid_form form, const mv_detail *detail,
                                     const mv_context *context, mv_error *error) {
    const mv_grid_set *set = NULL;
    acquire_blocks((detail_job){lease, dataset, detail, .context = context}, pick, form, &set,
                   error);
    return set;
}
