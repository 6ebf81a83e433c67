/* Arrays that earlier plans have left on the GPU, for later ones with the same voxels. */
#ifndef MV_HOST_TEXTURE_CACHE_H
#define MV_HOST_TEXTURE_CACHE_H

#include "host/context.h"
#include "host/textures.h"

/* A texture on the GPU. It outlives its grid, so it must not point to it. */
typedef struct {
    CUarray array; /* NULL while it is not on the device */
    CUtexObject object;
    mv_gpu_buffer memory; /* in place of both */
    size_t bytes;         /* of the array */
    size_t key[9];        /* the same for the same contents; starts with 0 if they are one plan's */
} mv_array;

void mv_array_set_key(mv_array *array, const mv_texture *texture);
void mv_array_drop(mv_gpu *gpu, mv_array *array);

/* Start from zeros. */
typedef struct {
    struct mv_cached_array *all;
    size_t count, capacity;
    size_t plans; /* how many have been loaded; the back end counts them */
} mv_texture_cache;

/* Takes over the arrays of a plan, leaving zeros. */
void mv_texture_cache_keep(mv_texture_cache *texture_cache, mv_gpu *gpu, mv_array *arrays,
                           size_t count);

/* Fills a named array with the spare of that name, if there is one. */
void mv_texture_cache_take(mv_texture_cache *texture_cache, mv_array *array);

/* Drops those that have gone unused for several plans, or with `all` the rest too. */
void mv_texture_cache_drop(mv_texture_cache *texture_cache, mv_gpu *gpu, bool all);

#endif
