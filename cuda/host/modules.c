#include "host/modules.h"

#include <stdlib.h>
#include <string.h>

#include "host/generate.h"
#include "host/kernel_cache.h"

static void unload(const mv_gpu *gpu, mv_module *module) {
    if (module->module)
        gpu->driver.cuModuleUnload(module->module);
    free(module->source);
    *module = (mv_module){0};
}

/* With lazy loading, the driver allocates the module's memory only when the function is asked for,
 * so either call may run out of memory. */
static bool load(mv_module *module, mv_gpu *gpu, const mv_kernel_spec *spec,
                 const mv_backend_options *options, double *compile_ms, mv_error *error) {
    mv_kernel_image code = {0};
    bool ok = mv_compile_cached(spec, options, &code, compile_ms, error) &&
              MV_ALLOCATING_CALL(gpu, error, cuModuleLoadData, &module->module, code.bytes) &&
              MV_ALLOCATING_CALL(gpu, error, cuModuleGetFunction, &module->kernel, module->module,
                                 "mv_draw");
    free(code.bytes);
    return ok;
}

const mv_module *mv_modules_get(mv_modules *modules, mv_gpu *gpu, const mv_texture_layout *layout,
                                const mv_backend_options *options, double *compile_ms,
                                mv_error *error) {
    mv_kernel_spec spec;
    if (!mv_generate(layout, 10 * gpu->info.major + gpu->info.minor, &spec, error))
        return NULL;
    spec.driver_version = gpu->info.driver_version;
    mv_module *kept = modules->kept, wanted = {.source = spec.source};
    size_t place = 0;
    while (place < MV_MODULES_KEPT - 1 && kept[place].source &&
           strcmp(kept[place].source, spec.source) != 0)
        place++;
    if (kept[place].source && strcmp(kept[place].source, spec.source) == 0) {
        free(spec.source);
        wanted = kept[place];
    } else if (load(&wanted, gpu, &spec, options, compile_ms, error) &&
               (layout->plan->layer_count > MV_MAX_CONSTANT_LAYERS ||
                MV_ALLOCATING_CALL(gpu, error, cuModuleGetGlobal, &wanted.constant_layers, NULL,
                                   wanted.module, "mv_constant_layers"))) {
        unload(gpu, &kept[place]);
    } else {
        unload(gpu, &wanted);
        return NULL;
    }
    memmove(kept + 1, kept, place * sizeof *kept);
    *kept = wanted;
    return kept;
}

void mv_modules_release(mv_modules *modules, const mv_gpu *gpu) {
    for (size_t i = 0; i < MV_MODULES_KEPT; i++)
        unload(gpu, &modules->kept[i]);
}
