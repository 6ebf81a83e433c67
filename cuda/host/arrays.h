/* A layout's textures on the GPU: a cudaArray each, bound to its reference or to an object. */
#ifndef MV_HOST_ARRAYS_H
#define MV_HOST_ARRAYS_H

#include "host/texture_cache.h"
#include "host/upload.h"

static inline bool mv_array_is_there(const mv_array *array) {
    return array->array || array->memory.address;
}

typedef struct {
    mv_gpu *gpu; /* these four are borrowed */
    mv_uploader *uploader;
    const mv_texture_layout *layout;
    CUmodule module;
    mv_array *arrays; /* one for each texture */
    size_t count;
    CUarray placeholder; /* what a reference is bound to while its array is away */
} mv_arrays;

/* Takes over the spares that suit. Release the arrays whether or not this worked. */
bool mv_arrays_create(mv_arrays *arrays, mv_uploader *uploader, const mv_texture_layout *layout,
                      CUmodule module, mv_texture_cache *texture_cache, mv_error *error);

/* Turns a layer or an aide into the one that reads texture `index` where it now is. */
void mv_arrays_adapt(const mv_arrays *arrays, size_t index, mv_sampler *sampler);

/* Puts the wanted and the pinned textures on the device, dropping others as the budget requires. */
bool mv_arrays_require(mv_arrays *arrays, const bool *is_wanted, mv_error *error);

/* Reads neither the layout nor its grids, which may be gone. */
void mv_arrays_release(mv_arrays *arrays, mv_texture_cache *texture_cache);

#endif
