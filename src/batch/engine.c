#include "batch/engine.h"

#include "cpu/backend.h"
#include "host/gpu.h"

static void *start_gpu(void *argument) {
    mv_engine *engine = argument;
    engine->backend = mv_cuda_backend.create(&engine->options, &engine->start_error);
    engine->has_gpu = engine->backend || mv_cuda_has_device();
    return NULL;
}

void mv_engine_start(mv_engine *engine, mv_backend_choice choice, const mv_backend_options *options,
                     mv_note_fn *note) {
    *engine = (mv_engine){.choice = choice, .options = *options, .note = note};
    if (choice == MV_USE_CPU)
        return;
    engine->is_starting = pthread_create(&engine->starter, NULL, start_gpu, engine) == 0;
    if (!engine->is_starting)
        start_gpu(engine);
}

static void await_start(mv_engine *engine) {
    if (engine->is_starting)
        pthread_join(engine->starter, NULL);
    engine->is_starting = false;
}

void mv_engine_stop(mv_engine *engine) {
    await_start(engine);
    if (engine->backend)
        engine->backend->kind->destroy(engine->backend);
    engine->backend = NULL;
}

static bool use_cpu(mv_engine *engine, mv_error *error) {
    mv_engine_stop(engine);
    engine->choice = MV_USE_CPU;
    engine->backend = mv_cpu_backend.create(&engine->options, error);
    return engine->backend && mv_cpu_backend.prepare(engine->backend, engine->plan, error);
}

/* After the failure in `error`. A mistake of the user's is not the GPU's to get round. */
static bool fall_back(mv_engine *engine, mv_error *error) {
    if (engine->choice != MV_USE_AUTO || error->fault == MV_BAD_INPUT)
        return false;
    if (engine->has_gpu)
        mv_remark(engine->note, "drawing on the CPU, because the GPU failed: %s", error->message);
    return use_cpu(engine, error);
}

bool mv_engine_prepare(mv_engine *engine, const mv_plan *plan, mv_error *error) {
    engine->plan = plan;
    if (engine->choice == MV_USE_CPU)
        return use_cpu(engine, error);
    await_start(engine);
    if (!engine->backend)
        *error = engine->start_error;
    else if (engine->backend->kind->prepare(engine->backend, plan, error))
        return true;
    return fall_back(engine, error);
}

const uint8_t *mv_engine_render(mv_engine *engine, const mv_shot *shot, mv_rect strip,
                                mv_error *error) {
    const uint8_t *pixels = engine->backend->kind->render(engine->backend, shot, strip, error);
    if (!pixels && fall_back(engine, error))
        pixels = engine->backend->kind->render(engine->backend, shot, strip, error);
    return pixels;
}
