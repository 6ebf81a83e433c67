/* The GPU back end of a build without the CUDA Toolkit. */
#include <unistd.h>

#include "host/gpu.h"
#include "host/interop.h"

static bool fail(mv_error *error) {
    return mv_fail_machine(error, "this mvrender was built without the CUDA Toolkit; install "
                                  "version 12 or later, and build again in a fresh folder");
}

static mv_backend *create(const mv_backend_options *options, mv_error *error) {
    (void)options;
    fail(error);
    return NULL;
}

const mv_backend_kind mv_cuda_backend = {.name = "cuda", .create = create};

bool mv_cuda_list_devices(void (*found)(const mv_gpu_info *gpu), mv_error *error) {
    (void)found;
    return fail(error);
}

bool mv_cuda_find_compiler(const mv_gpu_info *gpu, mv_compiler_info *compiler, mv_error *error) {
    (void)gpu;
    (void)compiler;
    return fail(error);
}

bool mv_cuda_has_device(void) {
    return access("/dev/nvidiactl", F_OK) == 0;
}

bool mv_cuda_is_lost(void) {
    return false;
}

char *mv_cuda_emit(const mv_plan *plan, const mv_backend_options *options, bool as_ptx,
                   mv_error *error) {
    (void)plan;
    (void)options;
    (void)as_ptx;
    fail(error);
    return NULL;
}

void *mv_cuda_current_context(mv_cuda_caller *caller) {
    (void)caller;
    return NULL;
}

void mv_cuda_restore_context(mv_cuda_caller *caller, void *context) {
    (void)caller, (void)context;
}

bool mv_mirror_fill(mv_mirror **mirror, mv_named_array *array, void *stream, mv_error *error) {
    (void)mirror, (void)array, (void)stream;
    return fail(error);
}

void mv_mirror_destroy(mv_mirror *mirror) {
    (void)mirror;
}
