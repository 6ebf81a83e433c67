/* What turns a shot into pixels: the CPU, or a GPU. */
#ifndef MV_RENDER_BACKEND_H
#define MV_RENDER_BACKEND_H

#include "render/shot.h"

typedef enum { MV_BIND_AUTO, MV_BIND_REFERENCES, MV_BIND_OBJECTS } mv_binding;

typedef struct {
    int threads;
    const char *isa; /* NULL: the best */
    int device;
    mv_binding binding;
    size_t max_device_bytes; /* 0: what is free */
    const char *cache;       /* the folder for compiled kernels; NULL: none */
    mv_note_fn *note;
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

typedef struct mv_backend_kind {
    const char *name;
    /* Needs no scene, and may run on another thread than the rest. */
    mv_backend *(*create)(const mv_backend_options *options, mv_error *error);
    /* The plan must last while it is drawn. Another may follow, from the same shelf of volumes. */
    bool (*prepare)(mv_backend *backend, const mv_plan *plan, mv_error *error);
    /* The whole rows of `strip`, as PNG has them; valid until the next call. NULL on failure. */
    const uint8_t *(*render)(mv_backend *backend, const mv_shot *shot, mv_rect strip,
                             mv_error *error);
    void (*destroy)(mv_backend *backend);
} mv_backend_kind;

#endif
