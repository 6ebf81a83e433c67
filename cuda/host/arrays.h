/* The textures of one layout on the GPU. Each is a cudaArray that is bound to a texture reference
 * or a texture object, or else a buffer of plain memory. */
#ifndef MV_HOST_ARRAYS_H
#define MV_HOST_ARRAYS_H

#include "host/texture_cache.h"
#include "host/upload.h"

/* Whether the kernel can read the texture's voxels now, from a cudaArray or from plain memory. */
static inline bool mv_array_is_loaded(const mv_array *array) {
    return array->array || array->memory.address;
}

typedef struct {
    mv_gpu *gpu; /* the first four fields are not owned */
    mv_uploader *uploader;
    const mv_texture_layout *layout;
    CUmodule module;  /* the kernel's, which declares the texture references */
    mv_array *arrays; /* one for each texture */
    size_t count;
    mv_array table_array; /* the table texture, if the layout has one */
    /* An array of one texel. A texture reference is bound to it while its own array is not
     * loaded. */
    CUarray placeholder;
    mv_gpu_buffer block_memory; /* holds the layout's nodes and blocks */
    const mv_partition_node *nodes;
    const mv_block *blocks;
} mv_arrays;

/* Takes from the texture cache any arrays that already hold the layout's textures, and binds them.
 * It uploads nothing. Release the arrays whether or not this worked. */
bool mv_arrays_create(mv_arrays *arrays, mv_uploader *uploader, const mv_texture_layout *layout,
                      CUmodule module, mv_texture_cache *texture_cache, mv_error *error);

/* Gives one of the layout's samplers its texture's object, or its address in memory. */
mv_sampler mv_arrays_bind_sampler(const mv_arrays *arrays, mv_sampler sampler);

/* Loads the resident textures, and those flagged in `is_wanted`, which has an entry for each
 * texture. Other textures are dropped as far as the budget requires. */
bool mv_arrays_require(mv_arrays *arrays, const bool *is_wanted, mv_error *error);

/* Moves the arrays into the texture cache. This reads neither the layout nor its grids, which may
 * already have been freed. */
void mv_arrays_release(mv_arrays *arrays, mv_texture_cache *texture_cache);

#endif
