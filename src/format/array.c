#include "format/array.h"

#include "base/binary.h"
#include "base/memory.h"
#include "base/parallel.h"

enum { TILE_SIDE = 32, VALUES_PER_TASK = 1 << 20 };

bool mv_find_numpy_type(char kind, size_t bytes, mv_type *type) {
    static const struct {
        char kind;
        uint8_t bytes;
        mv_type type;
    } types[] = {
        {'b', 1, MV_UINT8}, {'u', 1, MV_UINT8},   {'i', 1, MV_INT8},    {'u', 2, MV_UINT16},
        {'i', 2, MV_INT16}, {'u', 4, MV_UINT32},  {'i', 4, MV_INT32},   {'u', 8, MV_UINT64},
        {'i', 8, MV_INT64}, {'f', 2, MV_FLOAT32}, {'f', 4, MV_FLOAT32}, {'f', 8, MV_FLOAT64},
    };
    for (size_t i = 0; i < MV_COUNT(types); i++) {
        if (types[i].kind == kind && types[i].bytes == bytes) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}

bool mv_check_axis_count(int count, mv_error *error) {
    if (count < 2)
        return mv_fail(error, "the array has %s; reshape it to (z, y, x)",
                       count ? "only one axis" : "no axes");
    return count <= MV_MAX_AXES || mv_fail(error, "the array has more than %d axes", MV_MAX_AXES);
}

bool mv_header_add_array_axes(mv_header *header, const int64_t *shape, int count, mv_error *error) {
    if (!mv_check_axis_count(count, error))
        return false;
    int first_spatial = count >= 4 && shape[count - 1] <= MV_MAX_INTERLEAVED_CHANNELS;
    for (int a = 0; a < count; a++) {
        mv_axis_role role = a >= first_spatial && a < first_spatial + 3 ? MV_AXIS_SPACE
                            : a < 4                                     ? MV_AXIS_CHANNEL
                                                                        : MV_AXIS_TIME;
        if (!mv_header_add_axis(header, shape[count - 1 - a], role, error))
            return false;
    }
    if (first_spatial && header->type == MV_UINT8)
        mv_header_mark_color(header, header->axes[0].size);
    return true;
}

typedef struct {
    const mv_header *header;
    const uint8_t *from;
    uint8_t *to;
    size_t count;    /* of values */
    int first, last; /* the header's fastest and slowest axes that are longer than 1 */
} copy_job;

static bool widen_part(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const copy_job *job = user;
    for (size_t i = index * VALUES_PER_TASK; i < job->count && i < (index + 1) * VALUES_PER_TASK;
         i++)
        ((float *)job->to)[i] = mv_widen_half((uint16_t)mv_voxel_at(job->from, MV_UINT16, i));
    return true;
}

/* Transposes a matrix in tiles that fit the cache. Strides count values. */
static inline void transpose(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                             size_t columns, size_t rows, size_t width) {
    for (size_t top = 0; top < rows; top += TILE_SIDE)
        for (size_t left = 0; left < columns; left += TILE_SIDE)
            for (size_t y = top; y < rows && y < top + TILE_SIDE; y++)
                for (size_t x = left; x < columns && x < left + TILE_SIDE; x++)
                    memcpy(to + (y * to_stride + x) * width, from + (x * from_stride + y) * width,
                           width);
}

/* Transposes the plane of the first and last axes, at one place along the axes between them. */
static bool transpose_plane(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const copy_job *job = user;
    const mv_axis *axes = job->header->axes;
    size_t columns = axes[job->first].size, rows = axes[job->last].size, stored_index = 0,
           rest = index;
    for (int a = job->first + 1; a < job->last; a++) {
        stored_index = stored_index * axes[a].size + rest % axes[a].size;
        rest /= axes[a].size;
    }
    size_t width = mv_types[job->header->type].bytes;
    uint8_t *to = job->to + index * columns * width;
    const uint8_t *from = job->from + stored_index * rows * width;
    /* A constant width turns each memcpy into one move. */
#define TRANSPOSE(bytes)                                                                           \
    transpose(to, job->count / rows, from, job->count / columns, columns, rows, bytes)
    if (width == 1)
        TRANSPOSE(1);
    else if (width == 2)
        TRANSPOSE(2);
    else if (width == 4)
        TRANSPOSE(4);
    else
        TRANSPOSE(8);
    return true;
}

/* Replaces the voxels with what the tasks make of them. */
static bool convert(copy_job job, size_t tasks, bool task(void *, size_t, int, mv_error *),
                    const mv_context *context, mv_voxels *voxels, mv_error *error) {
    mv_buffer made = {0};
    bool ok = mv_buffer_create(&made, mv_header_bytes(job.header), error);
    job.from = voxels->first;
    job.to = made.bytes;
    ok = ok && mv_parallel_for(context, tasks, task, &job, error);
    mv_buffer_release(&voxels->buffer);
    *voxels = (mv_voxels){made, made.bytes};
    return ok;
}

bool mv_array_load(const mv_header *header, const char *path, const mv_context *context,
                   mv_voxels *voxels, mv_error *error) {
    mv_header stored = *header;
    if (header->payload.is_half)
        stored.type = MV_UINT16;
    copy_job job = {header, .count = mv_header_bytes(header) / mv_types[header->type].bytes,
                    .last = header->axis_count - 1};
    while (job.first < job.last && header->axes[job.first].size == 1)
        job.first++;
    while (job.last > job.first && header->axes[job.last].size == 1)
        job.last--;
    return mv_payload_load(&stored, path, context, voxels, error) &&
           (!header->payload.is_half || convert(job, mv_divide_up(job.count, VALUES_PER_TASK),
                                                widen_part, context, voxels, error)) &&
           (!header->payload.is_transposed || job.first == job.last ||
            convert(job, job.count / header->axes[job.first].size / header->axes[job.last].size,
                    transpose_plane, context, voxels, error));
}
