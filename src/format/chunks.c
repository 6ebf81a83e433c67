#include "format/chunks.h"

#include <stdlib.h>

#include "base/binary.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/payload.h"

/* The workers' buffers together may take this many bytes, and this share of the region's. */
#define SCRATCH_BYTES 80e6
#define SCRATCH_SHARE 0.3

bool mv_lay_out_chunk(mv_chunked_array *array, const int *order, mv_error *error) {
    size_t values = 1;
    for (int i = array->axis_count; i--;) {
        int a = order ? order[i] : i;
        if (array->chunk_size[a] > MV_MAX_CHUNK_BYTES / array->value_bytes / values)
            return mv_fail(error,
                           "its chunks pass the limit of 2 GiB each; save it in smaller ones");
        array->chunk_stride[a] = values;
        values *= array->chunk_size[a];
    }
    array->chunk_bytes = values * array->value_bytes;
    return true;
}

mv_array_region mv_region_of_box(const mv_box *box, const int *header_axes, int axis_count,
                                 uint8_t *voxels) {
    mv_array_region region = {.voxels = voxels};
    for (int i = 0; i < axis_count; i++) {
        region.first[i] = box->first[header_axes[i]];
        region.size[i] = box->size[header_axes[i]];
        region.stride[i] = 1;
        for (int a = 0; a < header_axes[i]; a++)
            region.stride[i] *= box->size[a];
    }
    return region;
}

/* One axis of a copy from a chunk to a region. The strides are in bytes. */
typedef struct {
    size_t count, from_stride, to_stride;
} copy_axis;

/* The values that a chunk and a region share. axes[0] is that of the rows. */
typedef struct {
    copy_axis axes[MV_MAX_AXES];
    int axis_count;
    size_t from_offset, from_width, to_width; /* in bytes */
    uint8_t *to;
    bool is_verbatim; /* the whole chunk lies in the region just as it is stored */
} chunk_copy;

/* Rows run along the region's fastest axis. The other axes follow in the chunk's order, so that a
 * transposed chunk is read from the cache. */
static void order_axes(chunk_copy *copy) {
    copy_axis *axes = copy->axes;
    for (int i = 0; i < copy->axis_count; i++) {
        for (int j = i + 1; j < copy->axis_count; j++) {
            if (i ? axes[j].from_stride < axes[i].from_stride
                  : axes[j].to_stride < axes[i].to_stride) {
                copy_axis later = axes[i];
                axes[i] = axes[j];
                axes[j] = later;
            }
        }
    }
}

static chunk_copy plan_copy(const mv_chunked_array *array, const mv_array_region *region,
                            const size_t *index) {
    chunk_copy copy = {.axes[0].count = 1,
                       .from_width = array->value_bytes,
                       .to_width = mv_types[array->type].bytes,
                       .to = region->voxels,
                       .is_verbatim = array->value_bytes == mv_types[array->type].bytes};
    for (int a = 0; a < array->axis_count; a++) {
        size_t start = index[a] * array->chunk_size[a], first = mv_larger(start, region->first[a]);
        size_t end = mv_smaller(start + array->chunk_size[a], region->first[a] + region->size[a]);
        copy_axis axis = {end - first, array->chunk_stride[a] * copy.from_width,
                          region->stride[a] * copy.to_width};
        copy.from_offset += (first - start) * axis.from_stride;
        copy.to += (first - region->first[a]) * axis.to_stride;
        copy.is_verbatim &= axis.count == array->chunk_size[a] &&
                            (axis.count == 1 || axis.from_stride == axis.to_stride);
        if (axis.count > 1)
            copy.axes[copy.axis_count++] = axis;
    }
    order_axes(&copy);
    return copy;
}

static inline void copy_values(uint8_t *to, const uint8_t *from, copy_axis row, size_t width) {
    for (size_t i = 0; i < row.count; i++)
        memcpy(to + i * row.to_stride, from + i * row.from_stride, width);
}

static void copy_row(const chunk_copy *copy, uint8_t *to, const uint8_t *from) {
    copy_axis row = copy->axes[0];
    size_t width = copy->to_width;
    if (copy->from_width != width) {
        for (size_t i = 0; i < row.count; i++)
            *(float *)(to + i * row.to_stride) =
                mv_widen_half(*(const uint16_t *)(from + i * row.from_stride));
    } else if (row.from_stride == width && row.to_stride == width) {
        memcpy(to, from, row.count * width);
    } else if (width == 1) { /* a constant width turns each memcpy into one move */
        copy_values(to, from, row, 1);
    } else if (width == 2) {
        copy_values(to, from, row, 2);
    } else if (width == 4) {
        copy_values(to, from, row, 4);
    } else {
        copy_values(to, from, row, 8);
    }
}

static void copy_rows(const chunk_copy *copy, const uint8_t *values) {
    size_t at[MV_MAX_AXES] = {0}, from = copy->from_offset, to = 0;
    for (;;) {
        copy_row(copy, copy->to + to, values + from);
        int a = 1;
        for (; a < copy->axis_count && ++at[a] == copy->axes[a].count; a++) {
            from -= (at[a] - 1) * copy->axes[a].from_stride;
            to -= (at[a] - 1) * copy->axes[a].to_stride;
            at[a] = 0;
        }
        if (a >= copy->axis_count)
            return;
        from += copy->axes[a].from_stride;
        to += copy->axes[a].to_stride;
    }
}

