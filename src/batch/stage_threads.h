/* The threads of one stage of the pipeline, which are spawned on demand. */
#ifndef MV_BATCH_STAGE_THREADS_H
#define MV_BATCH_STAGE_THREADS_H

#include <pthread.h>
#include <stdbool.h>

enum { MV_MAX_STAGE_THREADS = 64 };

typedef struct {
    void *(*work)(void *user); /* each thread's main function */
    void *user;
    pthread_mutex_t *lock; /* guards the fields below; hold it for all the calls here */
    int most;              /* the limit on `count` */
    pthread_cond_t wake;

    pthread_t threads[MV_MAX_STAGE_THREADS];
    int count, idle; /* threads spawned, and those of them in mv_stage_wait */
    bool is_joining; /* tells the threads to return */
} mv_stage_threads;

/* Starts one more thread. False if the stage has its most threads, or the system refuses. */
bool mv_stage_spawn(mv_stage_threads *stage);

/* Wakes an idle thread, or else spawns one. A thread that takes a job must call this again if
 * another job is ready, so that no job is left waiting. */
void mv_stage_wake(mv_stage_threads *stage);

/* Blocks a thread that has no work. The wake-up may be spurious. */
void mv_stage_wait(mv_stage_threads *stage);

/* Sets `is_joining`, and waits until all the threads have returned. The lock is released
 * meanwhile. */
void mv_stage_join(mv_stage_threads *stage);

#endif
