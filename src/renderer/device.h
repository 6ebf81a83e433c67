/* A device is a GPU or the CPU, with the back end that draws on it. A GPU starts on a thread of its
 * own, while the files load. */
#ifndef MV_RENDERER_DEVICE_H
#define MV_RENDERER_DEVICE_H

#include <pthread.h>

#include "view/backend.h"

typedef enum {
    MV_USE_AUTO, /* the CPU, until mv_device_weigh finds work that is worth starting the GPU for */
    MV_USE_CUDA,
    MV_USE_CPU,
    MV_PREFER_CUDA, /* the GPU, but a plan that fails there is drawn on the CPU */
} mv_backend_choice;

/* Reads "auto", "cuda" or "cpu". */
bool mv_choose_backend(const char *name, mv_backend_choice *choice, mv_error *error);
const char *mv_backend_choice_name(mv_backend_choice choice); /* of one that it has read */

/* The pictures that are still to be drawn. */
typedef struct {
    size_t pictures;
    double core_ms;     /* of each, as mv_estimate_core_ms has it */
    size_t voxel_bytes; /* that a GPU would have to be sent first */
} mv_workload;

typedef struct {
    mv_backend_choice choice; /* MV_PREFER_CUDA turns into MV_USE_CPU if the GPU is given up */
    mv_backend_reason reason;
    mv_backend_options options;
    mv_backend *backend;   /* `gpu` or `cpu`, whichever was used last; NULL after a failure */
    mv_backend *gpu, *cpu; /* NULL until created */
    int gpu_failures;      /* how many plans in a row have failed on the GPU */
    int gpu_generation;    /* how often the GPU's back end has been destroyed, with all its plans */
    bool is_unusable;      /* the back end that was asked for cannot start, or its GPU is lost */

    pthread_t starter;    /* the thread that creates the GPU's back end */
    bool is_starting;     /* `starter` has yet to be joined */
    bool has_gpu;         /* a GPU is present, even if its back end failed to start */
    mv_error start_error; /* why the GPU's back end failed to start */

    pthread_mutex_t lock; /* guards `lent` */
    pthread_cond_t is_returned;
    uint64_t lent; /* a bit for each framebuffer that is lent */
} mv_device;

/* A plan on a device, which may hold several. Start from zeros, and set `plan`. */
typedef struct {
    const mv_plan *plan; /* needed to load and to draw; it may be released before unloading */
    bool stays_on_cpu;   /* it is flat, so no rays are cast */
    enum { MV_NOT_LOADED, MV_LOADED_ON_CPU, MV_LOADED_ON_GPU } place;
    mv_backend_plan *handle;
    int gpu_generation; /* the device's at loading; if they differ, a GPU handle is stale */
} mv_device_plan;

/* The device must not move until it is stopped. Stopping unloads all its plans. */
void mv_device_start(mv_device *device, mv_backend_choice choice,
                     const mv_backend_options *options);
void mv_device_stop(mv_device *device);

/* Turns MV_USE_AUTO into MV_PREFER_CUDA if a GPU is estimated to finish the workload first. */
void mv_device_weigh(mv_device *device, mv_workload workload);

/* Does so in any case, as for data that lies on a GPU already. `reason` must be static. */
void mv_device_prefer_gpu(mv_device *device, const char *reason);

/* Loads the plan, unless it is still loaded. This may be tried again after a failure. */
bool mv_device_load(mv_device *device, mv_device_plan *loaded, mv_error *error);
void mv_device_unload(mv_device *device, mv_device_plan *loaded);

/* Calls the back end's `render`, falling back to the CPU as loading does. `loaded` must be the plan
 * that was last given to mv_device_load. */
uint8_t *mv_device_render(mv_device *device, mv_device_plan *loaded, const mv_viewport *viewport,
                          mv_render_target target, mv_error *error);

/* Keeps a framebuffer's pixels valid until it is returned, which any thread may do. Until then, a
 * failure of the GPU makes the drawing thread wait, so lend it only after it is drawn. */
void mv_device_lend_framebuffer(mv_device *device, int framebuffer);
void mv_device_return_framebuffer(mv_device *device, int framebuffer);

/* Waits until one of the first `count` framebuffers is not lent, and returns the lowest. */
int mv_device_await_framebuffer(mv_device *device, int count);

/* The statistics of the back end that was used last. `compile_ms` and `passes` count only from the
 * previous report. Do not call this after a failure, when there may be no such back end. */
mv_backend_report mv_device_report(mv_device *device);

#endif
