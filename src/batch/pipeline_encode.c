/* The encoders, which take the pictures that drawers have copied. */
#include "base/clock.h"
#include "batch/pipeline_ring.h"

static mv_slot *next_drawn(mv_ring *ring) {
    for (size_t number = ring->reported; number < ring->next_to_draw; number++)
        if (mv_ring_slot(ring, number)->stage == MV_DRAWN)
            return mv_ring_slot(ring, number);
    return NULL;
}

void mv_call_encoder(mv_ring *ring) {
    if (next_drawn(ring))
        mv_crew_call(&ring->encoders);
}

static void encode(const mv_ring *ring, mv_slot *it) {
    const mv_audience *audience = ring->audience;
    mv_job *job = &it->job;
    double start = mv_now_ms();
    /* Files are encoded side by side, and a stream's pictures one at a time. */
    int threads = job->is_to_stream ? ring->threads : 1;
    if (audience->inspect
            ? !audience->inspect(audience->user, job, &it->format, it->copy->rows, &job->error)
            : !mv_png_write(job->output, &it->format, it->copy->rows,
                            MV_WITH_THREADS(&ring->agenda->options->options.context, threads),
                            &job->error)) {
        job->status = MV_JOB_FAILED;
        it->ends_run = mv_has_broken_stream(job);
    }
    job->encode_ms = mv_now_ms() - start;
}

void *mv_encoder(void *user) {
    mv_ring *ring = user;
    mv_ring_lock(ring);
    while (!ring->encoders.is_dismissed) {
        mv_slot *it = next_drawn(ring);
        if (!it) {
            mv_crew_rest(&ring->encoders);
            continue;
        }
        it->stage = MV_ENCODING;
        mv_call_encoder(ring);
        mv_ring_unlock(ring);
        encode(ring, it);
        mv_ring_lock(ring);
        mv_ring_end_job(ring, it);
    }
    mv_ring_unlock(ring);
    return NULL;
}
