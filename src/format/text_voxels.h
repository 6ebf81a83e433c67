/* Voxels written as text: decimal numbers, or pairs of hexadecimal digits. */
#ifndef MV_FORMAT_TEXT_VOXELS_H
#define MV_FORMAT_TEXT_VOXELS_H

#include "format/header.h"

/* Decodes `bytes` bytes of voxels. `text` must run to the end of a mapped file, because the parser
 * relies on the zeros that follow it. */
bool mv_decode_text(mv_encoding encoding, mv_bytes text, mv_type type, size_t bytes, mv_buffer *out,
                    mv_error *error);

/* Decodes exactly `count` decimal numbers from a part of a mapped file, into aligned memory. */
bool mv_decode_numbers(mv_bytes text, mv_type type, size_t count, uint8_t *out, mv_error *error);

#endif
