#include "batch/stage_threads.h"

bool mv_stage_spawn(mv_stage_threads *stage) {
    if (stage->count == stage->most ||
        pthread_create(&stage->threads[stage->count], NULL, stage->work, stage->user))
        return false;
    stage->count++;
    return true;
}

void mv_stage_wake(mv_stage_threads *stage) {
    if (stage->idle || !mv_stage_spawn(stage))
        pthread_cond_signal(&stage->wake);
}

void mv_stage_wait(mv_stage_threads *stage) {
    stage->idle++;
    pthread_cond_wait(&stage->wake, stage->lock);
    stage->idle--;
}

void mv_stage_join(mv_stage_threads *stage) {
    stage->is_joining = true;
    pthread_cond_broadcast(&stage->wake);
    pthread_mutex_unlock(stage->lock);
    for (int i = 0; i < stage->count; i++)
        pthread_join(stage->threads[i], NULL);
    pthread_mutex_lock(stage->lock);
}
