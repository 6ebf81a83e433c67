/* From pageable memory, the driver copies rows of odd lengths at a small fraction of the bus's
 * rate. So all voxels go through a page-locked staging buffer. */
#include "host/upload.h"

#include <string.h>

#include "base/array_table.h"
#include "base/memory.h"
#include "base/parallel.h"

/* Page-locking memory takes several times as long as filling it, so the staging buffer holds only a
 * small fraction of the texture. */
enum { LEAST_STAGING = 2 << 20, MAX_STAGING = 32 << 20, COPIES_PER_TEXTURE = 16 };
enum { BYTES_PER_TASK = 256 << 10, TASKS_PER_THREAD = 2 };

/* The rows of a texture that go into the staging buffer together. Rows are numbered through all the
 * texture's slices. */
typedef struct {
    const mv_texture *texture;
    size_t first, count;
    size_t rows_per_task, pitch;
    uint8_t *staging;
} staging_job;

static bool has_voxels_as_texels(const mv_texture *texture) {
    return !texture->is_filtered ||
           (texture->lowest == 0 && texture->gain == 1 && texture->grid->type < MV_INT32);
}

/* Wrapping arithmetic gives the same bits for signed and unsigned voxels. */
static void convert_row(const mv_texture *texture, const uint8_t *restrict from,
                        uint8_t *restrict to) {
    typedef uint16_t unaligned __attribute__((aligned(1), may_alias));
    size_t width = texture->voxels.size[0];
    mv_type type = texture->grid->type;
    unsigned lowest = (unsigned)texture->lowest, gain = (unsigned)texture->gain;
    if (has_voxels_as_texels(texture))
        memcpy(to, from, width * mv_types[type].bytes);
    else if (type == MV_INT8)
        for (size_t x = 0; x < width; x++)
            to[x] = (uint8_t)(from[x] - lowest);
    else if (type == MV_FLOAT64)
        for (size_t x = 0; x < width; x++)
            ((float *)to)[x] = (float)mv_voxel_at(from, MV_FLOAT64, x);
    else if (type >= MV_INT32)
        for (size_t x = 0; x < width; x++)
            ((float *)to)[x] = (float)mv_voxel_at(from, MV_INT32, x);
    else
        for (size_t x = 0; x < width; x++)
            ((uint16_t *)to)[x] = (uint16_t)((((const unaligned *)from)[x] - lowest) * gain);
}

static const uint8_t *row_of(const mv_texture *texture, size_t number) {
    const mv_grid *grid = texture->grid;
    size_t y = number % texture->voxels.size[1], z = number / texture->voxels.size[1];
    size_t row = (texture->voxels.first[2] + z) * grid->size[1] + texture->voxels.first[1] + y;
    return grid->voxels +
           (row * grid->size[0] + texture->voxels.first[0]) * mv_types[grid->type].bytes;
}

static bool stage_rows(void *user, size_t task, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const staging_job *job = user;
    for (size_t i = task * job->rows_per_task;
         i < (task + 1) * job->rows_per_task && i < job->count; i++)
        convert_row(job->texture, row_of(job->texture, job->first + i),
                    job->staging + i * job->pitch);
    return true;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Copies from device to device, if the grid mirrors an array that the caller has on a GPU. If the
 * driver refuses, the mirror is uploaded like any other grid. */
static bool copy_on_device(const mv_uploader *uploader, const mv_texture *texture, CUarray array) {
    const mv_grid *grid = texture->grid;
    uintptr_t source = mv_array_table_on_device(uploader->context.shared.arrays, grid->voxels);
    if (!source || !has_voxels_as_texels(texture))
        return false;
    size_t bytes = mv_types[grid->type].bytes;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = source + (uintptr_t)(row_of(texture, 0) - grid->voxels),
                          .srcPitch = grid->size[0] * bytes,
                          .srcHeight = grid->size[1],
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = array,
                          .WidthInBytes = texture->voxels.size[0] * bytes,
                          .Height = texture->voxels.size[1],
                          .Depth = texture->voxels.size[2]};
    const mv_driver *driver = &uploader->gpu->driver;
    return driver->cuMemcpy3D(&copy) == CUDA_SUCCESS &&
           driver->cuStreamSynchronize(NULL) == CUDA_SUCCESS;
}

bool mv_upload(mv_uploader *uploader, const mv_texture *texture, CUarray array, mv_error *error) {
    if (copy_on_device(uploader, texture, array))
        return true;
    size_t pitch = texture->voxels.size[0] * mv_texel_bytes(texture);
    size_t height = texture->voxels.size[1], rows = height * texture->voxels.size[2];
    size_t wanted =
        mv_round_up(smaller(rows * pitch / COPIES_PER_TEXTURE + 1, MAX_STAGING), LEAST_STAGING);
    if (!mv_gpu_reserve(uploader->gpu, &uploader->staging, wanted > pitch ? wanted : pitch, true,
                        error))
        return false;
    size_t room = uploader->staging.size / pitch;
    staging_job job = {texture, .rows_per_task = mv_divide_up(BYTES_PER_TASK, pitch),
                       .pitch = pitch, .staging = uploader->staging.address};
    for (; job.first < rows; job.first += job.count) {
        /* Each copy takes whole slices, or else some rows of one slice. */
        CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                              .srcHost = job.staging,
                              .srcPitch = pitch,
                              .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                              .dstArray = array,
                              .dstY = job.first % height,
                              .dstZ = job.first / height,
                              .WidthInBytes = pitch};
        copy.srcHeight = copy.Height = smaller(room, height - copy.dstY);
        copy.Depth = room < height ? 1 : smaller(room, rows - job.first) / height;
        job.count = copy.Height * copy.Depth;
        size_t tasks = mv_divide_up(job.count, job.rows_per_task);
        int threads =
            (int)smaller(mv_divide_up(tasks, TASKS_PER_THREAD), (size_t)uploader->context.threads);
        if (!mv_parallel_for(MV_WITH_THREADS(&uploader->context, threads), tasks, stage_rows, &job,
                             error) ||
            !MV_CALL(&uploader->gpu->driver, error, cuMemcpy3D, &copy))
            return false;
    }
    return true;
}
