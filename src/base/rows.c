#include "base/rows.h"

#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"

/* Fewer bytes than this are copied sooner than another thread wakes up. */
enum { BAND_BYTES = 512 << 10 };

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t to_stride, from_stride, row_bytes, count, band_rows;
} copy_job;

static bool copy_band(void *user, size_t band, int worker, mv_error *error) {
    (void)worker, (void)error;
    const copy_job *job = user;
    size_t end = mv_smaller((band + 1) * job->band_rows, job->count);
    for (size_t row = band * job->band_rows; row < end; row++)
        memcpy(job->to + row * job->to_stride, job->from + row * job->from_stride, job->row_bytes);
    return true;
}

void mv_copy_rows(const mv_context *context, uint8_t *to, size_t to_stride, const uint8_t *from,
                  size_t from_stride, size_t row_bytes, size_t count) {
    copy_job job = {
        NULL, from, to_stride, from_stride, row_bytes, count, mv_divide_up(BAND_BYTES, row_bytes)};
    job.to = to;
    mv_error unused;
    mv_parallel_for(context, mv_divide_up(count, job.band_rows), copy_band, &job, &unused);
}
