/* From generated source to code for a GPU, with NVRTC and nvJitLink, loaded at run time. */
#ifndef MV_HOST_COMPILER_H
#define MV_HOST_COMPILER_H

#include "base/error.h"

typedef struct {
    char *source;
    int architecture;       /* 90 for compute capability 9.0; 0 for the oldest that NVRTC knows */
    size_t reference_count; /* tex0 and so on, to be declared */
    bool is_exact;
} mv_recipe;

/* Bytes for cuModuleLoadData, followed by a NUL. Start from zeros, and free() whatever happens. */
typedef struct {
    char *bytes;
    size_t size;
} mv_code;

bool mv_compiler_is_present(mv_error *error);

bool mv_compile_to_ptx(const mv_recipe *recipe, mv_code *ptx, mv_error *error);

/* A cubin; or PTX for the driver to finish, if the GPU is newer than the toolkit. */
bool mv_compile(const mv_recipe *recipe, mv_code *code, mv_error *error);

/* A text that differs whenever the code would, for free(). Needs no compiler. */
char *mv_recipe_key(const mv_recipe *recipe, mv_error *error);

#endif
