/* What the stages of the pipeline share. Jobs pass in order through a ring of slots. The calling
 * thread fills it; loaders, a drawer for each device, and encoders move its slots on; whoever
 * finishes the oldest reports it. One lock guards the counters and stages. A slot's job belongs to
 * the thread that works on it. */
#ifndef MV_BATCH_PIPELINE_STATE_H
#define MV_BATCH_PIPELINE_STATE_H

#include "batch/pipeline.h"
#include "batch/stage_threads.h"

enum { MV_MOST_ENCODERS = 32 };

/* A whole picture, on its way from a drawer to an encoder. */
typedef struct {
    uint8_t *rows;
    size_t capacity;
    bool is_taken;
} mv_picture_copy;

typedef struct {
    mv_job job;
    size_t number; /* how many came before it */
    enum { MV_UNLOADED, MV_LOADED, MV_DRAWN, MV_ENCODING, MV_OVER } stage;
    bool ends_run;
    mv_png_format format;
    mv_picture_copy *copy;
} mv_job_slot;

typedef struct {
    mv_job_queue *queue;
    const mv_job_callbacks *callbacks;
    int threads;

    pthread_mutex_t lock;
    mv_job_slot slots[MV_JOBS_AT_ONCE];
    size_t filled, next_to_load, next_to_draw, drawn, reported; /* counts of jobs */
    bool is_reporting, is_stopped;
    pthread_cond_t has_room;
    mv_stage_threads loaders, drawers, encoders;

    mv_renderer renderers[MV_MAX_DEVICES]; /* one for each drawer */
    int renderer_count, next_renderer;
    mv_picture_copy copies[MV_MOST_ENCODERS + MV_MAX_DEVICES];
    int copy_count;

    /* How many jobs may hold their volumes at once. It starts at one, and rises while drawers wait
     * and memory lasts. */
    size_t load_ahead;
    bool is_starved;
    size_t largest_load; /* in bytes */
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

/* After a failure to write: a stream that has failed one picture cannot take the next. */
static inline bool mv_has_broken_stream(const mv_job *job) {
    return job->is_to_stream && job->error.fault == MV_MACHINE_FAILED;
}

/* The crews' work. */
void *mv_loader(void *user);
void *mv_drawer(void *user);
void *mv_encoder(void *user);

/* These three are called with the lock held. The first two do nothing unless there is work. */
void mv_wake_loader(mv_pipeline *pipeline);
void mv_wake_encoder(mv_pipeline *pipeline);
void mv_pipeline_end_job(mv_pipeline *pipeline, mv_job_slot *ended);

#endif
