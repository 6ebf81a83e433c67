#include "host/launcher.h"

#include <string.h>

#include "base/memory.h"
#include "device/launch.h"
#include "host/textures.h"

enum {
    LEAST_SCRATCH_BYTES = 32 << 20,
    MAX_SCRATCH_BYTES = 256 << 20,
    /* A region is drawn in this many bands of rows. Each band is copied to the host while later
     * ones are drawn. */
    BANDS = 4,
    SHARES_OF_SECOND_SWEEP = 4, /* see mv_launch */
};

/* A launch takes at most this many samples for each multiprocessor, even if no ray skips or ends
 * early. That is a fraction of a second. If the GPU also drives a display, the driver's watchdog
 * ends any launch after two seconds. */
#define SAMPLES_PER_MULTIPROCESSOR 1e9
/* The cost of a sample that the kernel interpolates itself, in hardware-filtered samples. */
#define UNFILTERED_COST 8
/* Anti-aliasing seldom takes more rays than this for the mean pixel of a launch. */
#define TYPICAL_EDGE_RAYS 2

bool mv_launcher_create(mv_launcher *launcher, mv_gpu *gpu, mv_error *error) {
    *launcher = (mv_launcher){.gpu = gpu};
    for (int i = 0; i < MV_STREAMS; i++)
        if (!MV_CALL(&gpu->driver, error, cuStreamCreate, &launcher->streams[i], CU_STREAM_DEFAULT))
            return false;
    return true;
}

void mv_launcher_unload(mv_launcher *launcher) {
    mv_gpu_buffer *buffers[] = {
        &launcher->lists,  &launcher->staged_lists, &launcher->scratch,       &launcher->saved,
        &launcher->pixels, &launcher->layers,       &launcher->staged_layers, &launcher->preview};
    for (size_t i = 0; i < MV_COUNT(buffers); i++)
        mv_gpu_free(launcher->gpu, buffers[i]);
}

void mv_launcher_destroy(mv_launcher *launcher) {
    mv_launcher_unload(launcher);
    for (int i = 0; i < MV_MAX_FRAMEBUFFERS; i++)
        mv_gpu_free(launcher->gpu, &launcher->framebuffers[i].pixels);
    for (int i = 0; i < MV_STREAMS; i++)
        if (launcher->streams[i])
            launcher->gpu->driver.cuStreamDestroy(launcher->streams[i]);
    mv_tiles_release(&launcher->tiles);
}

/* Whether the last strip had the same place, pixel format and background as this one. */
static bool is_cleared(const mv_kernel_params *cleared, const mv_kernel_params *params,
                       mv_rect strip) {
    bool is_alike = cleared->width == params->width && cleared->channels == params->channels &&
                    cleared->bytes_per_channel == params->bytes_per_channel &&
                    memcmp(&cleared->region, &strip, sizeof strip) == 0;
    for (int c = 0; c < 4; c++)
        is_alike &= cleared->background[c] == params->background[c];
    return is_alike;
}

bool mv_launcher_begin_strip(mv_launcher *launcher, const mv_kernel_params *params, mv_rect covered,
                             mv_rect *strip, mv_error *error) {
    mv_gpu *gpu = launcher->gpu;
    mv_framebuffer *target = launcher->target;
    size_t bytes = mv_row_bytes(params) * (size_t)mv_rect_side(*strip, 1);
    launcher->strip_top = strip->first[1];
    mv_rect whole = *strip;
    covered = mv_rect_intersect(covered, whole);
    if (is_cleared(&target->cleared, params, whole))
        *strip = mv_rect_union(covered, target->dirty_rect);
    target->dirty_rect = covered;
    target->cleared = *params;
    target->cleared.region = whole;
    /* Without room on the device, the kernel writes straight to the host. */
    bool has_room = !launcher->has_passes && gpu->used + bytes <= gpu->budget;
    if (launcher->pixels.size < bytes)
        mv_gpu_free(gpu, &launcher->pixels);
    return mv_gpu_reserve(gpu, &target->pixels, bytes, true, error) &&
           (!has_room || mv_gpu_reserve(gpu, &launcher->pixels, bytes, false, error));
}

