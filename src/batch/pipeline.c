/* Starts the stages, feeds them jobs, and reports those in order. */
#include <stdlib.h>

#include "base/memory.h"
#include "batch/pipeline_ring.h"

_Static_assert((int)MV_MAX_DEVICES <= (int)MV_MOST_HANDS, "each device has a drawer");

void mv_ring_end_job(mv_ring *ring, mv_slot *ended) {
    ended->stage = MV_OVER;
    if (ended->copy)
        ended->copy->is_taken = false;
    pthread_cond_broadcast(&ring->drawers.wake);
    if (ring->is_reporting)
        return;
    ring->is_reporting = true;
    while (ring->reported < ring->filled && mv_ring_slot(ring, ring->reported)->stage == MV_OVER) {
        mv_slot *it = mv_ring_slot(ring, ring->reported);
        bool goes_on = !ring->is_stopped;
        mv_ring_unlock(ring);
        goes_on = goes_on && ring->audience->finish(ring->audience->user, &it->job);
        mv_job_release(&it->job);
        mv_ring_lock(ring);
        ring->is_stopped = !goes_on || it->ends_run;
        ring->reported++;
        pthread_cond_signal(&ring->has_room);
        pthread_cond_broadcast(&ring->drawers.wake);
    }
    ring->is_reporting = false;
}

/* Not before a job needs them: starting a GPU takes a while. Jobs that share a world follow each
 * other, so a renderer need keep only one. */
static void start_renderers(mv_ring *ring) {
    const mv_job_options *options = ring->agenda->options;
    for (; ring->renderer_count < ring->drawers.count; ring->renderer_count++) {
        mv_backend_options own = options->options;
        own.device = options->devices[ring->renderer_count];
        mv_renderer_start(&ring->renderers[ring->renderer_count], options->backend, &own, 1);
    }
}

static void fill(mv_ring *ring) {
    for (bool goes_on = true; goes_on;) {
        mv_job job;
        if (!mv_agenda_next(ring->agenda, &job))
            return;
        if (job.status == MV_JOB_DUE)
            start_renderers(ring);
        mv_ring_lock(ring);
        while (ring->filled - ring->reported == MV_JOBS_AT_ONCE)
            pthread_cond_wait(&ring->has_room, &ring->lock);
        *mv_ring_slot(ring, ring->filled) = (mv_slot){job, .number = ring->filled};
        ring->filled++;
        mv_call_loader(ring);
        goes_on = !ring->is_stopped;
        mv_ring_unlock(ring);
    }
}

static mv_crew crew_of(mv_ring *ring, void *(*work)(void *), int wanted, int most) {
    return (mv_crew){work, ring, &ring->lock, wanted < most ? wanted : most,
                     .wake = PTHREAD_COND_INITIALIZER};
}

/* A thread for each stage; more loaders and encoders are hired as they are needed. */
static bool hire_crews(mv_ring *ring, mv_error *error) {
    const mv_agenda *agenda = ring->agenda;
    int devices = agenda->options->backend == MV_USE_CPU ? 1 : agenda->options->device_count;
    ring->drawers = crew_of(ring, mv_drawer, agenda->total ? agenda->total : devices, devices);
    ring->loaders = crew_of(ring, mv_loader, ring->threads, MV_MOST_HANDS);
    ring->encoders = crew_of(ring, mv_encoder, ring->threads, MV_MOST_ENCODERS);
    ring->copy_count = ring->encoders.most + ring->drawers.most;
    bool may_copy = agenda->total != 1 || ring->audience->inspect;
    mv_ring_lock(ring);
    while (mv_crew_hire(&ring->drawers))
        continue;
    bool ok = ring->drawers.count && mv_crew_hire(&ring->loaders) &&
              (!may_copy || mv_crew_hire(&ring->encoders));
    mv_ring_unlock(ring);
    return ok || mv_fail_machine(error, "cannot start a thread; raise the limit on processes or "
                                        "on memory");
}

static void drain(mv_ring *ring) {
    mv_ring_lock(ring);
    while (ring->reported < ring->filled)
        pthread_cond_wait(&ring->has_room, &ring->lock);
    mv_crew_dismiss(&ring->loaders);
    mv_crew_dismiss(&ring->encoders);
    mv_crew_dismiss(&ring->drawers);
    mv_ring_unlock(ring);
}

bool mv_pipeline_run(mv_agenda *agenda, const mv_audience *audience, mv_error *error) {
    mv_ring *ring = mv_alloc(1, sizeof *ring, error);
    if (!ring)
        return false;
    ring->agenda = agenda;
    ring->audience = audience;
    ring->threads = agenda->options->options.context.threads;
    ring->lead = 1;
    ring->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ring->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    bool ok = hire_crews(ring, error);
    if (ok)
        fill(ring);
    drain(ring);
    for (int i = 0; i < ring->copy_count; i++)
        free(ring->copies[i].rows);
    free(ring);
    return ok;
}
