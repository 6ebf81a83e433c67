#include "volume/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "volume/multiblock_grids.h"

enum { PART = 1 << 20, WAYS = 4, MAX_OVERVIEW_CHANNELS = 64 };

/* Statistics of stored values. Each part of PART values is summed separately, so that the mean does
 * not depend on the number of threads. */
typedef struct {
    double low, high, mean;
    size_t count;
    size_t bins[MV_HISTOGRAM_BINS];
} tally;

typedef struct {
    const mv_grid *grids; /* all of one size, type and scaling */
    size_t parts_in_grid;
    tally *parts;
    const tally *whole; /* NULL in the first pass, which finds the bins' bounds */
} summary_job;

#define IS_FINITE(v)                                                                               \
    _Generic((v), float : isfinite((float)(v)), double : isfinite((double)(v)), default : 1)

/* Integers of up to 32 bits are summed exactly, in a loop that vectorises. The histogram has WAYS
 * interleaved copies, since neighbouring voxels mostly fall in one bin, and their increments would
 * otherwise wait for each other. */
#define DEFINE_TALLY(constant, name, c_type)                                                       \
    static void tally_##name(const void *from, size_t count, const tally *whole, tally *part) {    \
        typedef c_type value;                                                                      \
        typedef c_type unaligned __attribute__((aligned(1), may_alias));                           \
        const unaligned *voxels = from;                                                            \
        if (whole) {                                                                               \
            unsigned bins[WAYS][MV_HISTOGRAM_BINS + 1] = {{0}};                                    \
            double low = whole->low / 2;                                                           \
            double per_bin = MV_HISTOGRAM_BINS / fmax(whole->high / 2 - low, 1e-300);              \
            for (size_t i = 0; i < count; i++)                                                     \
                if (IS_FINITE(voxels[i]))                                                          \
                    bins[i % WAYS][(int)(((double)voxels[i] / 2 - low) * per_bin)]++;              \
            for (int way = 0; way < WAYS; way++)                                                   \
                for (int bin = 0; bin <= MV_HISTOGRAM_BINS; bin++)                                 \
                    part->bins[bin - (bin == MV_HISTOGRAM_BINS)] += bins[way][bin];                \
            return;                                                                                \
        }                                                                                          \
        size_t first = 0, finite = 0;                                                              \
        while (first + 1 < count && !IS_FINITE(voxels[first]))                                     \
            first++;                                                                               \
        value low = voxels[first], high = low;                                                     \
        int64_t exact = 0;                                                                         \
        double scaled = 0;                                                                         \
        for (size_t i = first; i < count; i++) {                                                   \
            value v = voxels[i];                                                                   \
            if (!IS_FINITE(v))                                                                     \
                continue;                                                                          \
            finite++;                                                                              \
            low = (value)(v < low ? v : low);                                                      \
            high = (value)(v > high ? v : high);                                                   \
            if (sizeof v <= 4 && (constant) != MV_FLOAT32)                                         \
                exact += (int64_t)v;                                                               \
            else                                                                                   \
                scaled += (double)v / PART;                                                        \
        }                                                                                          \
        if (finite)                                                                                \
            *part = (tally){(double)low,                                                           \
                            (double)high,                                                          \
                            ((double)exact / PART + scaled) * (PART / (double)finite),             \
                            finite,                                                                \
                            {0}};                                                                  \
    }
MV_VOXEL_TYPES(DEFINE_TALLY)

#define NAME_TALLY(constant, name, c_type) [constant] = tally_##name,
static void (*const tallies[])(const void *, size_t, const tally *,
                               tally *) = {MV_VOXEL_TYPES(NAME_TALLY)};

static bool tally_part(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const summary_job *job = user;
    const mv_grid *grid = &job->grids[index / job->parts_in_grid];
    size_t first = index % job->parts_in_grid * PART;
    tallies[grid->type](grid->voxels + first * mv_types[grid->type].bytes,
                        mv_smaller(mv_grid_count(grid) - first, PART), job->whole,
                        &job->parts[index]);
    return true;
}

static tally add_up(const tally *parts, size_t count) {
    tally whole = {.low = NAN, .high = NAN};
    for (const tally *part = parts; part < parts + count; part++)
        whole.count += part->count;
    for (const tally *part = parts; part < parts + count; part++) {
        if (!part->count)
            continue;
        whole.low = fmin(whole.low, part->low);
        whole.high = fmax(whole.high, part->high);
        whole.mean += part->mean * ((double)part->count / (double)whole.count);
        for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
            whole.bins[bin] += part->bins[bin];
    }
    whole.mean = whole.count ? mv_clamp(whole.mean, whole.low, whole.high) : NAN;
    return whole;
}

