/* From a header's payload to its voxels in memory. */
#ifndef MV_FORMAT_PAYLOAD_H
#define MV_FORMAT_PAYLOAD_H

#include "format/header.h"

/* Voxels somewhere inside the buffer that holds them. They need not be aligned. */
typedef struct {
    mv_buffer buffer;
    const uint8_t *first;
} mv_voxels;

/* All the voxels of the header at `path`, in this machine's byte order. Where they are stored just
 * so, the file is mapped and nothing is copied. */
bool mv_payload_load(const mv_header *header, const char *path, const mv_context *context,
                     mv_voxels *voxels, mv_error *error);

#endif
