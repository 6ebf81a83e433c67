/* The compressors, filters and checksums that Zarr, HDF5 and VTK apply to each chunk of an array.
 */
#ifndef MV_FORMAT_CODEC_H
#define MV_FORMAT_CODEC_H

#include <limits.h>

#include "base/buffer.h"

/* Several of the libraries count bytes in an int. */
enum { MV_MAX_CODECS = 8, MV_MAX_CHUNK_BYTES = INT_MAX };

typedef enum {
    MV_CODEC_BLOSC,
    MV_CODEC_BZIP2,
    MV_CODEC_CRC32C,
    MV_CODEC_DEFLATE, /* gzip or zlib */
    MV_CODEC_FLETCHER32,
    MV_CODEC_HDF5_LZ4,
    MV_CODEC_SHUFFLE,
    MV_CODEC_ZSTD,
    MV_CODEC_LZ4, /* one block, without a header */
    MV_CODEC_XZ,
    MV_CODEC_COUNT
} mv_codec;

typedef struct {
    mv_codec applied[MV_MAX_CODECS]; /* in the order of writing */
    int count;
    size_t shuffled_bytes; /* the size of the values that MV_CODEC_SHUFFLE has split into bytes */
} mv_codecs;

/* What one thread keeps from chunk to chunk. Start from zeros. */
typedef struct {
    mv_buffer scratch[2];
    struct ZSTD_DCtx_s *zstd;
} mv_decoder;

/* A chunk on its way from a file into `values`, which it must fill exactly. */
typedef struct {
    const mv_codecs *codecs;
    unsigned skipped; /* bit i is set if this chunk was written without codec i */
    size_t stored_size;
    uint8_t *values;
    size_t size;
} mv_coded_chunk;

/* Returns where to put the chunk's stored bytes, or NULL if there are too many. After that,
 * mv_decode_chunk undoes the codecs. */
uint8_t *mv_decoder_input(mv_decoder *decoder, const mv_coded_chunk *chunk, mv_error *error);
bool mv_decode_chunk(mv_decoder *decoder, const mv_coded_chunk *chunk, mv_error *error);

/* Undoes one codec on bytes that are in memory already. They must fill `values` exactly. */
bool mv_decode_block(mv_codec codec, mv_bytes stored, uint8_t *values, size_t size,
                     mv_error *error);

void mv_decoder_release(mv_decoder *decoder);

#endif
