#include "base/base64.h"

#include <ctype.h>
#include <string.h>

enum { NO_DIGIT = 0x80 };

bool mv_base64_decode(mv_bytes text, size_t first, size_t count, uint8_t *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t values[256];
    memset(values, NO_DIGIT, sizeof values);
    for (uint8_t i = 0; digits[i]; i++)
        values[(uint8_t)digits[i]] = i;
    unsigned seen = 0;
    size_t at = first, end = first + count;
    while (at < end) {
        const uint8_t *from = text.bytes + at * 4 / 3;
        if (at % 3 || end - at < 3) { /* a single byte, before or after the whole groups */
            unsigned a = values[from[0]], b = values[from[1]];
            seen |= a | b;
            *out++ = (uint8_t)((a << 6 | b) >> (4 - at++ % 3 * 2));
            continue;
        }
        for (; end - at >= 3; from += 4, at += 3) {
            unsigned a = values[from[0]], b = values[from[1]], c = values[from[2]],
                     d = values[from[3]];
            seen |= a | b | c | d;
            *out++ = (uint8_t)(a << 2 | b >> 4);
            *out++ = (uint8_t)(b << 4 | c >> 2);
            *out++ = (uint8_t)(c << 6 | d);
        }
    }
    return !(seen & NO_DIGIT);
}

bool mv_base64_unwrap(mv_bytes *text, mv_buffer *copy, mv_error *error) {
    bool is_wrapped = false;
    for (const char *space = "\n\r "; *space && !is_wrapped; space++)
        is_wrapped = memchr(text->bytes, *space, text->size) != NULL;
    if (!is_wrapped)
        return true;
    if (!mv_buffer_create(copy, text->size, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < text->size; i++)
        if (!isspace(text->bytes[i]))
            copy->bytes[kept++] = text->bytes[i];
    *text = (mv_bytes){copy->bytes, kept};
    return true;
}
