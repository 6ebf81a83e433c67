/* The GPU back end: lays a plan out within the budget, and loads the kernel for that layout. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "host/modules.h"
#include "host/passes.h"

/* The driver pads arrays by amounts that only it knows, and other processes may be using the GPU.
 * So when memory runs out within the budget, the budget shrinks and the work starts over, up to
 * this many times. */
enum { MAX_SHRINKS = 6 };

/* Where no pass fits, grids are kept whole and read from host memory, if the budget is at least
 * this many bytes. A smaller budget is taken for a mistake, and is an error. */
enum { LEAST_BUDGET = 32 << 10 };

/* Memory that other plans have left is kept only while this much of the budget stays free for
 * pixels and lists. */
enum { HEADROOM_BYTES = 64 << 20 };

/* A loaded plan. Only the active plan has its textures bound; the textures of the others are in the
 * texture cache. */
typedef struct cuda_plan {
    const mv_plan *plan;
    size_t budget;            /* bytes of device memory that may be used while the plan is active */
    int shrinks;              /* how often the budget has shrunk */
    bool forbids_passes;      /* no pass has fitted */
    mv_texture_layout layout; /* zeros until it is laid out */
    mv_passes passes;
    mv_gpu_pools pools; /* without memory until they are uploaded */
    struct cuda_plan *next;
} cuda_plan;

typedef struct {
    mv_backend base;
    mv_backend_options options;
    mv_gpu gpu;
    mv_launcher launcher;
    mv_modules modules;
    mv_texture_cache texture_cache;
    mv_uploader uploader;
    size_t whole_budget;        /* the budget that each plan starts with; 0 before the first plan */
    cuda_plan *plans, *active;  /* the list of loaded plans; the active one, or NULL */
    mv_arrays arrays;           /* the active plan's */
    mv_gpu_buffer unused_pools; /* an unloaded plan's pool memory, for the next plan to reuse */
} cuda_backend;

static void deactivate(cuda_backend *cuda) {
    mv_arrays_release(&cuda->arrays, &cuda->texture_cache);
    cuda->active = NULL;
}

static void forget_layout(cuda_backend *cuda, cuda_plan *loaded) {
    if (cuda->active == loaded)
        deactivate(cuda);
    mv_passes_release(&loaded->passes);
    mv_layout_release(&loaded->layout);
}

/* Frees the texture cache, the launcher's buffers and every plan's pools. The active plan's
 * textures stay. */
static void free_unused_memory(cuda_backend *cuda) {
    mv_texture_cache_drop(&cuda->texture_cache, &cuda->gpu, true);
    mv_launcher_unload(&cuda->launcher);
    mv_gpu_free(&cuda->gpu, &cuda->unused_pools);
    for (cuda_plan *loaded = cuda->plans; loaded; loaded = loaded->next)
        mv_gpu_free(&cuda->gpu, &loaded->pools.memory);
}

static void unload(mv_backend *backend, mv_backend_plan *handle) {
    cuda_backend *cuda = (cuda_backend *)backend;
    cuda_plan *loaded = handle, **link = &cuda->plans;
    cuda->gpu.driver.cuCtxSetCurrent(cuda->gpu.context);
    forget_layout(cuda, loaded);
    mv_gpu_free(&cuda->gpu, &cuda->unused_pools);
    cuda->unused_pools = loaded->pools.memory;
    while (*link != loaded)
        link = &(*link)->next;
    *link = loaded->next;
    free(loaded);
}

static void destroy(mv_backend *backend) {
    cuda_backend *cuda = (cuda_backend *)backend;
    if (cuda->gpu.context)
        cuda->gpu.driver.cuCtxSetCurrent(cuda->gpu.context);
    while (cuda->plans)
        unload(backend, cuda->plans);
    free_unused_memory(cuda);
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
    cuda->uploader = (mv_uploader){&cuda->gpu, .context = options->context};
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
    mv_texture_limits limits = {.bytes =
                                    gpu->budget - mv_pool_bytes_on_device(gpu, cuda->active->plan),
                                .has_references = gpu->driver.has_references,
                                .forbids_passes = cuda->active->forbids_passes};
    for (int a = 0; a < 3; a++) {
        int side;
        if (!MV_CALL(&gpu->driver, error, cuDeviceGetAttribute, &side, sides[a], gpu->device))
            return false;
        limits.longest_side[a] = (size_t)side;
    }
    return mv_layout_build(&cuda->active->layout, cuda->active->plan, &limits,
                           cuda->options.binding, error) &&
           mv_passes_create(&cuda->active->passes, &cuda->active->layout, error);
}

