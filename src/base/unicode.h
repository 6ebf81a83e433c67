/* Decoding text from the encodings that other programs save it in. */
#ifndef MV_BASE_UNICODE_H
#define MV_BASE_UNICODE_H

#include "base/buffer.h"

/* Whether the bytes start with UTF-16's byte order mark. */
bool mv_is_utf16(mv_bytes bytes);

/* Replaces text that starts with a UTF-16 byte order mark by its UTF-8, followed by a NUL. */
bool mv_decode_utf16(mv_buffer *text, mv_error *error);

/* The bytes as UTF-8 without a byte order mark, for free(). They are read as UTF-16 if a byte order
 * mark says so, else as UTF-8 if they are valid as that, and else as Windows-1252. No-break spaces
 * become plain ones. Binary data is an error. */
char *mv_decode_unicode(mv_bytes bytes, mv_error *error);

#endif
