#include "host/texture_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* An array is freed once this many plans have been loaded since it was last used. */
enum { PLANS_KEPT = 8 };

struct mv_cached_array {
    mv_array array;
    size_t plan; /* the cache's `plans` when the array was last used; 0 once it has been taken */
};

void mv_array_set_key(mv_array *array, const mv_texture *texture) {
    const size_t *first = texture->voxels.first, *size = texture->voxels.size;
    const size_t key[] = {texture->name[0],
                          texture->name[1],
                          first[0],
                          first[1],
                          first[2],
                          size[0],
                          size[1],
                          size[2],
                          texture->is_on_host,
                          texture->is_filtered};
    memcpy(array->key, key, sizeof array->key);
}

void mv_array_drop(mv_gpu *gpu, mv_array *array) {
    mv_gpu_free(gpu, &array->memory);
    if (array->object)
        gpu->driver.cuTexObjectDestroy(array->object);
    if (array->array)
        gpu->driver.cuArrayDestroy(array->array);
    gpu->used -= array->bytes;
    array->array = NULL;
    array->object = array->bytes = 0;
}

static int compare_keys(const void *a, const void *b) {
    const mv_array *left = a, *right = b;
    return memcmp(left->key, right->key, sizeof left->key);
}

void mv_texture_cache_keep(mv_texture_cache *texture_cache, mv_gpu *gpu, mv_array *arrays,
                           size_t count) {
    mv_error ignored; /* an array that cannot be kept is only uploaded again */
    bool has_room =
        mv_reserve(&texture_cache->all, &texture_cache->capacity, texture_cache->count + count + 1,
                   sizeof *texture_cache->all, &ignored);

    for (size_t i = 0; i < count; i++) {
        if (has_room && arrays[i].key[0] && (arrays[i].array || arrays[i].memory.address))
            texture_cache->all[texture_cache->count++] =
                (struct mv_cached_array){arrays[i], texture_cache->plans};
        else
            mv_array_drop(gpu, &arrays[i]);
        arrays[i] = (mv_array){0};
    }
    if (texture_cache->count)
        qsort(texture_cache->all, texture_cache->count, sizeof *texture_cache->all, compare_keys);
}

void mv_texture_cache_take(mv_texture_cache *texture_cache, mv_array *array) {
    struct mv_cached_array *found =
        texture_cache->count
            ? bsearch(array, texture_cache->all, texture_cache->count, sizeof *found, compare_keys)
            : NULL;
    if (!found)
        return;
    mv_array empty = *array;
    *array = found->array;
    *found = (struct mv_cached_array){.array = empty};
}

void mv_texture_cache_drop(mv_texture_cache *texture_cache, mv_gpu *gpu, bool all) {
    size_t kept = 0;
    for (size_t i = 0; i < texture_cache->count; i++) {
        struct mv_cached_array *entry = &texture_cache->all[i];
        if (all || !entry->plan || entry->plan + PLANS_KEPT < texture_cache->plans)
            mv_array_drop(gpu, &entry->array);
        else
            texture_cache->all[kept++] = *entry;
    }
    texture_cache->count = kept;
    if (all) {
        free(texture_cache->all);
        *texture_cache = (mv_texture_cache){.plans = texture_cache->plans};
    }
}