mv_float4 *mv_launcher_preview(mv_launcher *launcher, size_t pixels, mv_error *error) {
    mv_gpu *gpu = launcher->gpu;
    mv_gpu_buffer *preview = &launcher->preview;
    size_t bytes = pixels * sizeof(mv_float4);
    if (preview->size >= bytes)
        return preview->address;
    mv_gpu_free(gpu, preview);
    bool has_room = !launcher->has_passes && gpu->used + bytes <= gpu->budget;
    return mv_gpu_reserve(gpu, preview, bytes, !has_room, error) ? preview->address : NULL;
}

static bool is_preview(const mv_kernel_params *params) {
    return (params->flags & MV_FINE) && !params->antialiases;
}

/* The most rays that a pixel gets in this sweep. */
static int rays_per_pixel(const mv_kernel_params *params) {
    int side = params->supersample;
    for (int i = 0; i < MV_MINIFIED_AREAS; i++)
        side = params->minified[i].supersample > side ? params->minified[i].supersample : side;
    return params->antialiases ? MV_EDGE_SUPERSAMPLE * MV_EDGE_SUPERSAMPLE : side * side;
}

static size_t blocks_along(mv_rect region, int axis) {
    return mv_divide_up((size_t)mv_rect_side(region, axis), MV_BLOCK_SIDE);
}

size_t mv_saved_bytes(const mv_kernel_params *params, mv_rect region) {
    return blocks_along(region, 0) * blocks_along(region, 1) * MV_BLOCK_THREADS *
           (size_t)rays_per_pixel(params) * MV_SAVED_VALUES * sizeof(float);
}

mv_layer *mv_launcher_layer_buffer(mv_launcher *launcher, size_t count, mv_error *error) {
    mv_gpu_buffer *staged = &launcher->staged_layers;
    return mv_gpu_reserve(launcher->gpu, staged, (count + 1) * sizeof(mv_layer), true, error)
               ? staged->address
               : NULL;
}

/* Copies page-locked memory into the buffer `to`, and returns the address at which the kernel finds
 * it, or NULL. The copy runs on the default stream, which the other streams wait for. */
static const void *send(mv_launcher *launcher, mv_gpu_buffer *to, const void *from, size_t bytes,
                        mv_error *error) {
    bool ok = mv_gpu_reserve(launcher->gpu, to, bytes + 1, launcher->has_passes, error) &&
              (to->is_on_host ? mv_gpu_write(launcher->gpu, to, 0, from, bytes, error)
                              : MV_CALL(&launcher->gpu->driver, error, cuMemcpyHtoDAsync,
                                        (CUdeviceptr)to->address, from, bytes, NULL));
    return ok ? to->address : NULL;
}

static bool send_layers(mv_launcher *launcher, const mv_pass *pass, mv_kernel_params *params,
                        mv_error *error) {
    size_t bytes = pass->count * sizeof *pass->layers;
    if (launcher->constant_layers)
        return MV_CALL(&launcher->gpu->driver, error, cuMemcpyHtoDAsync, launcher->constant_layers,
                       pass->layers, bytes, NULL);
    params->layers = send(launcher, &launcher->layers, pass->layers, bytes, error);
    return params->layers != NULL;
}

/* Sends the layers' rectangles and the tiles' lists in one copy, and points the kernel parameters
 * at them and at the pools. */
static bool send_lists(mv_launcher *launcher, const mv_pass *pass, mv_kernel_params *params,
                       mv_error *error) {
    const mv_tiles *tiles = &launcher->tiles;
    size_t starts_at = pass->count * sizeof *pass->rects;
    size_t layers_at = starts_at + (tiles->count + 1) * sizeof *tiles->starts;
    size_t bytes = layers_at + tiles->listed_count * sizeof *tiles->layers;
    if (!mv_gpu_reserve(launcher->gpu, &launcher->staged_lists, bytes, true, error))
        return false;
    uint8_t *packed = launcher->staged_lists.address;
    memcpy(packed, pass->rects, starts_at);
    memcpy(packed + starts_at, tiles->starts, layers_at - starts_at);
    memcpy(packed + layers_at, tiles->layers, bytes - layers_at);
    const uint8_t *lists = send(launcher, &launcher->lists, packed, bytes, error);
    if (!lists)
        return false;
    params->rects = (const mv_rect *)lists;
    params->tile_starts = (const unsigned *)(lists + starts_at);
    params->tile_layers = (const unsigned *)(lists + layers_at);
    params->pools = launcher->pools->pointers;
    return true;
}

