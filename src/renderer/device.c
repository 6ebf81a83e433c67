#include "renderer/device.h"

#include "base/text.h"
#include "cpu/backend.h"
#include "host/gpu.h"

/* After this many plans fail in a row, the fault is taken to be the GPU's rather than a scene's. */
enum { MAX_GPU_FAILURES = 3 };

/* What a GPU takes, as measured on an H100: to start and end CUDA; for any picture; and to be sent
 * voxels. It then draws as fast as GPU_CORES cores. */
#define GPU_START_MS 250.0
#define GPU_PICTURE_MS 0.2
#define GPU_BYTES_PER_MS 5e6
#define GPU_CORES 1200.0

static const char *const backend_names[] = {"auto", "cuda", "cpu"};

const char *mv_backend_choice_name(mv_backend_choice choice) {
    return backend_names[choice];
}

bool mv_choose_backend(const char *name, mv_backend_choice *choice, mv_error *error) {
    int row = 0;
    bool ok = mv_names_choose(MV_NAMES(backend_names), "back end", name, &row, error);
    *choice = (mv_backend_choice)row;
    return ok;
}

static void *start_gpu(void *argument) {
    mv_device *device = argument;
    device->gpu = mv_cuda_backend.create(&device->options, &device->start_error);
    device->has_gpu = device->gpu || mv_cuda_has_device();
    return NULL;
}

static void start_in_background(mv_device *device) {
    device->is_starting = pthread_create(&device->starter, NULL, start_gpu, device) == 0;
    if (!device->is_starting)
        start_gpu(device);
}

void mv_device_start(mv_device *device, mv_backend_choice choice,
                     const mv_backend_options *options) {
    *device = (mv_device){choice,
                          {"it was asked for", NAN, NAN},
                          .options = *options,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .is_returned = PTHREAD_COND_INITIALIZER};
    if (choice == MV_USE_CUDA || choice == MV_PREFER_CUDA)
        start_in_background(device);
}

void mv_device_prefer_gpu(mv_device *device, const char *reason) {
    if (device->choice != MV_USE_AUTO)
        return;
    device->choice = MV_PREFER_CUDA;
    device->reason.text = reason;
    start_in_background(device);
}

void mv_device_weigh(mv_device *device, mv_workload workload) {
    double pictures = (double)workload.pictures;
    device->reason = (mv_backend_reason){
        "it is estimated to finish first",
        .cpu_ms = pictures * workload.core_ms / device->options.context.threads,
        .gpu_ms = GPU_START_MS + (double)workload.voxel_bytes / GPU_BYTES_PER_MS +
                  pictures * (GPU_PICTURE_MS + workload.core_ms / GPU_CORES)};
    if (device->reason.gpu_ms < device->reason.cpu_ms)
        mv_device_prefer_gpu(device, device->reason.text);
}

static void await_start(mv_device *device) {
    if (device->is_starting)
        pthread_join(device->starter, NULL);
    device->is_starting = false;
}

void mv_device_lend_framebuffer(mv_device *device, int framebuffer) {
    pthread_mutex_lock(&device->lock);
    device->lent |= 1ULL << framebuffer;
    pthread_mutex_unlock(&device->lock);
}

void mv_device_return_framebuffer(mv_device *device, int framebuffer) {
    pthread_mutex_lock(&device->lock);
    device->lent &= ~(1ULL << framebuffer);
    pthread_cond_signal(&device->is_returned);
    pthread_mutex_unlock(&device->lock);
}

int mv_device_await_framebuffer(mv_device *device, int count) {
    pthread_mutex_lock(&device->lock);
    int lowest;
    while ((lowest = __builtin_ctzll(~device->lent)) >= count)
        pthread_cond_wait(&device->is_returned, &device->lock);
    pthread_mutex_unlock(&device->lock);
    return lowest;
}

/* Waits for the framebuffers that are lent, since they go with the back end. */
static void destroy(mv_device *device, mv_backend **backend) {
    pthread_mutex_lock(&device->lock);
    while (device->lent)
        pthread_cond_wait(&device->is_returned, &device->lock);
    pthread_mutex_unlock(&device->lock);
    if (*backend)
        (*backend)->kind->destroy(*backend);
    *backend = NULL;
}

void mv_device_stop(mv_device *device) {
    await_start(device);
    destroy(device, &device->gpu);
    destroy(device, &device->cpu);
    device->backend = NULL;
}

