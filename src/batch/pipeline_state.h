/* The state that the pipeline's stages share. Jobs pass in order through a ring buffer of slots,
 * which the calling thread fills. Loader threads, one drawer thread for each device, and encoder
 * threads then advance each slot's stage. Whichever thread ends the oldest job reports it.
 *
 * One lock guards the counters and the slots' stages. A slot's job belongs to the thread that is
 * working on it. */
#ifndef MV_BATCH_PIPELINE_STATE_H
#define MV_BATCH_PIPELINE_STATE_H

#include "batch/pipeline.h"
#include "batch/remark_log.h"
#include "batch/stage_threads.h"

enum { MV_MAX_ENCODERS = 32 };

_Static_assert((int)MV_MAX_ENCODERS < (int)MV_SPARE_FRAMEBUFFER, "each may hold a framebuffer");

typedef struct {
    mv_job job;
    size_t number; /* how many jobs entered the pipeline before this one */
    enum { MV_UNLOADED, MV_LOADED, MV_DRAWN, MV_ENCODING, MV_OVER } stage;
    bool ends_run; /* the job failed in a way that all later jobs would too */
    mv_png_format format;
    /* The whole picture, on its way to an encoder, in a framebuffer that its device has lent. NULL
     * if the drawer encodes the picture itself. */
    const uint8_t *rows;
    int framebuffer;
} mv_job_slot;

typedef struct {
    mv_job_queue *queue;
    const mv_job_callbacks *callbacks;
    int threads; /* the context's thread count */

    pthread_mutex_t lock;
    mv_job_slot slots[MV_JOBS_AT_ONCE];
    /* How many jobs have entered the pipeline, been taken by a loader, been taken by a drawer, left
     * their drawer, and been reported. */
    size_t filled, next_to_load, next_to_draw, drawn, reported;
    bool is_reporting;        /* some thread is calling the `finish` callback */
    bool is_stopped;          /* the remaining jobs are to be dropped */
    pthread_cond_t has_room;  /* signalled when a job is reported, which frees its slot */
    mv_remark_log remark_log; /* belongs to the thread that is reporting */
    mv_stage_threads loaders, drawers, encoders;

    mv_renderer renderers[MV_MAX_DEVICES]; /* one for each drawer */
    int renderer_count, next_renderer;     /* how many are started; the next for a drawer to take */
    int framebuffers_per_device;

    /* The load-ahead: how many jobs may hold their volumes at once. It starts at one, and rises
     * while drawers have to wait and there is enough free memory. */
    size_t load_ahead;
    bool is_starved;     /* a drawer has waited for a load since the load-ahead was last adjusted */
    size_t largest_load; /* the most memory that one job's load has taken, in bytes */
} mv_pipeline;

static inline void mv_pipeline_lock(mv_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->lock);
}

static inline void mv_pipeline_unlock(mv_pipeline *pipeline) {
    pthread_mutex_unlock(&pipeline->lock);
}

static inline mv_job_slot *mv_pipeline_slot(mv_pipeline *pipeline, size_t number) {
    return &pipeline->slots[number % MV_JOBS_AT_ONCE];
}

/* Whether a job that failed to write has broken its stream, which then cannot take the next
 * picture. */
static inline bool mv_has_broken_stream(const mv_job *job) {
    return job->is_to_stream && job->error.fault == MV_MACHINE_FAILED;
}

/* The main functions of the stage threads. `user` is the pipeline. */
void *mv_loader(void *user);
void *mv_drawer(void *user);
void *mv_encoder(void *user);

/* Call these three with the lock held. The first two wake or spawn a thread of their stage, if
 * there is work for one. The third marks a job as ended, and reports the jobs whose turn has come;
 * it releases the lock during each callback. */
void mv_wake_loader(mv_pipeline *pipeline);
void mv_wake_encoder(mv_pipeline *pipeline);
void mv_pipeline_end_job(mv_pipeline *pipeline, mv_job_slot *ended);

#endif
