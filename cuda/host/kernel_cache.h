/* Compiled kernels on disk. The cache only ever saves time: a file that is damaged or cannot be
 * written costs a note, and processes may share the folder. */
#ifndef MV_HOST_KERNEL_CACHE_H
#define MV_HOST_KERNEL_CACHE_H

#include "host/compiler.h"
#include "view/backend.h"

/* The recipe's code from the options' cache, or else compiled and stored there. Only
 * compiling counts towards *compile_ms. */
bool mv_compile_cached(const mv_kernel_spec *spec, const mv_backend_options *options,
                       mv_kernel_image *code, double *compile_ms, mv_error *error);

#endif
