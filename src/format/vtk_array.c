#include "format/vtk_array.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/binary.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/codec.h"
#include "format/decompress.h"
#include "format/payload.h"
#include "format/text_voxels.h"

enum { BYTES_PER_TASK = 1 << 20 };

static const struct {
    mv_codec codec;
    size_t best_ratio; /* no block shrinks by more than this */
} compressors[] = {[MV_VTK_ZLIB] = {MV_CODEC_DEFLATE, MV_BEST_DEFLATE_RATIO},
                   [MV_VTK_LZ4] = {MV_CODEC_LZ4, 256},
                   [MV_VTK_XZ] = {MV_CODEC_XZ, 8192}};

/* An array's binary data, as blocks that decode independently. All but the last are `block_bytes`
 * long once decoded. Offsets count bytes of the data, also where `stored` is base64. */
typedef struct {
    const mv_vtk_array *array;
    mv_bytes stored;
    mv_buffer unwrapped; /* holds `stored` if the file breaks its base64 into lines */
    size_t next;         /* the offset of what follows the part of the header that has been read */
    size_t bytes, block_bytes, block_count;
    size_t *offsets; /* of each block, and of the end of the last */
    const mv_buffer *file;
    uint8_t *out;
} block_reader;

static size_t bytes_left(const block_reader *reader) {
    size_t size = reader->stored.size;
    return (reader->array->encoding == MV_VTK_BASE64 ? mv_base64_capacity(size) : size) -
           reader->next;
}

static bool copy_stored(const block_reader *reader, size_t offset, size_t size, uint8_t *out,
                        mv_error *error) {
    if (reader->array->encoding == MV_VTK_BASE64)
        return mv_base64_decode(reader->stored, offset, size, out) ||
               mv_fail(error, "its base64 is cut short or damaged");
    memcpy(out, reader->stored.bytes + offset, size);
    return true;
}

static bool read_count(block_reader *reader, size_t *count, mv_error *error) {
    uint8_t bytes[sizeof(uint64_t)];
    size_t width = reader->array->count_bytes;
    if (bytes_left(reader) < width)
        return mv_fail(error, "too short: it ends within the header of its data");
    if (!copy_stored(reader, reader->next, width, bytes, error))
        return false;
    reader->next += width;
    *count = mv_unsigned_at(bytes, width, reader->array->big_endian);
    return true;
}

static bool check_bytes(const block_reader *reader, double stated, mv_error *error) {
    return stated == (double)reader->bytes ||
           mv_fail(error, "too %s: its size and type call for %zu bytes, but it has %.0f",
                   stated < (double)reader->bytes ? "short" : "long", reader->bytes, stated);
}

static size_t block_size(const block_reader *reader, size_t block) {
    return mv_smaller(reader->block_bytes, reader->bytes - block * reader->block_bytes);
}

/* Uncompressed data has only its length for a header. It is cut into blocks of our own. */
static bool read_plain_header(block_reader *reader, mv_error *error) {
    size_t stated = reader->bytes;
    if ((reader->array->count_bytes && !read_count(reader, &stated, error)) ||
        !check_bytes(reader, (double)stated, error))
        return false;
    if (stated > bytes_left(reader))
        return mv_fail(error, "too short: expected %zu bytes, found %zu", stated,
                       bytes_left(reader));
    reader->block_bytes = BYTES_PER_TASK;
    reader->block_count = mv_divide_up(stated, BYTES_PER_TASK);
    if (!(reader->offsets = mv_alloc(reader->block_count + 1, sizeof *reader->offsets, error)))
        return false;
    for (size_t b = 0; b < reader->block_count; b++)
        reader->offsets[b + 1] = reader->offsets[b] + block_size(reader, b);
    return true;
}

/* The header gives the number of blocks, their size, that of the last (0 if it is full), and then
 * the compressed size of each. */
static bool read_compressed_header(block_reader *reader, mv_error *error) {
    size_t last;
    if (!read_count(reader, &reader->block_count, error) ||
        !read_count(reader, &reader->block_bytes, error) || !read_count(reader, &last, error))
        return false;
    if (reader->block_count > bytes_left(reader) / reader->array->count_bytes ||
        last > reader->block_bytes)
        return mv_fail(error, "the header of its data is cut short or damaged");
    double full = (double)reader->block_count - (last > 0);
    if (!check_bytes(reader, full * (double)reader->block_bytes + (double)last, error) ||
        !(reader->offsets = mv_alloc(reader->block_count + 1, sizeof *reader->offsets, error)))
        return false;
    for (size_t b = 0, size; b < reader->block_count; b++) {
        if (!read_count(reader, &size, error))
            return false;
        if (size > bytes_left(reader) || reader->offsets[b] > bytes_left(reader) ||
            size <= block_size(reader, b) / compressors[reader->array->compressor].best_ratio / 2)
            return mv_fail(error, "too short: compressed block %zu of %zu is not all there", b + 1,
                           reader->block_count);
        reader->offsets[b + 1] = reader->offsets[b] + size;
    }
    return true;
}

static bool open_blocks(block_reader *reader, const mv_vtk_array *array, mv_bytes file,
                        size_t count, mv_error *error) {
    file.size = mv_smaller(file.size, array->end);
    *reader = (block_reader){array, mv_bytes_after(file, array->start),
                             .bytes = array->is_bits ? mv_divide_up(count, 8)
                                                     : count * mv_types[array->type].bytes};
    bool is_base64 = array->encoding == MV_VTK_BASE64;
    if ((is_base64 && !array->is_appended &&
         !mv_base64_unwrap(&reader->stored, &reader->unwrapped, error)) ||
        !(array->compressor ? read_compressed_header : read_plain_header)(reader, error))
        return false;
    /* Padding shows that the header was encoded on its own. */
    size_t digits = mv_divide_up(4 * reader->next, 3);
    if (is_base64 && mv_round_up(digits, 4) <= reader->stored.size && digits % 4 &&
        reader->stored.bytes[digits] == '=')
        reader->next = mv_round_up(reader->next, 3);
    size_t needed = reader->offsets[reader->block_count];
    return needed <= bytes_left(reader) ||
           mv_fail(error, "too short: expected %zu bytes, found %zu", needed, bytes_left(reader));
}