/* Loads the active plan's kernel, and binds those of its textures that are in the texture cache. */
static bool load_kernel(cuda_backend *cuda, mv_error *error) {
    const mv_module *module = mv_modules_get(&cuda->modules, &cuda->gpu, &cuda->active->layout,
                                             &cuda->options, &cuda->base.report.compile_ms, error);
    if (module) {
        cuda->launcher.kernel = module->kernel;
        cuda->launcher.constant_layers = module->constant_layers;
    }
    return module && mv_arrays_create(&cuda->arrays, &cuda->uploader, &cuda->active->layout,
                                      module->module, &cuda->texture_cache, error);
}

/* Frees what other plans have left if the active plan may need the memory, or if the plan before it
 * was drawn in passes. */
static void make_room(cuda_backend *cuda) {
    mv_gpu *gpu = &cuda->gpu;
    size_t wanted = cuda->active->layout.bytes + HEADROOM_BYTES;
    if (!cuda->active->pools.memory.address)
        wanted += mv_pool_bytes_on_device(gpu, cuda->active->plan);
    /* Arrays that came from the texture cache already count as used. */
    size_t cached = cuda->arrays.table_array.bytes;
    for (size_t i = 0; i < cuda->arrays.count; i++)
        cached += cuda->arrays.arrays[i].bytes;
    mv_texture_cache_drop(&cuda->texture_cache, gpu, false);
    if (cuda->launcher.has_passes || gpu->used - cached + wanted > gpu->budget)
        free_unused_memory(cuda);
}

/* Points the auxiliary layers at their textures. Those textures are resident, so this holds for all
 * passes. */
static bool load_aux_layers(cuda_backend *cuda, mv_error *error) {
    size_t count = cuda->active->plan->counts.aux_layers;
    const mv_sampler *samplers = cuda->active->layout.samplers + cuda->active->plan->layer_count;
    mv_aux_layer *aux_layers = mv_alloc(count, sizeof *aux_layers, error);
    for (size_t i = 0; aux_layers && i < count; i++) {
        aux_layers[i] = cuda->active->plan->pools.aux_layers[i];
        aux_layers[i].sampler = mv_arrays_bind_sampler(&cuda->arrays, samplers[i]);
    }
    bool ok = aux_layers && mv_gpu_pools_write_aux_layers(&cuda->active->pools, &cuda->gpu,
                                                          aux_layers, count, error);
    free(aux_layers);
    return ok;
}

static bool upload_pools(cuda_backend *cuda, mv_error *error) {
    mv_gpu_pools *pools = &cuda->active->pools;
    cuda->launcher.pools = pools;
    if (pools->memory.address)
        return true;
    pools->memory = cuda->unused_pools;
    cuda->unused_pools = (mv_gpu_buffer){0};
    return mv_gpu_pools_upload(pools, &cuda->gpu, cuda->active->plan, error);
}

/* Makes a plan the one that is drawn. A plan that was active before keeps its layout, and uploads
 * only what has since been evicted or could not be cached. */
static bool activate(cuda_backend *cuda, cuda_plan *loaded, mv_error *error) {
    const mv_texture_layout *layout = &loaded->layout;
    deactivate(cuda);
    cuda->active = loaded;
    cuda->gpu.budget = loaded->budget;
    if ((!layout->plan && !lay_out(cuda, error)) || !load_kernel(cuda, error))
        return false;
    make_room(cuda);
    cuda->launcher.has_passes = layout->flags & MV_OTHER_PASS;
    memset(loaded->passes.is_wanted, !cuda->launcher.has_passes, layout->count);
    return upload_pools(cuda, error) &&
           mv_arrays_require(&cuda->arrays, loaded->passes.is_wanted, error) &&
           load_aux_layers(cuda, error);
}

