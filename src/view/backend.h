/* What turns a shot into pixels: the CPU, or a GPU. */
#ifndef MV_VIEW_BACKEND_H
#define MV_VIEW_BACKEND_H

#include "view/viewport.h"

typedef enum { MV_BIND_AUTO, MV_BIND_REFERENCES, MV_BIND_OBJECTS } mv_binding;

typedef struct {
    mv_context context;
    const char *isa; /* NULL: the best */
    int device;
    mv_binding binding;
    size_t max_device_bytes; /* 0: what is free */
    const char *cache;       /* the folder for compiled kernels; NULL: none */

} mv_backend_options;

/* What a back end has to say for the statistics. Strings are static, or NULL. */
typedef struct {
    const char *isa, *binding;
    double compile_ms;
    size_t peak_device_bytes;
    size_t passes; /* over a part of the scene, because the whole did not fit the device */
} mv_backend_report;

/* A back end's own state starts with this. */
typedef struct mv_backend {
    const struct mv_backend_kind *kind;
    mv_backend_report report;
} mv_backend;

/* A back end's handle for a plan that it has loaded. */
typedef void mv_backend_plan;

typedef struct mv_backend_kind {
    const char *name;
    /* Needs no scene, and may run on another thread than the rest. */
    mv_backend *(*create)(const mv_backend_options *options, mv_error *error);
    /* Several plans may be loaded at once, all from the same context. NULL on failure. */
    mv_backend_plan *(*load)(mv_backend *backend, const mv_plan *plan, mv_error *error);
    /* Draws the whole rows of `strip`, laid out as in a PNG. They are valid until the next call.
     * NULL on failure. */
    const uint8_t *(*render)(mv_backend *backend, mv_backend_plan *loaded,
                             const mv_viewport *viewport, mv_rect strip, mv_error *error);
    /* Neither of these reads a plan, which may be gone. Destroying unloads all that is still
     * loaded. */
    void (*unload)(mv_backend *backend, mv_backend_plan *loaded);
    void (*destroy)(mv_backend *backend);
} mv_backend_kind;

#endif
