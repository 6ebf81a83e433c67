/* Copying voxels into a cudaArray, through pinned memory. */
#ifndef MV_HOST_UPLOAD_H
#define MV_HOST_UPLOAD_H

#include "host/context.h"
#include "host/textures.h"

/* Free `staging` when done. */
typedef struct {
    mv_gpu *gpu; /* borrowed */
    mv_context context;
    mv_gpu_buffer staging;
} mv_uploader;

bool mv_upload(mv_uploader *uploader, const mv_texture *texture, CUarray array, mv_error *error);

#endif