/* Retries after a failure: with all grids resident if no pass fitted, or with a smaller budget if
 * device memory ran out. True once the plan is active again. */
static bool recover(cuda_backend *cuda, cuda_plan *loaded, mv_error *error) {
    mv_gpu *gpu = &cuda->gpu;
    if (loaded->passes.is_stuck && !loaded->forbids_passes && gpu->budget >= LEAST_BUDGET) {
        loaded->forbids_passes = true;
        forget_layout(cuda, loaded);
        if (activate(cuda, loaded, error))
            return true;
    }
    while (gpu->ran_out && loaded->shrinks++ < MAX_SHRINKS) {
        gpu->ran_out = false;
        size_t asked = gpu->budget < loaded->layout.bytes ? gpu->budget : loaded->layout.bytes;
        loaded->budget = (gpu->used > asked / 2 ? gpu->used : asked / 2) / 4 * 3;
        forget_layout(cuda, loaded);
        free_unused_memory(cuda);
        mv_modules_release(&cuda->modules, gpu);
        if (activate(cuda, loaded, error))
            return true;
    }
    /* Nothing helped. A later call starts again with the whole budget. */
    gpu->ran_out = false;
    loaded->shrinks = 0;
    loaded->budget = cuda->whole_budget;
    forget_layout(cuda, loaded);
    mv_gpu_free(gpu, &loaded->pools.memory);
    return false;
}

/* The budget is 15/16 of the free device memory, or the limit in the options if that is less. */
static bool find_budget(cuda_backend *cuda, mv_error *error) {
    size_t free_bytes, total_bytes, most = cuda->options.max_device_bytes;
    if (!MV_CALL(&cuda->gpu.driver, error, cuMemGetInfo, &free_bytes, &total_bytes))
        return false;
    free_bytes -= free_bytes / 16;
    cuda->whole_budget = most && most < free_bytes ? most : free_bytes;
    return true;
}

static mv_backend_plan *load(mv_backend *backend, const mv_plan *plan, mv_error *error) {
    cuda_backend *cuda = (cuda_backend *)backend;
    mv_gpu *gpu = &cuda->gpu;
    if (!MV_CALL(&gpu->driver, error, cuCtxSetCurrent, gpu->context) ||
        (!cuda->whole_budget && !find_budget(cuda, error)))
        return NULL;
    cuda_plan *loaded = mv_alloc(1, sizeof *loaded, error);
    if (!loaded)
        return NULL;
    *loaded = (cuda_plan){plan, cuda->whole_budget, .next = cuda->plans};
    cuda->plans = loaded;
    deactivate(cuda);
    cuda->texture_cache.plans++;
    if (activate(cuda, loaded, error) || recover(cuda, loaded, error))
        return loaded;
    unload(backend, loaded);
    return NULL;
}

static uint8_t *render(mv_backend *backend, mv_backend_plan *handle, const mv_viewport *viewport,
                       mv_render_target target, mv_error *error) {
    cuda_backend *cuda = (cuda_backend *)backend;
    cuda_plan *loaded = handle;
    /* The thread may have drawn on another GPU since. */
    if (!MV_CALL(&cuda->gpu.driver, error, cuCtxSetCurrent, cuda->gpu.context) ||
        (cuda->active != loaded && !activate(cuda, loaded, error) && !recover(cuda, loaded, error)))
        return NULL;
    mv_framebuffer *framebuffer = &cuda->launcher.framebuffers[target.framebuffer];
    cuda->launcher.target = framebuffer;
    while (!mv_passes_draw(&loaded->passes, &cuda->arrays, &cuda->launcher, viewport, target.strip,
                           error)) {
        framebuffer->cleared = (mv_kernel_params){0};
        if (!recover(cuda, loaded, error))
            return NULL;
    }
    backend->report.binding = loaded->layout.uses_references ? "refs" : "objects";
    backend->report.peak_device_bytes = cuda->gpu.peak;
    backend->report.passes = mv_larger(backend->report.passes, loaded->passes.count);
    if (target.is_painted_over)
        framebuffer->dirty_rect = target.strip;
    return framebuffer->pixels.address;
}

const mv_backend_kind mv_cuda_backend = {"cuda", create, load, render, unload, destroy};
