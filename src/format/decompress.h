/* Compressed streams: gzip (of any number of members), zlib and bzip2. */
#ifndef MV_FORMAT_DECOMPRESS_H
#define MV_FORMAT_DECOMPRESS_H

#include "format/header.h"

enum { MV_BEST_DEFLATE_RATIO = 1032 }; /* no stream inflates to more than this times its size */

bool mv_is_gzip(mv_bytes stream);
bool mv_is_bzip2(mv_bytes stream);

/* Inflates just the start of a gzip stream, and returns how many bytes that gave. */
size_t mv_inflate_start(mv_bytes stream, uint8_t *out, size_t capacity);

/* Decodes just the start of a bzip2 stream. Returns `capacity`, or 0 if the stream has no more than
 * that or is damaged. */
size_t mv_bunzip_start(mv_bytes stream, uint8_t *out, size_t capacity);

/* Decodes a whole stream that must hold at least `needed` bytes, and checks its checksums. */
bool mv_decompress(mv_encoding encoding, mv_bytes stream, size_t needed, const mv_context *context,
                   mv_buffer *out, mv_error *error);

/* Decodes a whole stream into the caller's memory, and gives its size. False if the stream is
 * damaged or does not fit. */
bool mv_decompress_into(mv_encoding encoding, mv_bytes stream, uint8_t *out, size_t capacity,
                        size_t *size);

#endif
