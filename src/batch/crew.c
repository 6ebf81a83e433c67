#include "batch/crew.h"

bool mv_crew_hire(mv_crew *crew) {
    if (crew->count == crew->most ||
        pthread_create(&crew->threads[crew->count], NULL, crew->work, crew->user))
        return false;
    crew->count++;
    return true;
}

void mv_crew_call(mv_crew *crew) {
    if (crew->idle || !mv_crew_hire(crew))
        pthread_cond_signal(&crew->wake);
}

void mv_crew_rest(mv_crew *crew) {
    crew->idle++;
    pthread_cond_wait(&crew->wake, crew->lock);
    crew->idle--;
}

void mv_crew_dismiss(mv_crew *crew) {
    crew->is_dismissed = true;
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(crew->lock);
    for (int i = 0; i < crew->count; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_mutex_lock(crew->lock);
}
