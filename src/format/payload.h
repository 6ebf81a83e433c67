/* Loading the voxels that a header's payload describes: raw, compressed or as text. */
#ifndef MV_FORMAT_PAYLOAD_H
#define MV_FORMAT_PAYLOAD_H

#include "format/header.h"

/* Voxels somewhere inside the buffer that holds them. They need not be aligned. */
typedef struct {
    mv_buffer buffer;
    const uint8_t *first;
} mv_voxels;

/* Loads all the voxels of the header at `path`, in this machine's byte order. If the file already
 * stores them that way, it is mapped and nothing is copied. */
bool mv_payload_load(const mv_header *header, const char *path, const mv_context *context,
                     mv_voxels *voxels, mv_error *error);

/* Copies words of `width` bytes, and reverses the bytes of each. `to` may be `from` if the width is
 * above 1. */
void mv_copy_swapping(uint8_t *to, const uint8_t *from, size_t bytes, size_t width);

#endif
