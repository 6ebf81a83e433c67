/* The CUDA modules that are loaded on a GPU: an LRU cache of the kernels for the last few
 * layouts. */
#ifndef MV_HOST_MODULES_H
#define MV_HOST_MODULES_H

#include "host/context.h"
#include "host/textures.h"

enum { MV_MODULES_KEPT = 16 };

typedef struct {
    char *source; /* the generated source, which is the key */
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr constant_layers; /* its array of layers in constant memory; or 0 */
} mv_module;

/* Start from zeros. */
typedef struct {
    mv_module kept[MV_MODULES_KEPT]; /* the last used first */
} mv_modules;

/* The module for a layout, which is generated, compiled and loaded if need be. The pointer is valid
 * until the next call. The time spent compiling is added to *compile_ms. */
const mv_module *mv_modules_get(mv_modules *modules, mv_gpu *gpu, const mv_texture_layout *layout,
                                const mv_backend_options *options, double *compile_ms,
                                mv_error *error);
void mv_modules_release(mv_modules *modules, const mv_gpu *gpu);

#endif
