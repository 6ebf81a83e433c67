/* The disk cache of compiled kernels. It only saves time: a file that is damaged or cannot be
 * written causes a warning, never an error. Several processes may share the folder. */
#ifndef MV_HOST_KERNEL_CACHE_H
#define MV_HOST_KERNEL_CACHE_H

#include "host/compiler.h"
#include "view/backend.h"

/* Reads the spec's code from the cache folder in `options`, or else compiles the code and stores it
 * there. Only the time spent compiling is added to *compile_ms. */
bool mv_compile_cached(const mv_kernel_spec *spec, const mv_backend_options *options,
                       mv_kernel_image *code, double *compile_ms, mv_error *error);

#endif
