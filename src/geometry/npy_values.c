/* NumPy arrays of one axis, which are no volumes and may be longer than a volume's side. */
#include <stdlib.h>

#include "format/array.h"
#include "geometry/formats.h"
#include "geometry/values.h"

#define MAGIC "\x93NUMPY"

enum { VERSION = 6, LENGTH = 8 }; /* offsets in bytes */

/* The first version has a length of two bytes, and later ones of four. */
static size_t length_bytes(const mv_file_start *head) {
    return head->start[VERSION] == 1 ? 2 : 4;
}

/* The text after a key of the header's dictionary and its colon; "" if there is no such key. */
static const char *after_key(const mv_file_start *head, const char *key) {
    const char *at = strstr((const char *)head->start + LENGTH + length_bytes(head), key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_length(const mv_file_start *head, size_t *count) {
    const char *shape = after_key(head, "shape");
    char *end;
    if (*shape != '(')
        return false;
    *count = strtoul(shape + 1, &end, 10);
    return end > shape + 1 && end[strspn(end, "L, ")] == ')';
}

static bool recognises(const mv_file_start *head) {
    size_t count;
    return memcmp(head->start, MAGIC, strlen(MAGIC)) == 0 && read_length(head, &count);
}

static bool read_values(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                        mv_error *error) {
    const mv_file_start *head = &file->head;
    size_t count = 0, width = length_bytes(head);
    mv_bytes data =
        mv_bytes_after(mv_geometry_contents(file),
                       LENGTH + width + mv_unsigned_at(head->start + LENGTH, width, false));
    const char *descr = after_key(head, "descr");
    mv_type type;
    if (strcspn(descr, "'\"") != 3 ||
        !mv_find_numpy_type(descr[1], (size_t)(descr[2] - '0'), &type))
        return mv_fail(error, "its type is not an integer or a float of up to 64 bits; save "
                              "a.astype('float32') instead");
    bool big_endian = descr[0] == '>';
    width = (size_t)(descr[2] - '0');
    if (!read_length(head, &count) || !mv_check_room(data, (double)count, width, "values", error) ||
        !mv_check_value_count(count, vertex_count, error) ||
        !mv_vertex_values_create(values, count, error))
        return false;
    for (size_t i = 0; i < count; i++, data.bytes += width)
        values->values[i] = width < mv_types[type].bytes
                                ? mv_widen_half(mv_uint16_at(data.bytes, big_endian))
                                : mv_number_at(data.bytes, type, big_endian);
    return true;
}

const mv_geometry_format mv_npy_values_format = {"NumPy", recognises, .read_values = read_values};
