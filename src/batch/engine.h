/* The choice of a back end, which is kept from plan to plan. It starts on a thread of its own while
 * the files load. When the GPU fails a plan, `auto` draws that one on the CPU. */
#ifndef MV_BATCH_ENGINE_H
#define MV_BATCH_ENGINE_H

#include <pthread.h>

#include "render/backend.h"

typedef enum { MV_USE_AUTO, MV_USE_CUDA, MV_USE_CPU } mv_backend_choice;

typedef struct {
    mv_backend_choice choice;
    mv_backend_options options;
    const mv_plan *plan;
    mv_backend *backend; /* one of the two below; NULL until prepared */
    mv_backend *gpu, *cpu;
    int gpu_failures; /* plans in a row */
    bool is_hopeless; /* the back end that was asked for does not start, or is lost */

    pthread_t starter;
    bool is_starting, has_gpu;
    mv_error start_error;
} mv_engine;

/* The engine must not move until mv_engine_stop. */
void mv_engine_start(mv_engine *engine, mv_backend_choice choice,
                     const mv_backend_options *options);

/* The plan must last while it is drawn. Another may follow, also after a failure. */
bool mv_engine_prepare(mv_engine *engine, const mv_plan *plan, mv_error *error);
const uint8_t *mv_engine_render(mv_engine *engine, const mv_shot *shot, mv_rect strip,
                                mv_error *error);

/* Of the back end in use. `compile_ms` counts from the last call. */
mv_backend_report mv_engine_report(mv_engine *engine);

void mv_engine_stop(mv_engine *engine);

#endif
