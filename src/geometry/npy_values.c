/* NumPy arrays of one axis, which are no volumes and may be longer than a volume's side. */
#include "format/npy.h"
#include "geometry/formats.h"
#include "geometry/values.h"

static bool recognises(const mv_file_start *head) {
    mv_npy_array array = {0};
    mv_error reported_on_reading;
    if (mv_npy_reader.recognises(head))
        mv_read_npy_header(head, &array, &reported_on_reading);
    return array.axis_count == 1;
}

static bool read_values(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                        mv_error *error) {
    mv_npy_array array;
    if (!mv_read_npy_header(&file->head, &array, error))
        return false;
    mv_bytes data = mv_bytes_after(mv_geometry_contents(file), array.offset);
    size_t count = (size_t)array.shape[0], width = array.value_bytes;
    if (!mv_check_room(data, (double)count, width, "values", error) ||
        !mv_check_value_count(count, vertex_count, error) ||
        !mv_vertex_values_create(values, count, error))
        return false;
    for (size_t i = 0; i < count; i++, data.bytes += width)
        values->values[i] = width < mv_types[array.type].bytes
                                ? mv_widen_half(mv_uint16_at(data.bytes, array.big_endian))
                                : mv_number_at(data.bytes, array.type, array.big_endian);
    return true;
}

const mv_geometry_format mv_npy_values_format = {"NumPy", recognises, .read_values = read_values};
