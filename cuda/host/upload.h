/* Copying voxels into a cudaArray, through a staging buffer of page-locked memory. */
#ifndef MV_HOST_UPLOAD_H
#define MV_HOST_UPLOAD_H

#include "host/context.h"
#include "host/textures.h"

/* Free `staging` when done. */
typedef struct {
    mv_gpu *gpu;        /* not owned */
    mv_context context; /* for the threads that fill the staging buffer */
    mv_gpu_buffer staging;
} mv_uploader;

/* Fills `array` with the texture's voxels, converted as mv_texture describes. */
bool mv_upload(mv_uploader *uploader, const mv_texture *texture, CUarray array, mv_error *error);

#endif
