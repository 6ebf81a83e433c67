/* Text as other programs save it. */
#ifndef MV_BASE_UNICODE_H
#define MV_BASE_UNICODE_H

#include "base/buffer.h"

/* Whether the bytes start with UTF-16's byte order mark. */
bool mv_is_utf16(mv_bytes bytes);

/* Replaces text that starts with that mark by its UTF-8, followed by a NUL. */
bool mv_decode_utf16(mv_buffer *text, mv_error *error);

/* The bytes as UTF-8 without a byte order mark, for free(). They are UTF-16 if such a mark says so,
 * else UTF-8 if they can be, else Windows' Latin-1. No-break spaces become plain ones. Binary data
 * is an error. */
char *mv_decode_unicode(mv_bytes bytes, mv_error *error);

#endif
