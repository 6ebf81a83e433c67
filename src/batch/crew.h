/* The threads of one stage of the pipeline, hired as they are needed. */
#ifndef MV_BATCH_CREW_H
#define MV_BATCH_CREW_H

#include <pthread.h>
#include <stdbool.h>

enum { MV_MOST_HANDS = 64 };

typedef struct {
    void *(*work)(void *user);
    void *user;
    pthread_mutex_t *lock; /* guards the rest; all calls are made with it held */
    int most;
    pthread_cond_t wake;

    pthread_t threads[MV_MOST_HANDS];
    int count, idle;
    bool is_dismissed;
} mv_crew;

/* False if the crew is full, or no thread can be started. */
bool mv_crew_hire(mv_crew *crew);

/* Wakes a thread, or hires one. Whoever takes up a job calls again if there is another, so that
 * none is left waiting. */
void mv_crew_call(mv_crew *crew);

/* For a thread without work. It may wake for no reason. */
void mv_crew_rest(mv_crew *crew);

/* Lets go of the lock until all threads have ended. */
void mv_crew_dismiss(mv_crew *crew);

#endif
