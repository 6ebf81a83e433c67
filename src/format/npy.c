/* NumPy's .npy, versions 1 to 3. Its header is a Python dictionary, written as text. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/array.h"

#include "format/format.h"
#include "format/numbers.h"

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

static bool read_type(const char *dictionary, mv_header *header, mv_error *error) {
    const char *text = value_of(dictionary, "descr", error);
    if (!text)
        return false;
    if (*text != '\'' && *text != '"')
        return mv_fail(error,
                       "it holds records; save one of their fields, as numpy.save(OUT, a['NAME'])");
    const char *code = text + 1 + (text[1] && strchr("<>|=", text[1]));
    size_t length = strcspn(code, "'\"");
    header->big_endian = text[1] == '>';
    header->payload.is_half = strncmp(code, "f2", 2) == 0;
    if (length == 2 && mv_find_numpy_type(code[0], (size_t)(code[1] - '0'), &header->type))
        return true;
    return mv_fail(error,
                   "its type, '%.*s', is not an integer or a float of up to 64 bits; save %s",
                   (int)(length < 20 ? length : 20), code,
                   *code == 'c' ? "abs(a) instead" : "a.astype('float32') instead");
}

static bool read_shape(const char *dictionary, mv_header *header, mv_error *error) {
    const char *at = value_of(dictionary, "shape", error);
    if (!at)
        return false;
    int64_t shape[MV_MAX_AXES];
    int count = 0;
    bool is_tuple = *at == '(';
    for (at = skip_spaces(at + is_tuple); is_tuple && *at != ')';) {
        if (count == MV_MAX_AXES)
            return mv_fail(error, "the header gives more than %d axes", MV_MAX_AXES);
        char *end;
        shape[count++] = strtoll(at, &end, 10);
        is_tuple = end > at;
        at = skip_spaces(end + (*end == 'L')); /* Python 2 marked long integers so */
        is_tuple &= *at == ',' || *at == ')';
        at = skip_spaces(at + (*at == ','));
    }
    return is_tuple ? mv_header_add_array_axes(header, shape, count, error)
                    : mv_fail(error, "the header's shape is not a tuple of whole numbers");
}

static bool read_order(const char *dictionary, mv_header *header, mv_error *error) {
    const char *text = value_of(dictionary, "fortran_order", error);
    if (!text)
        return false;
    header->payload.is_transposed = strncmp(text, "True", 4) == 0;
    return header->payload.is_transposed || strncmp(text, "False", 5) == 0 ||
           mv_fail(error, "the header's fortran_order is neither True nor False");
}

static bool recognises(const mv_file_start *file) {
    return memcmp(file->start, MAGIC, strlen(MAGIC)) == 0;
}

/* The dictionary of a numeric array fits in the file's start, whatever padding follows it. */
static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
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
    header->payload.encoding = file->is_gzip ? MV_DEFLATE : MV_PLAIN;
    header->payload.byte_skip = first + length;
    header->payload.is_excerpt = true; /* further arrays may have been saved to the same file */
    return read_type(dictionary, header, error) && read_shape(dictionary, header, error) &&
           read_order(dictionary, header, error);
}

const mv_format_reader mv_npy_reader = {"NumPy", recognises, read_header, .load = mv_array_load};
