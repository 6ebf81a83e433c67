/* The loaders, which run ahead of the drawers as far as memory allows. */
#include "base/machine.h"
#include "batch/pipeline_ring.h"

static bool may_load(const mv_ring *ring) {
    return ring->next_to_load < ring->filled && ring->next_to_load - ring->drawn < ring->lead;
}

void mv_call_loader(mv_ring *ring) {
    if (may_load(ring))
        mv_crew_call(&ring->loaders);
}

/* After a load, with the memory that was available before and after it. */
static void adjust_lead(mv_ring *ring, size_t before, size_t after) {
    if (before > after && before - after > ring->largest_load)
        ring->largest_load = before - after;
    size_t devices = (size_t)ring->drawers.count;
    if (after / 2 < ring->largest_load * ring->lead)
        ring->lead -= ring->lead > 1;
    else if (ring->lead <= devices || ring->is_starved)
        ring->lead += ring->lead < devices + (size_t)ring->loaders.most;
    ring->is_starved = false;
}

static void load(mv_ring *ring, mv_job *job) {
    /* Loads that run side by side share the cores. */
    int threads = ring->threads / (ring->loaders.count - ring->loaders.idle);
    bool is_new = ring->lead <= (size_t)ring->drawers.count || job->frame == job->series->start;
    mv_ring_unlock(ring);
    /* Asking for the free memory takes longer than making one more figure of a world. */
    is_new = is_new || !mv_series_shares_first_world(job->series, job->frame);
    size_t before = is_new ? mv_available_bytes() : 0;
    if (!mv_job_load(job, threads))
        job->status = MV_JOB_FAILED;
    size_t after = is_new ? mv_available_bytes() : 0;
    mv_ring_lock(ring);
    if (is_new)
        adjust_lead(ring, before, after);
}

void *mv_loader(void *user) {
    mv_ring *ring = user;
    mv_ring_lock(ring);
    while (!ring->loaders.is_dismissed) {
        if (!may_load(ring)) {
            mv_crew_rest(&ring->loaders);
            continue;
        }
        mv_slot *it = mv_ring_slot(ring, ring->next_to_load++);
        mv_call_loader(ring);
        if (it->job.status == MV_JOB_DUE && !ring->is_stopped)
            load(ring, &it->job);
        it->stage = MV_LOADED;
        pthread_cond_broadcast(&ring->drawers.wake);
    }
    mv_ring_unlock(ring);
    return NULL;
}
