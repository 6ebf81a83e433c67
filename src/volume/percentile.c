/* Exact percentiles in little memory, by radix selection. Each stored value maps to an integer key
 * with the same order, and each pass over the voxels determines 16 more bits of the keys at the
 * wanted ranks. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/grid.h"

enum { DIGIT_BITS = 16, DIGITS = 1 << DIGIT_BITS, RANKS = 4, CHUNK_VOXELS = 1 << 21 };

typedef struct {
    const mv_grid *grid;
    mv_value_range counted;
    bool counts_all; /* `counted` includes every finite value */
    int key_bits, known_bits;
    uint64_t known[RANKS]; /* the leading `known_bits` of the key at each rank */
    /* Histograms of the next digit, for each worker and rank. Ranks whose known bits agree use the
     * histogram of the first of them. */
    size_t (*counts)[RANKS][DIGITS];
} select_job;

#define SIGN ((uint64_t)1 << 63)

/* Maps a value to a key with the same order. The key's significant bits start at its top bit. */
static inline uint64_t key_of(mv_type type, double stored) {
    uint64_t bits;
    float single = (float)stored;
    uint32_t single_bits;
    if (type < MV_FLOAT32)
        return (uint64_t)(stored + (type == MV_UINT16 ? 0 : 32768)) << 48;
    memcpy(&bits, &stored, sizeof bits);
    memcpy(&single_bits, &single, sizeof single);
    if (type == MV_FLOAT32)
        bits = (uint64_t)single_bits << 32;
    return bits & SIGN ? ~bits : bits | SIGN;
}

static double value_of(const mv_grid *grid, uint64_t key) {
    uint64_t bits = key & SIGN ? key ^ SIGN : ~key;
    uint32_t single_bits = (uint32_t)(bits >> 32);
    double stored;
    float single;
    memcpy(&stored, &bits, sizeof stored);
    memcpy(&single, &single_bits, sizeof single);
    if (grid->type <= MV_FLOAT32)
        stored = grid->type == MV_FLOAT32
                     ? single
                     : (double)(key >> 48) - (grid->type == MV_UINT16 ? 0 : 32768);
    return grid->slope * stored + grid->intercept;
}

/* The first rank whose known bits equal those of `rank`. */
static int first_alike(const select_job *job, int rank) {
    int first = 0;
    while (job->known[first] != job->known[rank])
        first++;
    return first;
}

static inline bool is_counted(const select_job *job, double stored) {
    double value = job->grid->slope * stored + job->grid->intercept;
    return value >= job->counted.low && value <= job->counted.high;
}

static inline __attribute__((always_inline)) void count_voxels(const select_job *job, mv_type type,
                                                               size_t first, size_t end,
                                                               size_t (*counts)[DIGITS]) {
    const mv_grid *grid = job->grid;
    uint64_t known_mask = ~(UINT64_MAX >> job->known_bits);
    for (size_t i = first; i < end; i++) {
        double stored = mv_voxel_at(grid->voxels, type, i);
        if ((type >= MV_FLOAT32 && !isfinite(stored)) ||
            (!job->counts_all && !is_counted(job, stored)))
            continue;
        uint64_t key = key_of(type, stored);
        int rank = 0;
        while (rank < RANKS && (key & known_mask) != job->known[rank])
            rank++;
        if (rank < RANKS)
            counts[rank][key << job->known_bits >> (64 - DIGIT_BITS)]++;
    }
}

#define COUNT_CASE(constant, name, c_type)                                                         \
    case constant:                                                                                 \
        count_voxels(job, constant, first, end, job->counts[worker]);                              \
        break;

static bool count_chunk(void *user, size_t chunk, int worker, mv_error *error) {
    (void)error;
    const select_job *job = user;
    size_t first = chunk * CHUNK_VOXELS, voxels = mv_grid_count(job->grid);
    size_t end = first + CHUNK_VOXELS < voxels ? first + CHUNK_VOXELS : voxels;
    switch (job->grid->type) {
        MV_VOXEL_TYPES(COUNT_CASE)
    default:
        break;
    }
    return true;
}

/* Builds the histograms of the next digit, and sums them into those of worker 0. */
static bool count_digits(select_job *job, const mv_context *context, int workers, size_t chunks,
                         mv_error *error) {
    free(job->counts);
    job->counts = mv_alloc((size_t)workers, sizeof *job->counts, error);
    if (!job->counts || !mv_parallel_for(context, chunks, count_chunk, job, error))
        return false;
    for (int rank = 0; rank < RANKS; rank++)
        for (int worker = 1; worker < workers && first_alike(job, rank) == rank; worker++)
            for (size_t digit = 0; digit < DIGITS; digit++)
                job->counts[0][rank][digit] += job->counts[worker][rank][digit];
    return true;
}

/* Finds the next digit of each rank's key. `ranks` count from the first key that has the bits known
 * so far, and are updated to match. */
static void select_digits(select_job *job, size_t ranks[RANKS]) {
    for (int rank = RANKS; rank-- > 0;) {
        const size_t *counts = job->counts[0][first_alike(job, rank)];
        uint64_t digit = 0;
        for (; digit < DIGITS - 1 && ranks[rank] >= counts[digit]; digit++)
            ranks[rank] -= counts[digit];
        job->known[rank] |= digit << (64 - DIGIT_BITS - job->known_bits);
    }
    job->known_bits += DIGIT_BITS;
}

bool mv_grid_percentiles(const mv_grid *grid, const double percent[2], mv_value_range counted,
                         double values[2], const mv_context *context, mv_error *error) {
    mv_value_range all = mv_grid_range(grid);
    select_job job = {grid, counted, counted.low <= all.low && counted.high >= all.high,
                      .key_bits = grid->type < MV_FLOAT32    ? 16
                                  : grid->type == MV_FLOAT32 ? 32
                                                             : 64};
    size_t chunks = mv_divide_up(mv_grid_count(grid), CHUNK_VOXELS), total = 0, ranks[RANKS];
    int workers = chunks < (size_t)context->threads ? (int)chunks : context->threads;
    bool ok = count_digits(&job, context, workers, chunks, error);
    for (size_t digit = 0; ok && digit < DIGITS; digit++)
        total += job.counts[0][0][digit];
    double places[2];
    for (size_t end = 0; end < 2; end++) {
        places[end] = (grid->slope < 0 ? 100 - percent[end] : percent[end]) / 100 *
                      (double)(total ? total - 1 : 0);
        ranks[2 * end] = (size_t)floor(places[end]);
        ranks[2 * end + 1] = (size_t)ceil(places[end]);
    }
    while (ok && total) {
        select_digits(&job, ranks);
        if (job.known_bits == job.key_bits)
            break;
        ok = count_digits(&job, context, workers, chunks, error);
    }
    for (size_t end = 0; end < 2; end++) {
        double below = value_of(grid, job.known[2 * end]),
               fraction = places[end] - floor(places[end]);
        double above = value_of(grid, job.known[2 * end + 1]);
        values[end] = !total           ? NAN
                      : below == above ? below
                                       : below * (1 - fraction) + above * fraction;
    }
    free(job.counts);
    return ok;
}