static bool tally_grids(const mv_grid *grids, size_t count, const mv_context *context,
                        mv_summary *summary, mv_error *error) {
    summary_job job = {grids, .parts_in_grid = mv_divide_up(mv_grid_count(grids), PART)};
    size_t parts = count * job.parts_in_grid;
    job.parts = mv_alloc(parts, sizeof *job.parts, error);
    tally whole = {0};
    bool ok = job.parts != NULL;
    for (int pass = 0; ok && pass < 2; pass++) {
        ok = mv_parallel_for(context, parts, tally_part, &job, error);
        whole = add_up(job.parts, parts);
        job.whole = &whole;
    }
    free(job.parts);
    bool is_reversed = grids->slope < 0;
    summary->finite_count = whole.count;
    summary->other_count = count * mv_grid_count(grids) - whole.count;
    summary->min = grids->slope * (is_reversed ? whole.high : whole.low) + grids->intercept;
    summary->max = grids->slope * (is_reversed ? whole.low : whole.high) + grids->intercept;
    summary->mean = grids->slope * whole.mean + grids->intercept;
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        summary->histogram[bin] = whole.bins[is_reversed ? MV_HISTOGRAM_BINS - 1 - bin : bin];
    return ok;
}

/* `grid` fills `extent`, which is in the box coordinates of the header. */
static bool find_centroid(const mv_header *header, const mv_grid *grid, mv_bounds extent,
                          const mv_context *context, mv_summary *summary, mv_error *error) {
    mv_mass mass = {0};
    if (!mv_grid_mass(grid, summary->min, NULL, context, &mass, error))
        return false;
    mv_vec at = mv_scale(mass.moment, mass.weight > 0 ? 1 / mass.weight : NAN);
    for (int a = 0; a < 3; a++) {
        double side = (extent.high.at[a] - extent.low.at[a]) / (double)grid->size[a];
        at.at[a] = at.at[a] * side + extent.low.at[a] + (side - 1) / 2;
    }
    summary->centroid = mv_map_point(&header->placement, at);
    return true;
}

static mv_bounds box_of(const mv_header *header) {
    size_t size[3];
    mv_header_size(header, size);
    return (mv_bounds){.high = mv_vec_of_size(size)};
}

static bool summarise_whole(mv_dataset *dataset, bool wants_centroid, const mv_context *context,
                            mv_summary *summary, mv_error *error) {
    const mv_header *header = &dataset->header;
    if (!mv_dataset_load(dataset, context, error))
        return false;
    mv_grid all = {{mv_header_bytes(header) / mv_types[header->type].bytes, 1, 1},
                   header->type,
                   dataset->voxels.first,
                   .slope = header->slope,
                   .intercept = header->intercept};
    mv_grid first = {0};
    bool ok = tally_grids(&all, 1, context, summary, error) &&
              (!wants_centroid ||
               (mv_grid_pick(&first, dataset, (mv_pick){0}, error) &&
                find_centroid(header, &first, box_of(header), context, summary, error)));
    mv_grid_release(&first);
    return ok;
}

/* Summarises the joined blocks, or else a part of a level. */
static bool summarise_channels(mv_dataset *dataset, mv_pick pick, size_t count, bool wants_centroid,
                               const mv_context *context, mv_summary *summary, mv_error *error) {
    const mv_header *header = &dataset->header;
    mv_grid grids[MAX_OVERVIEW_CHANNELS] = {0};
    bool ok = !dataset->multiblock || mv_dataset_load(dataset, context, error);
    for (; ok && pick.channel < count; pick.channel++)
        ok = (dataset->multiblock ? mv_grid_join_blocks : mv_grid_read_part)(
            &grids[pick.channel], dataset, pick, context, error);
    mv_bounds extent = dataset->multiblock ? box_of(header) : mv_part_extent(header, &pick.part);
    ok = ok && tally_grids(grids, count, context, summary, error) &&
         (!wants_centroid || find_centroid(header, grids, extent, context, summary, error));
    for (size_t i = 0; i < count; i++)
        mv_grid_release(&grids[i]);
    return ok;
}

bool mv_summarise(mv_dataset *dataset, mv_summary_options options, const mv_context *context,
                  mv_summary *summary, mv_error *error) {
    const mv_header *header = &dataset->header;
    size_t channels = mv_smaller(mv_header_count(header, MV_AXIS_CHANNEL), MAX_OVERVIEW_CHANNELS);
    mv_pick pick = {.part.level = options.keeps_level ? header->level : mv_overview_level(header)};
    bool is_coarse = pick.part.level != header->level;
    *summary = (mv_summary){.min = NAN,
                            .max = NAN,
                            .mean = NAN,
                            .centroid = {{NAN, NAN, NAN}},
                            .is_overview =
                                dataset->multiblock ? !dataset->multiblock->is_uniform : is_coarse};
    if (header->level_count) {
        memcpy(pick.part.size, header->levels[pick.part.level].size, sizeof pick.part.size);
        mv_vec size = mv_vec_of_size(pick.part.size);
        double bytes = size.x * size.y * size.z * (double)mv_types[header->type].bytes *
                       (double)(is_coarse ? channels : mv_header_channels(header));
        summary->is_too_large = bytes > MV_MAX_WHOLE_BYTES && bytes > (double)mv_available_bytes();
    }
    if (summary->is_too_large)
        return true;
    return is_coarse || dataset->multiblock
               ? summarise_channels(dataset, pick, channels, options.wants_centroid, context,
                                    summary, error)
               : summarise_whole(dataset, options.wants_centroid, context, summary, error);
}