/* Zeros are not written, so a sparse array takes little memory. */
static void fill_rows(chunk_copy *copy, const mv_chunked_array *array) {
    if (memcmp(array->fill, &(uint64_t){0}, sizeof array->fill) == 0)
        return;
    copy->from_offset = 0;
    copy->from_width = copy->to_width;
    for (int a = 0; a < copy->axis_count; a++)
        copy->axes[a].from_stride = 0;
    copy_rows(copy, array->fill);
}

typedef struct {
    mv_decoder decoder;
    mv_buffer values;
} chunk_worker;

typedef struct {
    const mv_chunked_array *array;
    const mv_array_region *region;
    mv_chunk_reader *read;
    void *user;
    chunk_worker *workers;
    /* Along each axis: the first and the last chunk that the region touches, the number of shards
     * that hold those, and the most of those chunks that one shard holds. */
    size_t first[MV_MAX_AXES], last[MV_MAX_AXES], shards[MV_MAX_AXES], per_shard[MV_MAX_AXES];
} region_job;

/* Finds the chunk of a task; false if it has none. Tasks go shard by shard. The array's slowest
 * axis runs fastest among them, since threads that fault on the same page delay each other. */
static bool find_chunk(const region_job *job, size_t task, size_t *index) {
    for (int a = 0; a < job->array->axis_count; task /= job->per_shard[a++])
        index[a] = task % job->per_shard[a];
    for (int a = 0; a < job->array->axis_count; task /= job->shards[a++]) {
        size_t length = job->array->shard_chunks[a];
        size_t start = (job->first[a] / length + task % job->shards[a]) * length;
        index[a] += mv_larger(start, job->first[a]);
        if (index[a] > job->last[a] || index[a] >= start + length)
            return false;
    }
    return true;
}

static bool read_chunk(void *user, size_t task, int worker, mv_error *error) {
    const region_job *job = user;
    const mv_chunked_array *array = job->array;
    chunk_worker *own = &job->workers[worker];
    mv_chunk_request request = {.worker = worker, .decoder = &own->decoder};
    if (!find_chunk(job, task, request.index))
        return true;
    chunk_copy copy = plan_copy(array, job->region, request.index);
    if (!copy.is_verbatim && !own->values.bytes &&
        !mv_buffer_create(&own->values, array->chunk_bytes, error))
        return false;
    request.values = copy.is_verbatim ? copy.to : own->values.bytes;
    if (!job->read(job->user, &request, error))
        return false;
    if (request.is_missing) {
        fill_rows(&copy, array);
        return true;
    }
    if (mv_needs_swap(array->big_endian) && array->value_bytes > 1)
        mv_copy_swapping(request.values, request.values, array->chunk_bytes, array->value_bytes);
    if (!copy.is_verbatim)
        copy_rows(&copy, request.values);
    return true;
}

/* Large chunks get fewer threads. A worker holds a decoded chunk unless it decodes in place, a
 * stored one that is taken to be half as large, and one more if there are several codecs. */
static int affordable_threads(const region_job *job, const mv_context *context) {
    const mv_chunked_array *array = job->array;
    double bytes = (double)mv_types[array->type].bytes;
    for (int a = 0; a < array->axis_count; a++)
        bytes *= (double)job->region->size[a];
    double chunks =
        !plan_copy(array, job->region, job->first).is_verbatim + 0.5 + (array->codecs.count > 1);
    return (int)mv_clamp((SCRATCH_BYTES + SCRATCH_SHARE * bytes) /
                             (chunks * (double)array->chunk_bytes),
                         1, context->threads);
}

bool mv_read_region(const mv_chunked_array *array, const mv_array_region *region,
                    mv_chunk_reader *read, void *user, const mv_context *context, mv_error *error) {
    region_job job = {array, region, read, .user = user};
    size_t tasks = 1;
    for (int a = 0; a < array->axis_count; a++) {
        size_t length = array->shard_chunks[a];
        job.first[a] = region->first[a] / array->chunk_size[a];
        job.last[a] = (region->first[a] + region->size[a] - 1) / array->chunk_size[a];
        job.shards[a] = job.last[a] / length - job.first[a] / length + 1;
        job.per_shard[a] = mv_smaller(length, job.last[a] - job.first[a] + 1);
        tasks *= job.shards[a] * job.per_shard[a];
    }
    int threads = affordable_threads(&job, context);
    job.workers = mv_alloc((size_t)threads, sizeof *job.workers, error);
    if (!job.workers)
        return false;
    bool ok = mv_parallel_for(MV_WITH_THREADS(context, threads), tasks, read_chunk, &job, error);
    for (int i = 0; i < threads; i++) {
        mv_decoder_release(&job.workers[i].decoder);
        mv_buffer_release(&job.workers[i].values);
    }
    free(job.workers);
    return ok;
}
