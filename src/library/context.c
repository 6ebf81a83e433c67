/* Creating, cancelling and destroying a context. */
#include <stdlib.h>

#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "library/state.h"
#include "renderer/context.h"

const char *mvrender_version(void) {
    return MV_VERSION;
}

static bool check_options(const mvrender_options *given, mv_error *error) {
    if (given->threads < 0 || given->threads > MV_MAX_THREADS)
        return mv_fail(error, "threads: expected 1 to %d, or 0 for all cores, found %d",
                       MV_MAX_THREADS, given->threads);
    return given->device >= 0 ||
           mv_fail(error, "device: expected a GPU's number from 0, found %d", given->device);
}

static bool start(mvrender_context *context, const mvrender_options *given, bool maps_files,
                  mv_error *error) {
    mv_job_options *options = &context->options;
    mv_context *shared = &options->options.context;
    if (!check_options(given, error) ||
        !mv_choose_backend(given->backend ? given->backend : "auto", &options->backend, error) ||
        !mv_read_environment(&options->options, context->kernel_cache, error) ||
        !mv_context_create(shared, given->cache_bytes, error))
        return false;
    if (!maps_files)
        mv_guard_forbid_mapping(shared->shared.guard);
    if (given->root && !mv_guard_set_root(shared->shared.guard, given->root, NULL, 0, error))
        return mv_error_context(error, "root %s", given->root);
    shared->threads = given->threads ? given->threads : mv_usable_cores();
    shared->log_fn = mv_keep_remark;
    shared->log_user = &context->remarks;
    options->is_exact = given->exact;
    options->options.device = given->device;
    options->options.max_device_bytes = given->max_device_bytes;
    mv_renderer_start(&context->renderer, options->backend, &options->options, 1);
    context->has_renderer = true;
    return true;
}

mvrender_context *mv_create_library_context(const mvrender_options *options, bool maps_files,
                                            mv_error *error) {
    MV_ENTER_LIBRARY(NULL);
    mvrender_context *context = mv_alloc(1, sizeof *context, error);
    if (context && start(context, options ? options : &(mvrender_options){0}, maps_files, error))
        return context;
    mvrender_destroy(context);
    return NULL;
}

mvrender_context *mvrender_create(const mvrender_options *options, mvrender_error *reported) {
    mv_error error;
    mvrender_context *context = mv_create_library_context(options, false, &error);
    mv_report(context != NULL, &error, reported);
    return context;
}

static void release_devices(mvrender_context *context) {
    MV_ENTER_LIBRARY(&context->cuda);
    if (context->has_renderer)
        mv_renderer_stop(&context->renderer);
    for (size_t i = 0; i < context->mirror_count; i++) {
        mv_mirror_destroy(context->mirrors[i].mirror);
        free(context->mirrors[i].name);
    }
    free(context->mirrors);
    mv_mirror_destroy(context->spare_mirror);
}

void mvrender_destroy(mvrender_context *context) {
    if (!context)
        return;
    release_devices(context);
    mv_figure_destroy(context->figure);
    mv_sequence_release(context->sequence);
    cJSON_Delete(context->tree);
    free(context->path);
    mv_remarks_release(&context->remarks);
    mv_context_release(&context->options.options.context);
    free(context);
}

void mvrender_set_cancelled(mvrender_context *context, bool is_cancelled) {
    mv_thread_pool_set_cancelled(mv_context_of(context)->shared.pool, is_cancelled);
}

const char *mvrender_remark(const mvrender_context *context, size_t index) {
    return index < context->remarks.count ? context->remarks.texts[index] : NULL;
}
