#include "format/text_voxels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

static bool is_separator(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r') || c == ',' || c == ';';
}

/* A long double holds every 64-bit integer. Short plain integers, the usual case, are far quicker
 * to read without the library. */
static long double parse_number(const char *text, mv_type type, char **end) {
    const char *digit = text + (*text == '-');
    int64_t whole = 0;
    for (; *digit >= '0' && *digit <= '9' && digit - text < 18; digit++)
        whole = whole * 10 + (*digit - '0');
    if (digit > text + (*text == '-') && is_separator(*digit)) {
        *end = (char *)digit;
        return *text == '-' ? -whole : whole;
    }
    return type == MV_INT64 || type == MV_UINT64 ? strtold(text, end) : mv_parse_number(text, end);
}

static bool fits(mv_type type, long double number) {
    if (mv_is_float(type))
        return true;
    long double half = (long double)((uint64_t)1 << (8 * mv_types[type].bytes - 1));
    long double lowest = mv_types[type].name[0] == 'u' ? 0 : -half;
    return number >= lowest && number < lowest + 2 * half && number == truncl(number);
}

#define STORE(constant, name, c_type)                                                              \
    case constant:                                                                                 \
        ((c_type *)voxels)[index] = (c_type)number;                                                \
        break;

static void store(void *voxels, mv_type type, size_t index, long double number) {
    switch (type) {
        MV_VOXEL_TYPES(STORE)
    default:
        break;
    }
}

bool mv_decode_numbers(mv_bytes text, mv_type type, size_t count, uint8_t *out, mv_error *error) {
    const char *at = (const char *)text.bytes, *limit = at + text.size;
    for (size_t i = 0; i < count; i++) {
        while (is_separator(*at))
            at++;
        if (at >= limit || !*at)
            return mv_fail(error, "too short: expected %zu numbers, found %zu", count, i);
        char *end;
        long double number = parse_number(at, type, &end);
        if (end == at || (end < limit && *end && !is_separator(*end)) || !fits(type, number))
            return mv_fail(error, "value %zu, '%.*s', is not a number of type %s", i + 1,
                           (int)fmin(40, (double)strcspn(at, " \t\r\n")), at, mv_types[type].name);
        store(out, type, i, number);
        at = end;
    }
    while (is_separator(*at))
        at++;
    return at >= limit || !isdigit((unsigned char)*at) ||
           mv_fail(error, "there are more than the %zu numbers expected (a decimal comma?)", count);
}

static bool decode_hex(const char *at, size_t bytes, uint8_t *out, mv_error *error) {
    for (size_t i = 0; i < 2 * bytes; i++, at++) {
        while (is_separator(*at))
            at++;
        if (!*at)
            return mv_fail(error, "too short: expected %zu bytes, found %zu", bytes, i / 2);
        if (!isxdigit((unsigned char)*at))
            return mv_fail(error, "byte %zu is not written in hexadecimal digits", i / 2 + 1);
        out[i / 2] = (uint8_t)(out[i / 2] << 4 | ((*at & 15) + (*at > '9' ? 9 : 0)));
    }
    return true;
}

bool mv_decode_text(mv_encoding encoding, mv_bytes text, mv_type type, size_t bytes, mv_buffer *out,
                    mv_error *error) {
    /* Each voxel takes at least one character, which bounds the memory if the header's size is
     * false. */
    size_t most = text.size * mv_types[type].bytes;
    if (!mv_buffer_create(out, bytes < most ? bytes : most, error))
        return false;
    if (strncmp((const char *)text.bytes, "\ufeff", 3) == 0)
        text = mv_bytes_after(text, 3);
    bool ok = encoding == MV_HEX
                  ? decode_hex((const char *)text.bytes, bytes, out->bytes, error)
                  : mv_decode_numbers(text, type, bytes / mv_types[type].bytes, out->bytes, error);
    if (!ok)
        mv_buffer_release(out);
    return ok;
}
