/* A plan's pools (kernel/data.h), copied into one buffer that the GPU can read. */
#ifndef MV_HOST_POOLS_H
#define MV_HOST_POOLS_H

#include "host/context.h"

typedef struct {
    mv_gpu_buffer memory;
    mv_pools pointers; /* into that memory */
} mv_gpu_pools;

/* 0 if they would take too much of the budget, and so stay on the host. */
size_t mv_pool_bytes_on_device(const mv_gpu *gpu, const mv_plan *plan);

/* Uses the memory that `pools` has, if that is large enough. */
bool mv_gpu_pools_upload(mv_gpu_pools *pools, mv_gpu *gpu, const mv_plan *plan, mv_error *error);

/* Replaces the auxiliary layers with ones that know where their textures are. */
bool mv_gpu_pools_write_aux_layers(const mv_gpu_pools *pools, mv_gpu *gpu,
                                   const mv_aux_layer *aux_layers, size_t count, mv_error *error);

#endif
