/* NumPy's .npy, versions 1 to 3. Its header is a Python dictionary, written as text. */
#include "format/npy.h"

#include <stdlib.h>
#include <string.h>

#include "base/binary.h"
#include "base/text.h"
#include "format/array.h"

#define MAGIC "\x93NUMPY"

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* The text of a key's value, up to the end of the dictionary. Fails with NULL. */
static const char *value_of(const char *dictionary, const char *key, mv_error *error) {
    const char *at = strstr(dictionary, key);
    at = at && at[strlen(key)] ? skip_spaces(at + strlen(key) + 1) : NULL;
    if (at && *at == ':')
        return skip_spaces(at + 1);
    mv_error_set(error, MV_BAD_INPUT, "the header has no '%s'", key);
    return NULL;
}

static bool read_type(const char *dictionary, mv_npy_array *array, mv_error *error) {
    const char *text = value_of(dictionary, "descr", error);
    if (!text)
        return false;
    if (*text != '\'' && *text != '"')
        return mv_fail(error,
                       "it holds records; save one of their fields, as numpy.save(OUT, a['NAME'])");
    const char *code = text + 1 + (text[1] && strchr("<>|=", text[1]));
    size_t length = strcspn(code, "'\"");
    array->big_endian = text[1] == '>';
    array->value_bytes = length == 2 ? (size_t)(code[1] - '0') : 0;
    if (mv_find_numpy_type(code[0], array->value_bytes, &array->type))
        return true;
    return mv_fail(error,
                   "its type, '%.*s', is not an integer or a float of up to 64 bits; save %s",
                   (int)(length < 20 ? length : 20), code,
                   *code == 'c' ? "abs(a) instead" : "a.astype('float32') instead");
}

static bool read_shape(const char *dictionary, mv_npy_array *array, mv_error *error) {
    const char *at = value_of(dictionary, "shape", error);
    if (!at)
        return false;
    int count = 0;
    bool is_tuple = *at == '(';
    for (at = skip_spaces(at + is_tuple); is_tuple && *at != ')';) {
        if (count == MV_MAX_AXES)
            return mv_fail(error, "the header gives more than %d axes", MV_MAX_AXES);
        char *end;
        array->shape[count++] = strtoll(at, &end, 10);
        is_tuple = end > at;
        at = skip_spaces(end + (*end == 'L')); /* Python 2 marked long integers so */
        is_tuple &= *at == ',' || *at == ')';
        at = skip_spaces(at + (*at == ','));
    }
    array->axis_count = is_tuple ? count : 0;
    return is_tuple || mv_fail(error, "the header's shape is not a tuple of whole numbers");
}

static bool read_order(const char *dictionary, mv_npy_array *array, mv_error *error) {
    const char *text = value_of(dictionary, "fortran_order", error);
    if (!text)
        return false;
    array->is_fortran_order = strncmp(text, "True", 4) == 0;
    return array->is_fortran_order || strncmp(text, "False", 5) == 0 ||
           mv_fail(error, "the header's fortran_order is neither True nor False");
}

static bool recognises(const mv_file_start *file) {
    return memcmp(file->start, MAGIC, strlen(MAGIC)) == 0;
}

/* The dictionary of a numeric array fits in the file's start, whatever padding follows it. */
bool mv_read_npy_header(const mv_file_start *file, mv_npy_array *array, mv_error *error) {
    *array = (mv_npy_array){0};
    int version = file->start[6];
    size_t first = version == 1 ? 10 : 12;
    size_t length = mv_uint32_at(file->start + 8, false) & (version == 1 ? UINT16_MAX : UINT32_MAX);
    if (file->start_size < MV_FILE_START_BYTES && file->start_size < first + length)
        return mv_fail(error, "too short: it ends within its header");
    if (version < 1 || version > 3)
        return mv_fail(error, "it is of version %d of the format, and mvrender reads 1 to 3",
                       version);
    char dictionary[MV_FILE_START_BYTES + 1] = "";
    memcpy(dictionary, file->start + first,
           length < MV_FILE_START_BYTES - first ? length : MV_FILE_START_BYTES - first);
    array->offset = first + length;
    return read_shape(dictionary, array, error) && read_type(dictionary, array, error) &&
           read_order(dictionary, array, error);
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    mv_npy_array array;
    if (!mv_read_npy_header(file, &array, error))
        return false;
    header->type = array.type;
    header->big_endian = array.big_endian;
    header->payload.is_half = array.value_bytes < mv_types[array.type].bytes;
    header->payload.is_transposed = array.is_fortran_order;
    header->payload.encoding = file->is_gzip ? MV_DEFLATE : MV_PLAIN;
    header->payload.byte_skip = array.offset;
    header->payload.is_excerpt = true; /* further arrays may have been saved to the same file */
    return mv_header_add_array_axes(header, array.shape, array.axis_count, error);
}

const mv_format_reader mv_npy_reader = {"NumPy", recognises, read_header, .load = mv_array_load};
