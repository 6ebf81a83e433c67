/* A device is a GPU or the CPU, with the back end that draws on it. A GPU starts on a thread of its
 * own, while the files load. When it fails a plan, the choice `auto` draws that plan on the CPU. */
#ifndef MV_RENDERER_DEVICE_H
#define MV_RENDERER_DEVICE_H

#include <pthread.h>

#include "view/backend.h"

typedef enum { MV_USE_AUTO, MV_USE_CUDA, MV_USE_CPU } mv_backend_choice;

typedef struct {
    mv_backend_choice choice;
    mv_backend_options options;
    mv_backend *backend; /* the one of the next two that was used last; NULL after a failure */
    mv_backend *gpu, *cpu;
    int gpu_failures;   /* how many plans in a row have failed */
    int gpu_generation; /* how often the GPU's back end has been destroyed, with all its plans */
    bool is_hopeless;   /* the back end that was asked for does not start, or is lost */

    pthread_t starter;
    bool is_starting, has_gpu;
    mv_error start_error;
} mv_device;

/* A plan on a device, which may hold several. Start from zeros, and set `plan`. */
typedef struct {
    const mv_plan
        *plan; /* it must exist while it is loaded or drawn, but need not to be unloaded */
    enum { MV_NOT_LOADED, MV_LOADED_ON_CPU, MV_LOADED_ON_GPU } place;
    mv_backend_plan *handle;
    int gpu_generation; /* the device's, when it was loaded */
} mv_device_plan;

/* The device must not move until it is stopped. Stopping unloads all its plans. */
void mv_device_start(mv_device *device, mv_backend_choice choice,
                     const mv_backend_options *options);
void mv_device_stop(mv_device *device);

/* Loads the plan, unless it is still loaded. This may be tried again after a failure. */
bool mv_device_load(mv_device *device, mv_device_plan *loaded, mv_error *error);
void mv_device_unload(mv_device *device, mv_device_plan *loaded);

/* As a back end's `render`, for the plan that was last given to mv_device_load. */
const uint8_t *mv_device_render(mv_device *device, mv_device_plan *loaded,
                                const mv_viewport *viewport, mv_rect strip, mv_error *error);

/* The report of the back end that was used last. Its `compile_ms` counts from the last call. */
mv_backend_report mv_device_report(mv_device *device);

#endif