/* An estimate of the most samples that a ray takes in a layer, weighted by their cost. */
static double samples_through(const mv_layer *layer) {
    double voxels = 0, per_t = 0;
    for (int a = 0; a < 3; a++) {
        voxels += layer->view.axis[a].size;
        per_t += fabsf(layer->view.axis[a].direction);
    }
    double cost = (layer->flags & MV_FILTERED ? 1 : UNFILTERED_COST) *
                  (layer->flags & (MV_SHADED | MV_POST_CLASSIFY) ? 2 : 1);
    /* Few rays run far through the finest of a layer's blocks. */
    double step = layer->view.step * sqrt((double)mv_longest_step_factor(layer));
    return cost * voxels / mv_max(per_t * step, 1e-3);
}

static size_t blocks_per_launch(const mv_launcher *launcher, const mv_pass *pass) {
    double sum = 0;
    for (size_t i = 0; i < pass->count; i++)
        sum += samples_through(&pass->layers[i]);
    double mean = 1 + sum / mv_max((double)pass->count, 1);
    double rays = MV_BLOCK_THREADS *
                  (pass->params.antialiases ? TYPICAL_EDGE_RAYS : rays_per_pixel(&pass->params));
    double samples = rays * mean * (double)(launcher->tiles.longest_list + 1);
    /* Fewer blocks than a GPU runs at once would not finish any sooner. */
    return (size_t)mv_clamp(
        SAMPLES_PER_MULTIPROCESSOR * launcher->gpu->info.multiprocessors / samples, 512, 1 << 20);
}

/* How many blocks of one launch get scratch memory. The more there are, the busier the GPU is
 * kept. */
static size_t blocks_with_scratch(const mv_launcher *launcher, const mv_kernel_params *params,
                                  size_t block_bytes) {
    const mv_gpu *gpu = launcher->gpu;
    double free_bytes = launcher->has_passes ? 0 : (double)gpu->budget - (double)gpu->used;
    size_t bytes = (size_t)mv_clamp(free_bytes / 8, LEAST_SCRATCH_BYTES, MAX_SCRATCH_BYTES);
    size_t fitting = mv_divide_up(bytes, block_bytes),
           all = blocks_along(params->region, 0) * blocks_along(params->region, 1);
    return fitting < all ? fitting : all;
}

typedef struct {
    mv_launch arguments;
    size_t block_bytes; /* of scratch or shared memory, for one block */
    size_t most_blocks; /* in one launch */
} launch_job;

/* Queues the launches for a band of rows of blocks, and then the copy of its pixels to the host. */
static bool run_band(mv_launcher *launcher, launch_job *job, size_t first_row, size_t end_row,
                     CUstream stream, mv_error *error) {
    const mv_driver *driver = &launcher->gpu->driver;
    mv_launch *launch = &job->arguments;
    void *parameters[] = {launch, (void *)&launch->params.layers};
    size_t columns = (size_t)launch->block_columns;
    for (size_t block = first_row * columns; block < end_row * columns; block += job->most_blocks) {
        size_t left = end_row * columns - block;
        launch->first_block = (int)block;
        if (!MV_CALL(driver, error, cuLaunchKernel, launcher->kernel,
                     (unsigned)(left < job->most_blocks ? left : job->most_blocks) *
                         (unsigned)launch->shares,
                     1, 1, MV_BLOCK_THREADS, 1, 1, launch->scratch ? 0 : (unsigned)job->block_bytes,
                     stream, parameters, NULL))
            return false;
    }
    if (!launcher->pixels.address || is_preview(&launch->params))
        return true;
    const mv_kernel_params *params = &launch->params;
    size_t row_bytes = mv_row_bytes(params), pixel_bytes = row_bytes / (size_t)params->width;
    size_t top = first_row * MV_BLOCK_SIDE, rows = (size_t)mv_rect_side(params->region, 1);
    size_t start = (top + (size_t)(params->region.first[1] - launcher->strip_top)) * row_bytes +
                   (size_t)params->region.first[0] * pixel_bytes;
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = (CUdeviceptr)launcher->pixels.address + start,
        .srcPitch = row_bytes,
        .dstMemoryType = CU_MEMORYTYPE_HOST,
        .dstHost = (char *)launcher->target->pixels.address + start,
        .dstPitch = row_bytes,
        .WidthInBytes = (size_t)mv_rect_side(params->region, 0) * pixel_bytes,
        .Height = (end_row * MV_BLOCK_SIDE < rows ? end_row * MV_BLOCK_SIDE : rows) - top};
    return MV_CALL(driver, error, cuMemcpy2DAsync, &copy, stream);
}

