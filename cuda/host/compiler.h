/* Compiling the generated CUDA source to PTX with NVRTC, and on to a cubin with nvJitLink. */
#ifndef MV_HOST_COMPILER_H
#define MV_HOST_COMPILER_H

#include "base/error.h"

/* What to compile, and for which GPU and driver. */
typedef struct {
    char *source;
    int architecture;   /* 90 for compute capability 9.0; 0 for the oldest that NVRTC knows */
    int driver_version; /* 12040 is CUDA 12.4; 0 for any */
    /* how many texture references to declare: tex0, tex1, ... */
    size_t reference_count;
    bool is_exact; /* no fast maths and no fused multiply-add */
} mv_kernel_spec;

/* A cubin or PTX for cuModuleLoadData, followed by a NUL. Start from zeros, and free() the bytes
 * whether or not compiling worked. */
typedef struct {
    char *bytes;
    size_t size;
} mv_kernel_image;

bool mv_compile_to_ptx(const mv_kernel_spec *spec, mv_kernel_image *ptx, mv_error *error);

/* Gives a cubin. Where nvJitLink cannot make one that the driver would run, this gives PTX, which
 * the driver assembles itself. */
bool mv_compile(const mv_kernel_spec *spec, mv_kernel_image *code, mv_error *error);

/* The kernel cache's key, for free(): a text that holds all that the compiled code depends on.
 * Making the key does not load the compiler. */
char *mv_kernel_spec_key(const mv_kernel_spec *spec, mv_error *error);

#endif
