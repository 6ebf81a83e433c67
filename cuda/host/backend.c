/* The GPU back end: lays a plan out within the budget, and loads the kernel for that layout. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "host/modules.h"
#include "host/passes.h"

/* Arrays are padded by amounts that only the driver knows, and others may be using the GPU. So when
 * memory runs out within the budget, the budget shrinks and the work starts over. */
enum { MOST_SHRINKS = 6 };

/* From this budget on, voxels are read from the host where no pass fits. Less is a mistake. */
enum { LEAST_BUDGET = 32 << 10 };

/* What earlier plans left stays only while this much is free beside, for pictures and lists. */
enum { ELBOW_ROOM = 64 << 20 };

typedef struct {
    mv_backend base;
    mv_backend_options options;
    const mv_plan *plan;
    mv_gpu gpu;
    mv_launcher launcher;
    mv_layout layout;
    mv_modules modules;
    mv_spares spares;
    mv_uploader uploader;
    mv_arrays arrays;
    mv_passes passes;
    size_t whole_budget; /* 0 before the first plan */
    int shrinks;
    bool forbids_bricks;
} cuda_backend;

/* Ends a plan, whose voxels may be gone. */
static void unload(cuda_backend *cuda) {
    mv_passes_release(&cuda->passes);
    mv_arrays_release(&cuda->arrays, &cuda->spares);
    mv_layout_release(&cuda->layout);
}

/* Gives back the memory that earlier plans have left. */
static void clear(cuda_backend *cuda) {
    mv_spares_drop(&cuda->spares, &cuda->gpu, true);
    mv_launcher_unload(&cuda->launcher);
}

static void destroy(mv_backend *backend) {
    cuda_backend *cuda = (cuda_backend *)backend;
    if (cuda->gpu.context)
        cuda->gpu.driver.cuCtxSetCurrent(cuda->gpu.context);
    unload(cuda);
    clear(cuda);
    mv_modules_release(&cuda->modules, &cuda->gpu);
    mv_gpu_free(&cuda->gpu, &cuda->uploader.staging);
    mv_launcher_destroy(&cuda->launcher);
    mv_gpu_close(&cuda->gpu);
    free(cuda);
}

static mv_backend *create(const mv_backend_options *options, mv_error *error) {
    cuda_backend *cuda = mv_alloc(1, sizeof *cuda, error);
    if (!cuda)
        return NULL;
    cuda->base.kind = &mv_cuda_backend;
    cuda->options = *options;
    cuda->uploader = (mv_uploader){&cuda->gpu, .threads = options->threads};
    if (mv_gpu_open(&cuda->gpu, options->device, error) &&
        mv_launcher_create(&cuda->launcher, &cuda->gpu, error))
        return &cuda->base;
    destroy(&cuda->base);
    return NULL;
}

static bool lay_out(cuda_backend *cuda, mv_error *error) {
    static const CUdevice_attribute sides[3] = {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                                                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
                                                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH};
    const mv_gpu *gpu = &cuda->gpu;
    mv_texture_limits limits = {.bytes = gpu->budget - mv_pool_bytes_on_device(gpu, cuda->plan),
                                .has_references = gpu->driver.has_references,
                                .forbids_bricks = cuda->forbids_bricks};
    for (int a = 0; a < 3; a++) {
        int side;
        if (!MV_CALL(&gpu->driver, error, cuDeviceGetAttribute, &side, sides[a], gpu->device))
            return false;
        limits.longest_side[a] = (size_t)side;
    }
    return mv_layout_build(&cuda->layout, cuda->plan, &limits, cuda->options.binding, error);
}

static bool load_kernel(cuda_backend *cuda, mv_error *error) {
    const mv_module *module = mv_modules_get(&cuda->modules, &cuda->gpu, &cuda->layout,
                                             &cuda->options, &cuda->base.report.compile_ms, error);
    if (module) {
        cuda->launcher.kernel = module->kernel;
        cuda->launcher.constant_layers = module->constant_layers;
    }
    return module && mv_arrays_create(&cuda->arrays, &cuda->uploader, &cuda->layout, module->module,
                                      &cuda->spares, error);
}

static void make_room(cuda_backend *cuda) {
    mv_gpu *gpu = &cuda->gpu;
    size_t wanted = cuda->layout.bytes + mv_pool_bytes_on_device(gpu, cuda->plan) + ELBOW_ROOM;
    mv_spares_drop(&cuda->spares, gpu, false);
    if (cuda->launcher.has_passes || gpu->used + wanted > gpu->budget)
        clear(cuda);
}