static bool use_cpu(mv_device *device, mv_device_plan *loaded, mv_error *error) {
    if (!device->cpu)
        device->cpu = mv_cpu_backend.create(&device->options, error);
    device->backend = device->cpu;
    loaded->handle = device->cpu ? mv_cpu_backend.load(device->cpu, loaded->plan, error) : NULL;
    loaded->place = loaded->handle ? MV_LOADED_ON_CPU : MV_NOT_LOADED;
    return loaded->handle != NULL;
}

/* Handles the GPU failure in `error`, and returns whether the plan is now loaded on the CPU
 * instead. An error in the user's input is reported, not retried on the CPU. */
static bool fall_back(mv_device *device, mv_device_plan *loaded, mv_error *error) {
    bool has_started = device->gpu != NULL;
    device->backend = NULL;
    if (error->fault == MV_BAD_INPUT) {
        device->is_unusable = !has_started;
        return false;
    }
    /* Some errors leave a CUDA context unusable, so the next plan gets a new one. */
    destroy(device, &device->gpu);
    device->gpu_generation++;
    device->gpu_failures++;
    bool is_lost = mv_cuda_is_lost();
    if (device->choice == MV_USE_CUDA) {
        device->is_unusable = !has_started || is_lost;
        return false;
    }
    if (device->has_gpu)
        mv_warn(&device->options.context, "drawing %son the CPU, because the GPU failed: %s",
                is_lost ? "the rest " : "", error->message);
    if (device->gpu_failures == MAX_GPU_FAILURES)
        mv_warn(&device->options.context,
                "the GPU failed %d jobs in a row, so the CPU draws the rest", MAX_GPU_FAILURES);
    if (!has_started || is_lost || device->gpu_failures == MAX_GPU_FAILURES)
        device->choice = MV_USE_CPU;
    return use_cpu(device, loaded, error);
}

/* The back end that holds the plan, or NULL. */
static mv_backend *holder_of(const mv_device *device, const mv_device_plan *loaded) {
    if (loaded->place == MV_LOADED_ON_GPU && loaded->gpu_generation == device->gpu_generation)
        return device->gpu;
    return loaded->place == MV_LOADED_ON_CPU ? device->cpu : NULL;
}

bool mv_device_load(mv_device *device, mv_device_plan *loaded, mv_error *error) {
    if (holder_of(device, loaded)) {
        device->backend = holder_of(device, loaded);
        return true;
    }
    if (loaded->stays_on_cpu || device->choice == MV_USE_CPU || device->choice == MV_USE_AUTO)
        return use_cpu(device, loaded, error);
    await_start(device);
    if (device->gpu && device->backend == device->gpu)
        device->gpu_failures = 0;
    else if (!device->gpu && device->gpu_failures && !device->is_unusable)
        start_gpu(device);
    device->backend = device->gpu;
    if (!device->gpu)
        *error = device->start_error;
    loaded->handle = device->gpu ? mv_cuda_backend.load(device->gpu, loaded->plan, error) : NULL;
    loaded->place = loaded->handle ? MV_LOADED_ON_GPU : MV_NOT_LOADED;
    loaded->gpu_generation = device->gpu_generation;
    return loaded->handle || fall_back(device, loaded, error);
}

void mv_device_unload(mv_device *device, mv_device_plan *loaded) {
    mv_backend *holder = holder_of(device, loaded);
    if (holder)
        holder->kind->unload(holder, loaded->handle);
    loaded->place = MV_NOT_LOADED;
}

uint8_t *mv_device_render(mv_device *device, mv_device_plan *loaded, const mv_viewport *viewport,
                          mv_render_target target, mv_error *error) {
    uint8_t *pixels =
        device->backend->kind->render(device->backend, loaded->handle, viewport, target, error);
    if (!pixels && device->backend == device->gpu && fall_back(device, loaded, error))
        pixels =
            device->backend->kind->render(device->backend, loaded->handle, viewport, target, error);
    return pixels;
}

mv_backend_report mv_device_report(mv_device *device) {
    mv_backend_report report = device->backend->report;
    device->backend->report.compile_ms = 0;
    device->backend->report.passes = 0;
    report.reason = device->reason;
    if (device->backend == device->cpu && device->choice != MV_USE_CPU &&
        isnan(report.reason.cpu_ms))
        report.reason.text = "slices are always drawn on the CPU";
    if (device->backend == device->cpu && device->gpu_failures)
        report.reason.text = device->has_gpu ? "the GPU failed" : "there is no GPU";
    return report;
}
