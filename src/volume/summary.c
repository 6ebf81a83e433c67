#include "volume/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"

enum { PART = 1 << 20, WAYS = 4 };

/* Statistics of stored values. Each part of PART values is summed separately, so that the mean does
 * not depend on the number of threads. */
typedef struct {
    double low, high, mean;
    size_t count;
    size_t bins[MV_HISTOGRAM_BINS];
} tally;

typedef struct {
    const mv_dataset *dataset;
    size_t count;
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
    mv_type type = job->dataset->header.type;
    size_t first = index * PART, count = job->count - first < PART ? job->count - first : PART;
    tallies[type](job->dataset->voxels.first + first * mv_types[type].bytes, count, job->whole,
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

bool mv_summarise(const mv_dataset *dataset, const mv_context *context, mv_summary *summary,
                  mv_error *error) {
    const mv_header *header = &dataset->header;
    summary_job job = {dataset, .count = mv_header_bytes(header) / mv_types[header->type].bytes};
    size_t parts = mv_divide_up(job.count, PART);
    job.parts = mv_alloc(parts, sizeof *job.parts, error);
    tally whole = {0};
    bool ok = job.parts != NULL;
    for (int pass = 0; ok && pass < 2; pass++) {
        ok = mv_parallel_for(context, parts, tally_part, &job, error);
        whole = add_up(job.parts, parts);
        job.whole = &whole;
    }
    free(job.parts);
    bool is_reversed = header->slope < 0;
    *summary = (mv_summary){
        .finite_count = whole.count,
        .other_count = job.count - whole.count,
        .min = header->slope * (is_reversed ? whole.high : whole.low) + header->intercept,
        .max = header->slope * (is_reversed ? whole.low : whole.high) + header->intercept,
        .mean = header->slope * whole.mean + header->intercept,
    };
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        summary->histogram[bin] = whole.bins[is_reversed ? MV_HISTOGRAM_BINS - 1 - bin : bin];
    return ok;
}