static void close_blocks(block_reader *reader) {
    mv_buffer_release(&reader->unwrapped);
    free(reader->offsets);
}

static bool decode_block(const block_reader *reader, size_t block, mv_error *error) {
    size_t offset = reader->next + reader->offsets[block],
           size = reader->offsets[block + 1] - reader->offsets[block];
    uint8_t *out = reader->out + block * reader->block_bytes, *copy = NULL;
    if (!reader->array->compressor)
        return copy_stored(reader, offset, size, out, error);
    bool ok = reader->array->encoding != MV_VTK_BASE64 ||
              ((copy = mv_alloc(size, 1, error)) && copy_stored(reader, offset, size, copy, error));
    ok = ok && mv_decode_block(compressors[reader->array->compressor].codec,
                               (mv_bytes){copy ? copy : reader->stored.bytes + offset, size}, out,
                               block_size(reader, block), error);
    free(copy);
    return ok || mv_error_context(error, "block %zu of %zu", block + 1, reader->block_count);
}

static size_t blocks_per_task(const block_reader *reader) {
    return reader->block_bytes < BYTES_PER_TASK ? BYTES_PER_TASK / reader->block_bytes : 1;
}

static bool decode_blocks(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const block_reader *reader = user;
    size_t first = index * blocks_per_task(reader),
           end = mv_smaller(first + blocks_per_task(reader), reader->block_count);
    for (size_t block = first; block < end; block++)
        if (!decode_block(reader, block, error))
            return false;
    size_t thirds = reader->array->encoding == MV_VTK_BASE64 ? 4 : 3;
    if (!reader->unwrapped.bytes)
        mv_buffer_evict(
            reader->file,
            (mv_bytes){reader->stored.bytes + (reader->next + reader->offsets[first]) * thirds / 3,
                       (reader->offsets[end] - reader->offsets[first]) * thirds / 3});
    return true;
}

static bool is_swapped(const mv_vtk_array *array) {
    return mv_types[array->type].bytes > 1 && mv_needs_swap(array->big_endian);
}

/* This is a pass of its own, because a block may end within a value. */
static bool swap_part(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const block_reader *reader = user;
    size_t offset = index * BYTES_PER_TASK;
    mv_copy_swapping(reader->out + offset, reader->out + offset,
                     mv_smaller(BYTES_PER_TASK, reader->bytes - offset),
                     mv_types[reader->array->type].bytes);
    return true;
}

static bool decode_text(const mv_vtk_array *array, mv_bytes file, size_t count, uint8_t *out,
                        mv_error *error) {
    file.size = mv_smaller(file.size, array->end);
    mv_bytes text = mv_bytes_after(file, array->start);
    if (!array->is_fractions)
        return mv_decode_numbers(text, array->type, count, out, error);
    mv_buffer fractions = {0};
    bool ok = mv_buffer_create(&fractions, count * sizeof(float), error) &&
              mv_decode_numbers(text, MV_FLOAT32, count, fractions.bytes, error);
    for (size_t i = 0; ok && i < count; i++) {
        double fraction = mv_voxel_at(fractions.bytes, MV_FLOAT32, i);
        ok = (fraction >= 0 && fraction <= 1) ||
             mv_fail(error, "value %zu, %g, is not from 0 to 1", i + 1, fraction);
        out[i] = ok ? (uint8_t)lround(255 * fraction) : 0;
    }
    mv_buffer_release(&fractions);
    return ok;
}

bool mv_vtk_array_check(const mv_vtk_array *array, mv_bytes file, size_t count, mv_error *error) {
    if (array->encoding == MV_VTK_ASCII)
        return count <= array->end - array->start ||
               mv_fail(error, "too short: expected %zu numbers, found %zu characters", count,
                       array->end - array->start);
    block_reader reader;
    bool ok = open_blocks(&reader, array, file, count, error);
    close_blocks(&reader);
    return ok;
}

bool mv_vtk_array_decode(const mv_vtk_array *array, const mv_buffer *file, size_t count,
                         const mv_context *context, uint8_t *out, mv_error *error) {
    const mv_bytes whole = {file->bytes, file->size};
    if (array->encoding == MV_VTK_ASCII)
        return decode_text(array, whole, count, out, error);
    block_reader reader;
    bool ok = open_blocks(&reader, array, whole, count, error);
    reader.file = file;
    reader.out = out;
    ok = ok &&
         mv_parallel_for(context, mv_divide_up(reader.block_count, blocks_per_task(&reader)),
                         decode_blocks, &reader, error) &&
         (!is_swapped(array) || mv_parallel_for(context, mv_divide_up(reader.bytes, BYTES_PER_TASK),
                                                swap_part, &reader, error));
    for (size_t i = count; ok && array->is_bits && i-- > 0;)
        out[i] = out[i / 8] >> (7 - i % 8) & 1;
    close_blocks(&reader);
    return ok;
}

size_t mv_vtk_array_plain_start(const mv_vtk_array *array) {
    return array->encoding != MV_VTK_RAW || array->compressor || array->is_bits || is_swapped(array)
               ? 0
               : array->start + array->count_bytes;
}
