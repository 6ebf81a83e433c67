/* The texture cache: arrays that inactive or unloaded plans have left on the GPU, so that a plan
 * with the same voxels need not upload them again. */
#ifndef MV_HOST_TEXTURE_CACHE_H
#define MV_HOST_TEXTURE_CACHE_H

#include "host/context.h"
#include "host/textures.h"

/* A texture's storage on the GPU. It may outlive the grid that it was filled from, so it holds no
 * pointer to the grid. */
typedef struct {
    CUarray array;        /* NULL while the texture is not loaded, or is in plain memory */
    CUtexObject object;   /* 0 if the array is only bound to a texture reference */
    mv_gpu_buffer memory; /* plain memory, in place of the array and the object */
    size_t bytes;         /* of `array`, as counted against the budget */
    /* Equal keys mean equal contents. key[0] is the grid's serial number, or a table texture's
     * hash; if that is 0, the contents belong to one plan and are not cached. */
    size_t key[10];
} mv_array;

void mv_array_set_key(mv_array *array, const mv_texture *texture);

/* Frees the array's storage, and keeps its key. */
void mv_array_drop(mv_gpu *gpu, mv_array *array);

/* Start from zeros. */
typedef struct {
    struct mv_cached_array *all; /* sorted by key */
    size_t count, capacity;
    size_t plans; /* plans loaded so far, counted by the back end; this dates the entries */
} mv_texture_cache;

/* Moves a plan's arrays into the cache, leaving zeros. Those that cannot be cached are freed. */
void mv_texture_cache_keep(mv_texture_cache *texture_cache, mv_gpu *gpu, mv_array *arrays,
                           size_t count);

/* If the cache has an array with the key that is set in *array, moves that array into *array. */
void mv_texture_cache_take(mv_texture_cache *texture_cache, mv_array *array);

/* Frees the arrays that have not been used for the last several plans, or with `all` every
 * array. */
void mv_texture_cache_drop(mv_texture_cache *texture_cache, mv_gpu *gpu, bool all);

#endif
