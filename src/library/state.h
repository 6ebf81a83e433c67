/* What lies behind an mvrender_context, and what all the library's entry points share. */
#ifndef MV_LIBRARY_STATE_H
#define MV_LIBRARY_STATE_H

#include <fenv.h>

#include "batch/sequence.h"
#include "host/interop.h"
#include "library/mvrender.h"
#include "renderer/environment.h"

/* How much has changed since the figure was made, from least to most. */
typedef enum { MV_CHANGED_NOTHING, MV_CHANGED_VIEW, MV_CHANGED_SCENE } mv_change;

typedef struct {
    char *name;
    mv_mirror *mirror;
} mv_named_mirror;

struct mvrender_context {
    mv_job_options options; /* whose context logs to `remarks` */
    char kernel_cache[MV_CACHE_PATH_BYTES];
    mv_remarks remarks;
    mv_renderer renderer;
    bool has_renderer;
    size_t pictures; /* how many have been drawn */

    cJSON *tree; /* the scene with all changes so far; or NULL */
    char *path;  /* its file, or "" */
    bool is_quick_look;
    mv_change change;

    /* These stay until their successors are loaded, so that the cache keeps what both use. */
    mv_sequence *sequence;
    mv_figure *figure;
    int frame; /* the figure's, counted from 0 */

    mv_cuda_caller cuda;
    mv_named_mirror *mirrors; /* of the arrays that lie on a GPU */
    size_t mirror_count, mirror_capacity;
    mv_mirror *spare_mirror; /* for the next such array, since page-locking memory is slow */
};

static inline const mv_context *mv_context_of(const mvrender_context *context) {
    return &context->options.options.context;
}

/* As mvrender_create. A process that handles SIGBUS (cli/signals.h) may let it map files. */
mvrender_context *mv_create_library_context(const mvrender_options *options, bool maps_files,
                                            mv_error *error);

/* Takes over the tree, which is NULL if it could not be made. `path` is its file, or "". */
bool mv_replace_scene(mvrender_context *context, cJSON *tree, const char *path, bool is_quick_look,
                      mv_error *error);

/* The caller's state that the library sets aside while it works. */
typedef struct {
    locale_t locale;
    fenv_t floats;
    mv_cuda_caller *cuda;
    void *cuda_context;
} mv_caller_state;

/* Gives this thread the C locale and the default floating-point environment, until the end of the
 * enclosing block. With an mv_cuda_caller, and not NULL, its CUDA context is then restored too. */
#define MV_ENTER_LIBRARY(cuda)                                                                     \
    mv_caller_state caller_state __attribute__((cleanup(mv_leave_library), unused)) =              \
        mv_enter_library(cuda)
mv_caller_state mv_enter_library(mv_cuda_caller *cuda);
void mv_leave_library(const mv_caller_state *state);

/* Returns `ok`. If that is false, it first copies the error for the caller. */
bool mv_report(bool ok, const mv_error *error, mvrender_error *reported);

#endif
