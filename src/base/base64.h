/* Base64, decoded from any place, so that several threads can share one text. */
#ifndef MV_BASE_BASE64_H
#define MV_BASE_BASE64_H

#include "base/buffer.h"

/* The most bytes that so many characters can hold. */
static inline size_t mv_base64_capacity(size_t characters) {
    return characters * 3 / 4;
}

/* Decodes `count` of the bytes that the text stands for, from byte `first` on. They must be within
 * its capacity. Returns false if their characters include padding, white space or any other that
 * is no digit of base64. */
bool mv_base64_decode(mv_bytes text, size_t first, size_t count, uint8_t *out);

/* If the text has white space within it, points *text at a copy without that. The caller releases
 * `copy`, which is otherwise left as it is. */
bool mv_base64_unwrap(mv_bytes *text, mv_buffer *copy, mv_error *error);

#endif
