/* The threads of one stage of the pipeline, hired as they are needed. */
#ifndef MV_BATCH_STAGE_THREADS_H
#define MV_BATCH_STAGE_THREADS_H

#include <pthread.h>
#include <stdbool.h>

enum { MV_MOST_STAGE_THREADS = 64 };

typedef struct {
    void *(*work)(void *user);
    void *user;
    pthread_mutex_t *lock; /* guards the rest; all calls are made with it held */
    int most;
    pthread_cond_t wake;

    pthread_t threads[MV_MOST_STAGE_THREADS];
    int count, idle;
    bool is_joining;
} mv_stage_threads;

/* False if the crew is full, or no thread can be started. */
bool mv_stage_spawn(mv_stage_threads *stage);

/* Wakes a thread, or hires one. Whoever takes up a job calls again if there is another, so that
 * none is left waiting. */
void mv_stage_wake(mv_stage_threads *stage);

/* For a thread without work. It may wake for no reason. */
void mv_stage_wait(mv_stage_threads *stage);

/* Lets go of the lock until all threads have ended. */
void mv_stage_join(mv_stage_threads *stage);

#endif