static bool prepare_launch(mv_launcher *launcher, const mv_pass *pass, launch_job *job,
                           mv_error *error) {
    mv_launch *launch = &job->arguments;
    mv_kernel_params *params = &launch->params;
    *params = pass->params;
    /* The layers go first, so that their copy overlaps the building of the tiles' lists. */
    if (!send_layers(launcher, pass, params, error) ||
        !mv_tiles_list(&launcher->tiles, params, pass->rects, pass->count, error) ||
        !send_lists(launcher, pass, params, error))
        return false;
    launch->block_columns = (int)blocks_along(params->region, 0);
    launch->rays_per_pixel = rays_per_pixel(params);
    launch->list_capacity = (int)mv_round_up(launcher->tiles.longest_list, MV_WARP_THREADS);
    launch->pixels =
        launcher->pixels.address ? launcher->pixels.address : launcher->target->pixels.address;
    launch->pixels +=
        (size_t)(params->region.first[1] - launcher->strip_top) * mv_row_bytes(params);
    size_t floats =
        (size_t)launch->list_capacity * MV_SCRATCH_PER_ENTRY(params->flags, MV_WARP_THREADS);
    job->block_bytes = floats * MV_BLOCK_WARPS * sizeof(float);
    job->most_blocks = blocks_per_launch(launcher, pass);
    if (floats > 2 * (size_t)MV_MAX_SHARED_LAYERS) {
        size_t fitting = blocks_with_scratch(launcher, params, job->block_bytes);
        job->most_blocks = fitting < job->most_blocks ? fitting : job->most_blocks;
        if (!mv_gpu_reserve(launcher->gpu, &launcher->scratch, job->most_blocks * job->block_bytes,
                            launcher->has_passes, error))
            return false;
        launch->scratch = launcher->scratch.address;
    }
    if (params->pass_end_t < MV_T_INFINITY &&
        !mv_gpu_reserve(launcher->gpu, &launcher->saved, mv_saved_bytes(params, params->region),
                        true, error))
        return false;
    launch->saved = launcher->saved.address;
    launch->shares = params->antialiases && !launch->scratch && !launcher->has_passes
                         ? SHARES_OF_SECOND_SWEEP
                         : 1;
    return true;
}

bool mv_launcher_run(mv_launcher *launcher, const mv_pass *pass, mv_error *error) {
    launch_job job = {0};
    if (!prepare_launch(launcher, pass, &job, error))
        return false;
    /* Launches that share the scratch memory must not overlap. */
    size_t streams = job.arguments.scratch ? 1 : MV_STREAMS;
    size_t rows = blocks_along(pass->params.region, 1);
    size_t band = launcher->pixels.address && streams > 1 && !is_preview(&pass->params)
                      ? mv_divide_up(rows, BANDS)
                      : rows;
    bool ok = true;
    for (size_t row = 0; ok && row < rows; row += band)
        ok = run_band(launcher, &job, row, row + band < rows ? row + band : rows,
                      launcher->streams[row / band % streams], error);
    /* Wait even after a failure, since no kernel may still be running when its memory is freed. */
    for (size_t i = 0; i < streams; i++) {
        CUresult result = launcher->gpu->driver.cuStreamSynchronize(launcher->streams[i]);
        ok = ok && mv_driver_check(&launcher->gpu->driver, result, "the kernel", error);
    }
    return ok;
}
