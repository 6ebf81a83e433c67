/* The interface of a back end, which draws a viewport's pixels on the CPU or on a GPU. */
#ifndef MV_VIEW_BACKEND_H
#define MV_VIEW_BACKEND_H

#include "view/viewport.h"

/* Whether the CUDA kernel reads volumes through texture references or texture objects. */
typedef enum { MV_BIND_AUTO, MV_BIND_REFERENCES, MV_BIND_OBJECTS } mv_binding;

typedef struct {
    mv_context context;
    const char *isa; /* the CPU's instruction set; NULL for the best available */
    int device;      /* the index of the GPU */
    mv_binding binding;
    size_t max_device_bytes; /* the budget of GPU memory; 0 for all that is free */
    const char *cache;       /* the folder that caches compiled kernels; NULL for none */
} mv_backend_options;

/* Why a back end was chosen. */
typedef struct {
    const char *text;      /* static */
    double cpu_ms, gpu_ms; /* the estimates for the work that was left; NaN if none were made */
} mv_backend_reason;

/* A back end's statistics. The strings are static, or NULL. */
typedef struct {
    const char *isa, *binding;
    double compile_ms;
    size_t peak_device_bytes;
    size_t passes;            /* launches over parts of a scene that did not fit the GPU whole */
    mv_backend_reason reason; /* filled in by the device */
} mv_backend_report;

/* Each back end's own struct has this as its first member. */
typedef struct mv_backend {
    const struct mv_backend_kind *kind;
    mv_backend_report report;
} mv_backend;

/* A back end's handle for a plan that it has loaded. */
typedef void mv_backend_plan;

/* A back end has this many framebuffers, and allocates each when it is first used. So a picture can
 * be encoded from one while the next is drawn into another. */
enum { MV_MAX_FRAMEBUFFERS = 34 };

/* What to draw, and where to. */
typedef struct {
    mv_rect strip; /* its rows have the panel's full width, whichever columns are drawn */
    int framebuffer;
    bool is_painted_over; /* the caller will change the pixels */
} mv_render_target;

typedef struct mv_backend_kind {
    const char *name;
    /* Needs no scene, and may run on a different thread from the other functions. NULL on
     * failure. */
    mv_backend *(*create)(const mv_backend_options *options, mv_error *error);
    /* Several plans may be loaded at once, all from the same context. NULL on failure. */
    mv_backend_plan *(*load)(mv_backend *backend, const mv_plan *plan, mv_error *error);
    /* Draws the target's strip, and returns its rows laid out as in a PNG. They are valid until the
     * framebuffer is used again or the back end is destroyed. NULL on failure. In a fine picture a
     * pixel depends on its neighbours, so the strip's outermost pixels are right only at the
     * picture's edge. */
    uint8_t *(*render)(mv_backend *backend, mv_backend_plan *loaded, const mv_viewport *viewport,
                       mv_render_target target, mv_error *error);
    /* Neither of these reads an mv_plan, which may already be released. `destroy` unloads all plans
     * that are still loaded. */
    void (*unload)(mv_backend *backend, mv_backend_plan *loaded);
    void (*destroy)(mv_backend *backend);
} mv_backend_kind;

#endif
