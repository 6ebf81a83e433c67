/* The GPU back end. CUDA is loaded at run time, so one binary runs with and without it. In a build
 * without the CUDA Toolkit, absent.c implements this header. */
#ifndef MV_HOST_GPU_H
#define MV_HOST_GPU_H

#include "view/backend.h"

extern const mv_backend_kind mv_cuda_backend;

typedef struct {
    int index;
    char name[256];
    size_t bytes;     /* total device memory */
    int major, minor; /* compute capability */
    int multiprocessors;
    int driver_version; /* 12040 is CUDA 12.4 */
} mv_gpu_info;

/* Calls `found` for each GPU. If there is no driver or no GPU, the error says what is missing. */
bool mv_cuda_list_devices(void (*found)(const mv_gpu_info *gpu), mv_error *error);

typedef struct {
    int version; /* NVRTC's; 12040 is CUDA 12.4 */
    /* Why the driver has to assemble the PTX itself; NULL if nvJitLink does that. */
    const char *why_not_linked;
} mv_compiler_info;

/* Finds the compiler that would be used for a GPU. If there is none, the error says what to
 * install. */
bool mv_cuda_find_compiler(const mv_gpu_info *gpu, mv_compiler_info *compiler, mv_error *error);

/* Whether this machine seems to have a GPU at all, working or not. */
bool mv_cuda_has_device(void);

/* Whether an error has left CUDA unusable, on every GPU, for the rest of this process. */
bool mv_cuda_is_lost(void);

/* The kernel for a plan, as CUDA source or as PTX, for free(). Needs no GPU. */
char *mv_cuda_emit(const mv_plan *plan, const mv_backend_options *options, bool as_ptx,
                   mv_error *error);

#endif