/* Their textures are pinned, so this holds for all passes. */
static bool load_aides(cuda_backend *cuda, mv_error *error) {
    size_t count = cuda->plan->aide_count;
    mv_aide *aides = mv_alloc(count, sizeof *aides, error);
    for (size_t i = 0; aides && i < count; i++) {
        aides[i] = cuda->plan->aides[i];
        mv_layer *layer = &aides[i].layer;
        if (layer->grid >= 0)
            mv_arrays_adapt(&cuda->arrays, cuda->layout.grid_starts[layer->grid], layer);
    }
    bool ok = aides && mv_launcher_load_aides(&cuda->launcher, aides, count, error);
    free(aides);
    return ok;
}

static bool load(cuda_backend *cuda, mv_error *error) {
    const mv_layout *layout = &cuda->layout;
    if (!lay_out(cuda, error) || !load_kernel(cuda, error))
        return false;
    make_room(cuda);
    if (!mv_launcher_load_plan(&cuda->launcher, cuda->plan, error) ||
        !mv_passes_create(&cuda->passes, layout, error))
        return false;
    cuda->base.report.binding = layout->uses_references ? "refs" : "objects";
    cuda->launcher.has_passes = layout->flags & MV_ABSENT;
    memset(cuda->passes.is_wanted, !cuda->launcher.has_passes, layout->count);
    return mv_arrays_require(&cuda->arrays, cuda->passes.is_wanted, error) &&
           load_aides(cuda, error);
}

/* After a failure: true once the plan is loaded again, under a smaller budget or without bricks. */
static bool recover(cuda_backend *cuda, mv_error *error) {
    mv_gpu *gpu = &cuda->gpu;
    if (cuda->passes.is_stuck && !cuda->forbids_bricks && gpu->budget >= LEAST_BUDGET) {
        cuda->forbids_bricks = true;
        unload(cuda);
        if (load(cuda, error))
            return true;
    }
    while (gpu->ran_out && cuda->shrinks++ < MOST_SHRINKS) {
        gpu->ran_out = false;
        size_t asked = gpu->budget < cuda->layout.bytes ? gpu->budget : cuda->layout.bytes;
        gpu->budget = (gpu->used > asked / 2 ? gpu->used : asked / 2) / 4 * 3;
        unload(cuda);
        clear(cuda);
        mv_modules_release(&cuda->modules, gpu);
        if (load(cuda, error))
            return true;
    }
    return false;
}

static bool find_budget(cuda_backend *cuda, mv_error *error) {
    size_t free_bytes, total_bytes, most = cuda->options.max_device_bytes;
    if (!MV_CALL(&cuda->gpu.driver, error, cuMemGetInfo, &free_bytes, &total_bytes))
        return false;
    free_bytes -= free_bytes / 16;
    cuda->whole_budget = most && most < free_bytes ? most : free_bytes;
    return true;
}

static bool prepare(mv_backend *backend, const mv_plan *plan, mv_error *error) {
    cuda_backend *cuda = (cuda_backend *)backend;
    mv_gpu *gpu = &cuda->gpu;
    if (!MV_CALL(&gpu->driver, error, cuCtxSetCurrent, gpu->context) ||
        (!cuda->whole_budget && !find_budget(cuda, error)))
        return false;
    unload(cuda);
    gpu->budget = cuda->whole_budget;
    cuda->shrinks = 0;
    cuda->forbids_bricks = false;
    cuda->plan = plan;
    return load(cuda, error) || recover(cuda, error);
}

static const uint8_t *render(mv_backend *backend, const mv_shot *shot, mv_rect strip,
                             mv_error *error) {
    cuda_backend *cuda = (cuda_backend *)backend;
    while (!mv_passes_draw(&cuda->passes, &cuda->arrays, &cuda->launcher, shot, strip, error)) {
        cuda->launcher.cleared = (mv_frame){0};
        if (!recover(cuda, error))
            return NULL;
    }
    backend->report.peak_device_bytes = cuda->gpu.peak;
    backend->report.passes = cuda->passes.count;
    return cuda->launcher.host_pixels.address;
}

const mv_backend_kind mv_cuda_backend = {"cuda", create, prepare, render, destroy};
