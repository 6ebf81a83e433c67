#include "host/spares.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { PLANS_KEPT = 8 };

struct mv_spare {
    mv_array array;
    size_t plan; /* the last to use it */
};

void mv_array_name(mv_array *array, const mv_texture *texture) {
    const size_t *first = texture->first, *size = texture->size;
    const size_t key[] = {texture->grid->serial,
                          first[0],
                          first[1],
                          first[2],
                          size[0],
                          size[1],
                          size[2],
                          texture->home,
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

static int compare_spares(const void *a, const void *b) {
    const mv_array *left = a, *right = b;
    return memcmp(left->key, right->key, sizeof left->key);
}

void mv_spares_keep(mv_spares *spares, mv_gpu *gpu, mv_array *arrays, size_t count) {
    mv_error ignored; /* what cannot be kept is only uploaded again */
    bool has_room = mv_reserve(&spares->all, &spares->capacity, spares->count + count + 1,
                               sizeof *spares->all, &ignored);

    for (size_t i = 0; i < count; i++) {
        if (has_room && arrays[i].key[0] && (arrays[i].array || arrays[i].memory.address))
            spares->all[spares->count++] = (struct mv_spare){arrays[i], spares->plans};
        else
            mv_array_drop(gpu, &arrays[i]);
        arrays[i] = (mv_array){0};
    }
    if (spares->count)
        qsort(spares->all, spares->count, sizeof *spares->all, compare_spares);
}

void mv_spares_take(mv_spares *spares, mv_array *array) {
    struct mv_spare *found =
        spares->count ? bsearch(array, spares->all, spares->count, sizeof *found, compare_spares)
                      : NULL;
    if (!found)
        return;
    mv_array empty = *array;
    *array = found->array;
    *found = (struct mv_spare){.array = empty};
}

void mv_spares_drop(mv_spares *spares, mv_gpu *gpu, bool all) {
    size_t kept = 0;
    for (size_t i = 0; i < spares->count; i++) {
        struct mv_spare *spare = &spares->all[i];
        if (all || !spare->plan || spare->plan + PLANS_KEPT < spares->plans)
            mv_array_drop(gpu, &spare->array);
        else
            spares->all[kept++] = *spare;
    }
    spares->count = kept;
    if (all) {
        free(spares->all);
        *spares = (mv_spares){.plans = spares->plans};
    }
}
