#include "format/named_array.h"

#include <unistd.h>

#include "base/array_table.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/array.h"

enum { TILE_SIDE = 32 };

typedef struct {
    const mv_named_array *array;
    uint8_t *to;
} gather_job;

/* Copies in tiles, so that a transposed array is read from the cache too. */
static inline void gather_rows(uint8_t *to, const uint8_t *from, const size_t shape[2],
                               const ptrdiff_t strides[2], size_t width) {
    for (size_t left = 0; left < shape[1]; left += TILE_SIDE)
        for (size_t y = 0; y < shape[0]; y++)
            for (size_t x = left; x < shape[1] && x < left + TILE_SIDE; x++)
                memcpy(to + (y * shape[1] + x) * width,
                       from + (ptrdiff_t)y * strides[0] + (ptrdiff_t)x * strides[1], width);
}

/* Packs the plane of the last two axes, at one place along the others. */
static bool gather_plane(void *user, size_t plane, int worker, mv_error *error) {
    (void)worker, (void)error;
    const gather_job *job = user;
    const mv_named_array *array = job->array;
    int outer = array->axis_count - 2;
    const size_t *shape = array->shape + outer, width = mv_types[array->type].bytes;
    const ptrdiff_t *strides = array->strides + outer;
    uint8_t *to = job->to + plane * shape[0] * shape[1] * width;
    const uint8_t *from = array->values;
    for (int a = outer; a-- > 0; plane /= array->shape[a])
        from += (ptrdiff_t)(plane % array->shape[a]) * array->strides[a];
    /* A constant width turns each memcpy into one move. */
    if (strides[1] == (ptrdiff_t)width)
        for (size_t y = 0; y < shape[0]; y++)
            memcpy(to + y * shape[1] * width, from + (ptrdiff_t)y * strides[0], shape[1] * width);
    else if (width == 1)
        gather_rows(to, from, shape, strides, 1);
    else if (width == 2)
        gather_rows(to, from, shape, strides, 2);
    else if (width == 4)
        gather_rows(to, from, shape, strides, 4);
    else
        gather_rows(to, from, shape, strides, 8);
    return true;
}

/* Memory is protected a page at a time, so the rest of an array's last page can be read. */
static bool has_slack(const uint8_t *values, size_t bytes) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), last = (uintptr_t)values + bytes - 1;
    return last / page == (last + MV_BUFFER_SLACK) / page;
}

static bool load(const mv_header *header, const char *name, const mv_context *context,
                 mv_voxels *voxels, mv_error *error) {
    (void)name;
    const mv_named_array *array = header->payload.layout;
    size_t bytes = mv_header_bytes(header);
    *voxels = (mv_voxels){.first = array->values};
    if (mv_array_is_packed(array) && has_slack(array->values, bytes))
        return true;
    if (!mv_buffer_create(&voxels->buffer, bytes, error))
        return false;
    voxels->first = voxels->buffer.bytes;
    size_t planes = 1;
    for (int a = 0; a < array->axis_count - 2; a++)
        planes *= array->shape[a];
    return mv_parallel_for(context, planes, gather_plane,
                           &(gather_job){array, voxels->buffer.bytes}, error);
}

static const mv_format_reader array_reader = {"array", .load = load},
                              scan_reader = {"array", .load = load, .origin = MV_FROM_MEDICINE};

static bool describe_scan(mv_header *header, const mv_named_array *array, mv_error *error) {
    header->placement = array->placement;
    header->has_spacing = header->may_be_vector = true;
    header->is_in_mm[0] = header->is_in_mm[1] = header->is_in_mm[2] = true;
    bool ok = true;
    for (int a = 0; ok && a < array->axis_count; a++)
        ok = mv_header_add_axis(header, (int64_t)array->shape[array->axis_count - 1 - a],
                                a < 3    ? MV_AXIS_SPACE
                                : a == 3 ? MV_AXIS_TIME
                                         : MV_AXIS_CHANNEL,
                                error);
    if (array->axis_count == 5 && array->type == MV_UINT8)
        mv_header_mark_color(header, array->shape[0]);
    return ok;
}

static bool describe_array(mv_header *header, const mv_named_array *array, mv_error *error) {
    int64_t shape[MV_MAX_ARRAY_AXES];
    for (int a = 0; a < array->axis_count; a++)
        shape[a] = (int64_t)array->shape[a];
    return mv_header_add_array_axes(header, shape, array->axis_count, error);
}

const mv_format_reader *mv_named_array_header(const mv_context *context, const char *name,
                                              mv_header *header, mv_error *error) {
    const mv_named_array *array = mv_array_table_find(context->shared.arrays, name);
    if (!array) {
        mv_error_set(error, MV_BAD_INPUT,
                     "there is no such array; \"data\" names one that a program has given to the "
                     "library, and \"file\" names a file");
        return NULL;
    }
    const mv_format_reader *reader = array->is_scan ? &scan_reader : &array_reader;
    header->format = reader->name;
    header->type = array->type;
    if (!(header->payload.layout = mv_alloc(1, sizeof *array, error)))
        return NULL;
    memcpy(header->payload.layout, array, sizeof *array);
    bool ok = mv_check_axis_count(array->axis_count, error) &&
              (array->is_scan ? describe_scan : describe_array)(header, array, error) &&
              mv_header_check(header, error);
    return ok ? reader : NULL;
}
