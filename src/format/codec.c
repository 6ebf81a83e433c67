#include "format/codec.h"

#include <blosc.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <lz4.h>
#include <zstd.h>

#include "base/binary.h"
#include "base/memory.h"
#include "format/decompress.h"
#include <lzma.h>

enum { CHECKSUM_BYTES = 4, LARGEST_FRAMING = 1 << 16, XZ_MEMORY_LIMIT = 128 << 20 };

/* The undoing of one codec. */
typedef struct {
    mv_bytes in;
    uint8_t *out;
    size_t capacity, size; /* the bytes that `out` may take, and those that it has got */
    size_t value_bytes;
    ZSTD_DCtx *zstd;
} codec_step;

static bool undo_blosc(codec_step *step) {
    if (blosc_cbuffer_validate(step->in.bytes, step->in.size, &step->size) != 0)
        return false;
    return blosc_decompress_ctx(step->in.bytes, step->out, step->capacity, 1) == (int)step->size;
}

static bool undo_bzip2(codec_step *step) {
    return mv_decompress_into(MV_BZIP2, step->in, step->out, step->capacity, &step->size);
}

static bool undo_deflate(codec_step *step) {
    return mv_decompress_into(MV_DEFLATE, step->in, step->out, step->capacity, &step->size);
}

static bool undo_zstd(codec_step *step) {
    step->size =
        ZSTD_decompressDCtx(step->zstd, step->out, step->capacity, step->in.bytes, step->in.size);
    return !ZSTD_isError(step->size);
}

static bool undo_lz4(codec_step *step) {
    if (step->in.size > INT_MAX || step->capacity > INT_MAX)
        return false;
    int size = LZ4_decompress_safe((const char *)step->in.bytes, (char *)step->out,
                                   (int)step->in.size, (int)step->capacity);
    step->size = (size_t)size;
    return size >= 0;
}

static bool undo_xz(codec_step *step) {
    uint64_t limit = XZ_MEMORY_LIMIT;
    size_t used = 0;
    return lzma_stream_buffer_decode(&limit, 0, NULL, step->in.bytes, &used, step->in.size,
                                     step->out, &step->size, step->capacity) == LZMA_OK;
}

/* The stream starts with its decoded size in 8 bytes and that of a block in 4. Each block starts
 * with its stored size in 4, and is not compressed if the two are equal. All are big-endian. */
static bool undo_hdf5_lz4(codec_step *step) {
    mv_bytes in = step->in;
    if (in.size < 12 || mv_int32_at(in.bytes, true))
        return false;
    step->size = mv_uint32_at(in.bytes + 4, true);
    size_t block = mv_uint32_at(in.bytes + 8, true);
    if (step->size > step->capacity || !block)
        return false;
    in = mv_bytes_after(in, 12);
    for (size_t done = 0; done < step->size; done += block) {
        size_t stored = in.size < 4 ? 0 : mv_uint32_at(in.bytes, true);
        in = mv_bytes_after(in, 4);
        block = block < step->size - done ? block : step->size - done;
        if (stored > in.size)
            return false;
        if (stored == block)
            memcpy(step->out + done, in.bytes, block);
        else if (LZ4_decompress_safe((const char *)in.bytes, (char *)step->out + done, (int)stored,
                                     (int)block) != (int)block)
            return false;
        in = mv_bytes_after(in, stored);
    }
    return true;
}

static inline void interleave(uint8_t *restrict to, const uint8_t *restrict from, size_t count,
                              size_t width) {
    for (size_t i = 0; i < count; i++)
        for (size_t b = 0; b < width; b++)
            to[i * width + b] = from[b * count + i];
}

/* The first bytes of all values come first, then the second ones. Leftover bytes stay in place. */
static bool undo_shuffle(codec_step *step) {
    size_t width = step->value_bytes, count = step->in.size / width;
    step->size = step->in.size;
    if (step->size > step->capacity)
        return false;
    /* A constant width lets the compiler vectorise the loop. */
    if (width == 2)
        interleave(step->out, step->in.bytes, count, 2);
    else if (width == 4)
        interleave(step->out, step->in.bytes, count, 4);
    else
        interleave(step->out, step->in.bytes, count, width);
    memcpy(step->out + count * width, step->in.bytes + count * width, step->size % width);
    return true;
}

static uint32_t crc32c(mv_bytes data) {
    return ~crc32_iscsi((unsigned char *)data.bytes, (int)data.size, UINT32_MAX);
}

/* The remainder by 65535, except that only 0 gives 0. */
static uint64_t fold(uint64_t sum) {
    return sum ? (sum - 1) % UINT16_MAX + 1 : 0;
}

/* HDF5 sums big-endian 16-bit words. */
static uint32_t fletcher32(mv_bytes data) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < data.size; i += 2) {
        low += (unsigned)data.bytes[i] << 8 | (i + 1 < data.size ? data.bytes[i + 1] : 0);
        high += low;
        if (i % (1 << 20) == 0) {
            low = fold(low);
            high = fold(high);
        }
    }
    return (uint32_t)(fold(high) << 16 | fold(low));
}

