/* Compiled kernels on disk. The cache only ever saves time: a file that is missing, damaged or
 * cannot be written is a miss, and processes may share the folder. */
#ifndef MV_HOST_CACHE_H
#define MV_HOST_CACHE_H

#include "host/compiler.h"

/* The recipe's code from `folder` (NULL: no cache), or else compiled and stored there. Only
 * compiling counts towards *compile_ms. */
bool mv_compile_cached(const mv_recipe *recipe, const char *folder, mv_code *code,
                       double *compile_ms, mv_error *error);

#endif
