/* From generated source to code for a GPU. */
#ifndef MV_HOST_COMPILER_H
#define MV_HOST_COMPILER_H

#include "base/error.h"

typedef struct {
    char *source;
    int architecture;       /* 90 for compute capability 9.0; 0 for the oldest that NVRTC knows */
    int driver_version;     /* 12040 is CUDA 12.4; 0 for any */
    size_t reference_count; /* tex0 and so on, to be declared */
    bool is_exact;
} mv_kernel_spec;

/* Bytes for cuModuleLoadData, followed by a NUL. Start from zeros, and free() whatever happens. */
typedef struct {
    char *bytes;
    size_t size;
} mv_kernel_image;

bool mv_compile_to_ptx(const mv_kernel_spec *spec, mv_kernel_image *ptx, mv_error *error);

/* A cubin; or PTX for the driver to finish, where nvJitLink cannot make one that it would run. */
bool mv_compile(const mv_kernel_spec *spec, mv_kernel_image *code, mv_error *error);

/* A text that differs whenever the code must, for free(). Needs no compiler. */
char *mv_kernel_spec_key(const mv_kernel_spec *spec, mv_error *error);

#endif
