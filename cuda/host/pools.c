#include "host/pools.h"

#include "base/memory.h"

enum { ALIGNMENT = 256 };

static size_t total_bytes(const mv_plan *plan) {
    size_t total = 0;
#define ADD_BYTES(type, name) total += mv_round_up(plan->counts.name * sizeof(type), ALIGNMENT);
    MV_POOLS(ADD_BYTES)
    return total;
}

size_t mv_pool_bytes_on_device(const mv_gpu *gpu, const mv_plan *plan) {
    return total_bytes(plan) > gpu->budget / 4 ? 0 : total_bytes(plan);
}

/* Writes one pool at *offset, and advances *offset past the pool. */
static bool append(mv_gpu *gpu, const mv_gpu_buffer *memory, size_t *offset, const void *items,
                   size_t bytes, mv_error *error) {
    size_t start = *offset;
    *offset += mv_round_up(bytes, ALIGNMENT);
    return !bytes || mv_gpu_write(gpu, memory, start, items, bytes, error);
}

bool mv_gpu_pools_upload(mv_gpu_pools *pools, mv_gpu *gpu, const mv_plan *plan, mv_error *error) {
    mv_gpu_buffer *memory = &pools->memory;
    if (memory->is_on_host || memory->size < total_bytes(plan))
        mv_gpu_free(gpu, memory);
    if (!mv_gpu_reserve(gpu, memory, total_bytes(plan), !mv_pool_bytes_on_device(gpu, plan), error))
        return false;
    size_t offset = 0;
    bool ok = true;
#define APPEND(type, name)                                                                         \
    pools->pointers.name = (void *)((char *)memory->address + offset);                             \
    ok = ok &&                                                                                     \
         append(gpu, memory, &offset, plan->pools.name, plan->counts.name * sizeof(type), error);
    MV_POOLS(APPEND)
    return ok;
}

bool mv_gpu_pools_write_aux_layers(const mv_gpu_pools *pools, mv_gpu *gpu,
                                   const mv_aux_layer *aux_layers, size_t count, mv_error *error) {
    size_t offset = (size_t)((char *)pools->pointers.aux_layers - (char *)pools->memory.address);
    return append(gpu, &pools->memory, &offset, aux_layers, count * sizeof *aux_layers, error);
}