/* A codec either transforms the data, or appends a little-endian checksum. */
static const struct {
    const char *name;
    bool (*undo)(codec_step *step);
    uint32_t (*checksum)(mv_bytes data);
} kinds[MV_CODEC_COUNT] = {
    [MV_CODEC_BLOSC] = {"Blosc", .undo = undo_blosc},
    [MV_CODEC_BZIP2] = {"bzip2", .undo = undo_bzip2},
    [MV_CODEC_CRC32C] = {"CRC-32C", .checksum = crc32c},
    [MV_CODEC_DEFLATE] = {"gzip or zlib", .undo = undo_deflate},
    [MV_CODEC_FLETCHER32] = {"Fletcher-32", .checksum = fletcher32},
    [MV_CODEC_HDF5_LZ4] = {"LZ4", .undo = undo_hdf5_lz4},
    [MV_CODEC_SHUFFLE] = {"shuffled", .undo = undo_shuffle},
    [MV_CODEC_ZSTD] = {"zstd", .undo = undo_zstd},
    [MV_CODEC_LZ4] = {"LZ4", .undo = undo_lz4},
    [MV_CODEC_XZ] = {"xz", .undo = undo_xz},
};

/* The most bytes that any stage of the chunk may take. */
static size_t largest_stage(const mv_coded_chunk *chunk) {
    size_t size = 2 * chunk->size + LARGEST_FRAMING;
    return size < MV_MAX_CHUNK_BYTES ? size : MV_MAX_CHUNK_BYTES;
}

/* Pages that are never written cost no memory. */
static uint8_t *reserve_scratch(mv_buffer *scratch, const mv_coded_chunk *chunk, mv_error *error) {
    if (scratch->size >= largest_stage(chunk))
        return scratch->bytes;
    mv_buffer_release(scratch);
    return mv_buffer_create(scratch, largest_stage(chunk), error) ? scratch->bytes : NULL;
}

static bool fail_size(size_t found, const mv_coded_chunk *chunk, mv_error *error) {
    return mv_fail(error, "it holds %zu bytes, but %zu are expected", found, chunk->size);
}

uint8_t *mv_decoder_input(mv_decoder *decoder, const mv_coded_chunk *chunk, mv_error *error) {
    bool is_coded = chunk->codecs->count > 0;
    if (is_coded ? chunk->stored_size > largest_stage(chunk) : chunk->stored_size != chunk->size) {
        fail_size(chunk->stored_size, chunk, error);
        return NULL;
    }
    return is_coded ? reserve_scratch(&decoder->scratch[0], chunk, error) : chunk->values;
}

static bool strip_checksum(mv_codec codec, mv_bytes *data, mv_error *error) {
    if (data->size < CHECKSUM_BYTES)
        return mv_fail(error, "it is cut short");
    data->size -= CHECKSUM_BYTES;
    return kinds[codec].checksum(*data) == mv_uint32_at(data->bytes + data->size, false) ||
           mv_fail(error, "it fails its %s checksum", kinds[codec].name);
}

/* The codec that was applied first decodes straight into the values. The others go back and forth
 * between the two scratch buffers. */
static bool undo_codec(mv_decoder *decoder, const mv_coded_chunk *chunk, int index, mv_bytes *data,
                       mv_error *error) {
    mv_codec codec = chunk->codecs->applied[index];
    if (kinds[codec].checksum)
        return strip_checksum(codec, data, error);
    if (codec == MV_CODEC_ZSTD && !decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
        return mv_fail_memory(error, 0);
    mv_buffer *other = &decoder->scratch[data->bytes == decoder->scratch[0].bytes];
    codec_step step = {*data, index ? reserve_scratch(other, chunk, error) : chunk->values,
                       index ? largest_stage(chunk) : chunk->size,
                       .value_bytes = chunk->codecs->shuffled_bytes, .zstd = decoder->zstd};
    if (!step.out)
        return false;
    errno = 0; /* only errno tells a library's failure to allocate from bad data */
    if (!kinds[codec].undo(&step))
        return errno == ENOMEM
                   ? mv_fail_memory(error, 0)
                   : mv_fail(error,
                             "its %s data is cut short, damaged, or longer than the %zu bytes "
                             "expected",
                             kinds[codec].name, chunk->size);
    *data = (mv_bytes){step.out, step.size};
    return true;
}

/* `data` lies in the decoder's first scratch buffer, or else outside the decoder. */
static bool undo_codecs(mv_decoder *decoder, const mv_coded_chunk *chunk, mv_bytes data,
                        mv_error *error) {
    for (int i = chunk->codecs->count; i--;)
        if (!(chunk->skipped >> i & 1) && !undo_codec(decoder, chunk, i, &data, error))
            return false;
    if (data.size != chunk->size)
        return fail_size(data.size, chunk, error);
    if (data.bytes != chunk->values)
        memcpy(chunk->values, data.bytes, data.size);
    return true;
}

bool mv_decode_chunk(mv_decoder *decoder, const mv_coded_chunk *chunk, mv_error *error) {
    return !chunk->codecs->count ||
           undo_codecs(decoder, chunk, (mv_bytes){decoder->scratch[0].bytes, chunk->stored_size},
                       error);
}

bool mv_decode_block(mv_codec codec, mv_bytes stored, uint8_t *values, size_t size,
                     mv_error *error) {
    const mv_coded_chunk chunk = {&(mv_codecs){{codec}, .count = 1}, 0, stored.size, values, size};
    mv_decoder decoder = {0};
    bool ok = undo_codecs(&decoder, &chunk, stored, error);
    mv_decoder_release(&decoder);
    return ok;
}

void mv_decoder_release(mv_decoder *decoder) {
    mv_buffer_release(&decoder->scratch[0]);
    mv_buffer_release(&decoder->scratch[1]);
    ZSTD_freeDCtx(decoder->zstd);
    decoder->zstd = NULL;
}
