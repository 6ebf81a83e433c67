/* The GPU back end. CUDA is loaded at run time, so one binary runs with and without it; a build
 * without the toolkit has absent.c behind this header. */
#ifndef MV_HOST_GPU_H
#define MV_HOST_GPU_H

#include "view/backend.h"

extern const mv_backend_kind mv_cuda_backend;

typedef struct {
    int index;
    char name[256];
    size_t bytes;
    int major, minor;   /* compute capability */
    int driver_version; /* 12040 is CUDA 12.4 */
} mv_gpu_info;

/* Calls `found` for each GPU. Fails with what is missing if the driver shows none. */
bool mv_cuda_list_devices(void (*found)(const mv_gpu_info *gpu), mv_error *error);

typedef struct {
    int version;                /* NVRTC's, numbered as a driver's */
    const char *why_not_linked; /* NULL if nvJitLink assembles the kernels, and not the driver */
} mv_compiler_info;

/* What would compile kernels for a GPU. Fails with what to install. */
bool mv_cuda_find_compiler(const mv_gpu_info *gpu, mv_compiler_info *compiler, mv_error *error);

/* Whether this machine seems to have a GPU at all, working or not. */
bool mv_cuda_has_device(void);

/* Whether an error has left CUDA unusable, on every GPU, for the rest of this process. */
bool mv_cuda_is_lost(void);

/* The kernel for a plan, as CUDA source or as PTX, for free(). Needs no GPU. */
char *mv_cuda_emit(const mv_plan *plan, const mv_backend_options *options, bool as_ptx,
                   mv_error *error);

#endif
