/* Reading a part of an array that is stored in chunks of one size, on all cores. Axes are in the
 * array's own order here, slowest first. */
#ifndef MV_FORMAT_CHUNKS_H
#define MV_FORMAT_CHUNKS_H

#include "format/codec.h"
#include "format/header.h"

typedef struct {
    int axis_count;
    size_t size[MV_MAX_AXES];
    size_t chunk_size[MV_MAX_AXES];   /* chunks at the array's edges have this size too */
    size_t chunk_stride[MV_MAX_AXES]; /* within a decoded chunk, in values */
    size_t chunk_bytes;               /* of a decoded chunk */
    /* How many chunks along each axis share a file. They are read one after another. */
    size_t shard_chunks[MV_MAX_AXES];
    mv_type type;       /* once loaded */
    size_t value_bytes; /* as stored, which differs from the type's for 16-bit floats */
    bool big_endian;
    _Alignas(8) uint8_t fill[8]; /* the value of a missing chunk, once loaded */
    mv_codecs codecs;
} mv_chunked_array;

/* Sets the strides and the bytes of a chunk from its size, and checks them against the limit.
 * `order` lists the axes as a chunk stores them, slowest first; NULL is the array's own order. */
bool mv_lay_out_chunk(mv_chunked_array *array, const int *order, mv_error *error);

/* A part of an array, and the zeroed memory that it goes to. */
typedef struct {
    size_t first[MV_MAX_AXES], size[MV_MAX_AXES];
    size_t stride[MV_MAX_AXES]; /* in voxels */
    uint8_t *voxels;
} mv_array_region;

/* The region that fills a box. The array's axis i is the header's axis header_axes[i]. */
mv_array_region mv_region_of_box(const mv_box *box, const int *header_axes, int axis_count,
                                 uint8_t *voxels);

typedef struct {
    size_t index[MV_MAX_AXES]; /* the chunk's place, counted in chunks */
    int worker;                /* as in base/parallel.h */
    mv_decoder *decoder;       /* the worker's own */
    uint8_t *values;           /* gets the decoded chunk, in the stored type and byte order */
    bool is_missing;           /* is set instead, if the chunk is not stored */
} mv_chunk_request;

typedef bool mv_chunk_reader(void *user, mv_chunk_request *request, mv_error *error);

/* Calls `read` for each chunk that the region touches, from several threads, and copies the
 * values to the region in this machine's byte order. */
bool mv_read_region(const mv_chunked_array *array, const mv_array_region *region,
                    mv_chunk_reader *read, void *user, const mv_context *context, mv_error *error);

#endif
