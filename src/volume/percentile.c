/* Exact percentiles in little memory. Each stored value has a key that sorts as it does, and each
 * pass over the voxels settles 16 more bits of the keys at the wanted ranks. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/grid.h"

enum { DIGIT_BITS = 16, DIGITS = 1 << DIGIT_BITS, RANKS = 4, CHUNK_VOXELS = 1 << 21 };

typedef struct {
    const mv_grid *grid;
    mv_span counted;
    bool counts_all; /* that are finite */
    int key_bits, known_bits;
    uint64_t known[RANKS]; /* the keys' leading bits */
    size_t (
        *counts)[RANKS][DIGITS]; /* for each worker; ranks that agree so far share the first's */
} selection;

#define SIGN ((uint64_t)1 << 63)

/* From its top bit down. */
static inline uint64_t key_of(mv_type type, double stored) {
    uint64_t bits;
    float narrow = (float)stored;
    uint32_t narrow_bits;
    if (type < MV_FLOAT32)
        return (uint64_t)(stored + (type == MV_UINT16 ? 0 : 32768)) << 48;
    memcpy(&bits, &stored, sizeof bits);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    if (type == MV_FLOAT32)
        bits = (uint64_t)narrow_bits << 32;
    return bits & SIGN ? ~bits : bits | SIGN;
}

static double value_of(const mv_grid *grid, uint64_t key) {
    uint64_t bits = key & SIGN ? key ^ SIGN : ~key;
    uint32_t narrow_bits = (uint32_t)(bits >> 32);
    double stored;
    float narrow;
    memcpy(&stored, &bits, sizeof stored);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    if (grid->type <= MV_FLOAT32)
        stored = grid->type == MV_FLOAT32
                     ? narrow
                     : (double)(key >> 48) - (grid->type == MV_UINT16 ? 0 : 32768);
    return grid->slope * stored + grid->intercept;
}

static int first_alike(const selection *job, int rank) {
    int first = 0;
    while (job->known[first] != job->known[rank])
        first++;
    return first;
}

static inline bool is_counted(const selection *job, double stored) {
    double value = job->grid->slope * stored + job->grid->intercept;
    return value >= job->counted.low && value <= job->counted.high;
}

static inline __attribute__((always_inline)) void count_voxels(const selection *job, mv_type type,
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
    const selection *job = user;
    size_t first = chunk * CHUNK_VOXELS, voxels = mv_grid_count(job->grid);
    size_t end = first + CHUNK_VOXELS < voxels ? first + CHUNK_VOXELS : voxels;
    switch (job->grid->type) {
        MV_VOXEL_TYPES(COUNT_CASE)
    default:
        break;
    }
    return true;
}

/* Leaves the sums with the first worker. */
static bool count_digits(selection *job, const mv_context *context, int workers, size_t chunks,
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

/* `ranks` count from the first key with the bits known so far. */
static void settle_digits(selection *job, size_t ranks[RANKS]) {
    for (int rank = RANKS; rank-- > 0;) {
        const size_t *counts = job->counts[0][first_alike(job, rank)];
        uint64_t digit = 0;
        for (; digit < DIGITS - 1 && ranks[rank] >= counts[digit]; digit++)
            ranks[rank] -= counts[digit];
        job->known[rank] |= digit << (64 - DIGIT_BITS - job->known_bits);
    }
    job->known_bits += DIGIT_BITS;
}

bool mv_grid_percentiles(const mv_grid *grid, const double percent[2], mv_span counted,
                         double values[2], const mv_context *context, mv_error *error) {
    mv_span all = mv_grid_range(grid);
    selection job = {grid, counted, counted.low <= all.low && counted.high >= all.high,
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
        settle_digits(&job, ranks);
        if (job.known_bits == job.key_bits)
            break;
        ok = count_digits(&job, context, workers, chunks, error);
    }
    for (size_t end = 0; end < 2; end++) {
        double below = value_of(grid, job.known[2 * end]), share = places[end] - floor(places[end]);
        double above = value_of(grid, job.known[2 * end + 1]);
        values[end] = !total ? NAN : below == above ? below : below * (1 - share) + above * share;
    }
    free(job.counts);
    return ok;
}
