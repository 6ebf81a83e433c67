/* A plan's pools (kernel/data.h), copied into one buffer that the GPU can read. */
#ifndef MV_HOST_POOLS_H
#define MV_HOST_POOLS_H

#include "host/context.h"

typedef struct {
    mv_gpu_buffer memory;
    mv_pools pointers; /* into that memory */
} mv_gpu_pools;

/* The device memory that a plan's pools take. 0 if they would need more than a quarter of the
 * budget, and so stay in host memory. */
size_t mv_pool_bytes_on_device(const mv_gpu *gpu, const mv_plan *plan);

/* Copies the plan's pools. Device memory that `pools` already has is reused if it is large
 * enough. */
bool mv_gpu_pools_upload(mv_gpu_pools *pools, mv_gpu *gpu, const mv_plan *plan, mv_error *error);

/* Overwrites the uploaded auxiliary layers with copies whose samplers point at their textures. */
bool mv_gpu_pools_write_aux_layers(const mv_gpu_pools *pools, mv_gpu *gpu,
                                   const mv_aux_layer *aux_layers, size_t count, mv_error *error);

#endif
