#include "batch/engine.h"

#include "cpu/backend.h"
#include "host/gpu.h"

/* After so many plans in a row, the fault is the GPU's rather than a scene's. */
enum { MOST_GPU_FAILURES = 3 };

static void *start_gpu(void *argument) {
    mv_engine *engine = argument;
    engine->gpu = mv_cuda_backend.create(&engine->options, &engine->start_error);
    engine->has_gpu = engine->gpu || mv_cuda_has_device();
    return NULL;
}

void mv_engine_start(mv_engine *engine, mv_backend_choice choice,
                     const mv_backend_options *options) {
    *engine = (mv_engine){.choice = choice, .options = *options};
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

static void destroy(mv_backend **backend) {
    if (*backend)
        (*backend)->kind->destroy(*backend);
    *backend = NULL;
}

void mv_engine_stop(mv_engine *engine) {
    await_start(engine);
    destroy(&engine->gpu);
    destroy(&engine->cpu);
    engine->backend = NULL;
}

static bool use_cpu(mv_engine *engine, mv_error *error) {
    if (!engine->cpu)
        engine->cpu = mv_cpu_backend.create(&engine->options, error);
    engine->backend = engine->cpu;
    return engine->cpu && mv_cpu_backend.prepare(engine->cpu, engine->plan, error);
}

/* After the GPU's failure in `error`. A mistake of the user's is not the CPU's to get round. */
static bool fall_back(mv_engine *engine, mv_error *error) {
    bool has_started = engine->gpu != NULL;
    engine->backend = NULL;
    if (error->fault == MV_BAD_INPUT) {
        engine->is_hopeless = !has_started;
        return false;
    }
    /* Some errors stick to a context, so the next plan gets a new one. */
    destroy(&engine->gpu);
    engine->gpu_failures++;
    bool is_lost = mv_cuda_is_lost();
    if (engine->choice == MV_USE_CUDA) {
        engine->is_hopeless = !has_started || is_lost;
        return false;
    }
    if (engine->has_gpu)
        mv_remark(engine->options.note, "drawing %son the CPU, because the GPU failed: %s",
                  is_lost ? "the rest " : "", error->message);
    if (engine->gpu_failures == MOST_GPU_FAILURES)
        mv_remark(engine->options.note,
                  "the GPU failed %d jobs in a row, so the CPU draws the rest", MOST_GPU_FAILURES);
    if (!has_started || is_lost || engine->gpu_failures == MOST_GPU_FAILURES)
        engine->choice = MV_USE_CPU;
    return use_cpu(engine, error);
}

bool mv_engine_prepare(mv_engine *engine, const mv_plan *plan, mv_error *error) {
    engine->plan = plan;
    if (engine->choice == MV_USE_CPU)
        return use_cpu(engine, error);
    await_start(engine);
    if (engine->gpu && engine->backend == engine->gpu)
        engine->gpu_failures = 0;
    else if (!engine->gpu && engine->gpu_failures && !engine->is_hopeless)
        start_gpu(engine);
    engine->backend = engine->gpu;
    if (!engine->gpu)
        *error = engine->start_error;
    else if (mv_cuda_backend.prepare(engine->gpu, plan, error))
        return true;
    return fall_back(engine, error);
}

const uint8_t *mv_engine_render(mv_engine *engine, const mv_shot *shot, mv_rect strip,
                                mv_error *error) {
    const uint8_t *pixels = engine->backend->kind->render(engine->backend, shot, strip, error);
    if (!pixels && engine->backend == engine->gpu && fall_back(engine, error))
        pixels = engine->backend->kind->render(engine->backend, shot, strip, error);
    return pixels;
}

mv_backend_report mv_engine_report(mv_engine *engine) {
    mv_backend_report report = engine->backend->report;
    engine->backend->report.compile_ms = 0;
    return report;
}
