#include "transfer/label_table_cache.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

enum { KEPT_TABLES = 8 };

struct mv_label_table_cache {
    pthread_mutex_t lock;
    uint64_t uses;
    mv_cached_label_table kept[KEPT_TABLES];
};

mv_label_table_cache *mv_label_table_cache_create(mv_error *error) {
    mv_label_table_cache *cache = mv_alloc(1, sizeof *cache, error);
    if (cache)
        pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void mv_label_table_cache_destroy(mv_label_table_cache *cache) {
    for (size_t i = 0; cache && i < KEPT_TABLES; i++)
        mv_label_table_release(&cache->kept[i].table);
    free(cache);
}

void mv_label_table_cache_lock(mv_label_table_cache *cache) {
    pthread_mutex_lock(&cache->lock);
}

void mv_label_table_cache_unlock(mv_label_table_cache *cache) {
    pthread_mutex_unlock(&cache->lock);
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

mv_cached_label_table *mv_label_table_cache_get(mv_label_table_cache *cache, mv_file_guard *guard,
                                                const char *path, mv_error *error) {
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;
    mv_cached_label_table *oldest = cache->kept;
    for (mv_cached_label_table *one = cache->kept; one < cache->kept + KEPT_TABLES; one++) {
        if (exists && one->last_use && is_unchanged(&one->file, &file)) {
            one->last_use = ++cache->uses;
            return one;
        }
        oldest = one->last_use < oldest->last_use ? one : oldest;
    }
    mv_label_table table = {0};
    if (!mv_label_table_read(guard, &table, path, error)) {
        bool is_recognised = table.is_recognised;
        mv_label_table_release(&table);
        table.is_recognised = is_recognised;
        if (!mv_label_table_skip_bad_line(&table, true, error))
            return NULL;
    }
    mv_label_table_release(&oldest->table);
    *oldest = (mv_cached_label_table){table, .file = file, .last_use = ++cache->uses};
    return oldest;
}
