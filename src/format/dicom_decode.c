/* DICOM: decoding one frame into interleaved samples. */
#include <stdlib.h>

#include "base/binary.h"
#include "base/memory.h"
#include "format/dicom_pixels.h"

#define ITEM_TAG "\xfe\xff\x00\xe0"

enum { RLE_HEADER_BYTES = 64, MAX_RLE_RATIO = 64 };

/* What the header of a compressed stream says. */
typedef struct {
    mv_dicom_stream stream;
    bool is_ybr; /* the decoder gives luminance and chrominance */
} stream_header;

bool mv_dicom_take_fragment(mv_bytes *list, mv_bytes *fragment) {
    if (list->size < 8 || memcmp(list->bytes, ITEM_TAG, 4) != 0)
        return false;
    *fragment = (mv_bytes){list->bytes + 8, mv_uint32_at(list->bytes + 4, false)};
    if (fragment->size > list->size - 8)
        return false;
    *list = mv_bytes_after(*list, 8 + fragment->size);
    return true;
}

static bool fail_stream(mv_error *error) {
    return mv_fail(error, "its compressed pixels are cut short or damaged; get the file again");
}

/* Reads the segments of a JPEG or JPEG-LS stream up to its frame header. A JFIF segment, or
 * components named R, G and B, overrule what DICOM's header says of the colours. */
static bool read_jpeg_header(mv_bytes rest, stream_header *header) {
    enum { APP0 = 0xe0, SOF_LOSSLESS = 0xc3, SOF_JPEG_LS = 0xf7, SOI = 0xd8 };
    bool is_jfif = false;
    while (rest.size >= 13 && rest.bytes[0] == 0xff) {
        const uint8_t *at = rest.bytes;
        int marker = at[1];
        if ((marker >= 0xc0 && marker <= SOF_LOSSLESS) || marker == SOF_JPEG_LS) {
            mv_dicom_stream *stream = &header->stream;
            stream->codec = marker == SOF_JPEG_LS    ? MV_DICOM_JPEG_LS
                            : marker == SOF_LOSSLESS ? MV_DICOM_JPEG_LOSSLESS
                                                     : MV_DICOM_JPEG;
            stream->sample_bytes = at[4] > 8 ? 2 : 1;
            stream->rows = mv_uint16_at(at + 5, true);
            stream->columns = mv_uint16_at(at + 7, true);
            stream->samples = at[9];
            if (stream->codec == MV_DICOM_JPEG && stream->samples == 3)
                header->is_ybr = at[10] != 'R' && (is_jfif || header->is_ybr);
            return true;
        }
        is_jfif |= marker == APP0 && memcmp(at + 4, "JFIF", 4) == 0;
        rest = mv_bytes_after(rest, marker == 0xff  ? 1
                                    : marker == SOI ? 2
                                                    : 2 + (size_t)mv_uint16_at(at + 2, true));
    }
    return false;
}

/* Reads the SIZ segment of JPEG 2000. Any boxes of a JP2 file before it are dropped. */
static bool read_jpeg_2000_header(mv_bytes all, stream_header *header) {
    enum { SIZ_BYTES = 42, COD_TRANSFORM = 8 };
    const uint8_t *at = memmem(all.bytes, all.size, "\xff\x4f\xff\x51", 4);
    mv_bytes rest = mv_bytes_after(all, at ? (size_t)(at - all.bytes) : all.size);
    if (!at || rest.size < SIZ_BYTES)
        return false;
    mv_dicom_stream *stream = &header->stream;
    stream->bytes = at;
    stream->size = rest.size;
    stream->codec = MV_DICOM_JPEG_2000;
    stream->columns = mv_uint32_at(at + 8, true) - mv_uint32_at(at + 16, true);
    stream->rows = mv_uint32_at(at + 12, true) - mv_uint32_at(at + 20, true);
    stream->samples = mv_uint16_at(at + 40, true);
    /* If the COD segment names a colour transform, the decoder gives RGB. */
    for (rest = mv_bytes_after(rest, 2); rest.size > COD_TRANSFORM && rest.bytes[0] == 0xff;
         rest = mv_bytes_after(rest, 2 + (size_t)mv_uint16_at(rest.bytes + 2, true))) {
        if (rest.bytes[1] == 0x52) {
            header->is_ybr &= !rest.bytes[COD_TRANSFORM];
            break;
        }
    }
    return true;
}

static bool read_stream_header(mv_bytes bytes, const mv_dicom_encoding *encoding,
                               stream_header *header, mv_error *error) {
    size_t width = mv_types[encoding->type].bytes;
    *header = (stream_header){{bytes.bytes, bytes.size, .sample_bytes = width},
                              encoding->colors == MV_DICOM_YBR};
    if (encoding->compression == MV_DICOM_RLE)
        return (bytes.size >= RLE_HEADER_BYTES &&
                (size_t)mv_int32_at(bytes.bytes, false) == encoding->samples * width &&
                mv_dicom_sample_count(encoding) * width <= bytes.size * MAX_RLE_RATIO) ||
               fail_stream(error);
    if (!bytes.size ||
        !(encoding->compression == MV_DICOM_ANY_JPEG ? read_jpeg_header(bytes, header)
                                                     : read_jpeg_2000_header(bytes, header)))
        return fail_stream(error);
    const mv_dicom_stream *stream = &header->stream;
    if (stream->sample_bytes > width)
        return mv_fail(error, "its compressed samples have more bits than BitsAllocated");
    return (stream->columns == encoding->columns && stream->rows == encoding->rows &&
            stream->samples == encoding->samples) ||
           mv_fail(error,
                   "its header gives %zu x %zu x %zu samples, but its compressed pixels have "
                   "%zu x %zu x %zu",
                   encoding->columns, encoding->rows, encoding->samples, stream->columns,
                   stream->rows, stream->samples);
}

bool mv_dicom_check_stream(mv_bytes stream, const mv_dicom_encoding *encoding, mv_error *error) {
    stream_header header;
    return read_stream_header(stream, encoding, &header, error);
}

/* Decodes one segment of PackBits into `count` bytes that lie `stride` apart. */
static bool unpack_runs(mv_bytes from, uint8_t *to, size_t count, size_t stride) {
    while (count && from.size > 1) {
        size_t code = *from.bytes, run = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
        run = run < count ? run : count;
        size_t used = code < 128 ? run : code > 128;
        if (used >= from.size)
            return false;
        for (size_t i = 0; i < run; i++)
            to[i * stride] = from.bytes[code < 128 ? 1 + i : 1];
        to += run * stride;
        count -= run;
        from = mv_bytes_after(from, 1 + used);
    }
    return !count;
}

/* RLE has a segment for each byte of each sample, the high byte first. DCMTK's decoder trusts their
 * offsets and fills a short one in silence, so it is not used. */
static bool decode_rle(mv_bytes stream, const mv_dicom_encoding *encoding, uint8_t *samples) {
    size_t width = mv_types[encoding->type].bytes, segments = width * encoding->samples;
    for (size_t s = 0; s < segments; s++) {
        size_t start = mv_uint32_at(stream.bytes + 4 + 4 * s, false);
        size_t end = s + 1 < segments ? mv_uint32_at(stream.bytes + 8 + 4 * s, false) : stream.size;
        if (start > end || end > stream.size ||
            !unpack_runs((mv_bytes){stream.bytes + start, end - start},
                         samples + s / width * width + (width - 1 - s % width),
                         encoding->columns * encoding->rows, segments))
            return false;
    }
    return true;
}

static bool decode_stream(const mv_dicom_module *module, const mv_dicom_encoding *encoding,
                          mv_bytes bytes, void *samples, bool *is_ybr, mv_error *error) {
    stream_header header;
    if (!read_stream_header(bytes, encoding, &header, error))
        return false;
    *is_ybr = header.is_ybr;
    if (encoding->compression == MV_DICOM_RLE)
        return decode_rle(bytes, encoding, samples) || fail_stream(error);
    mv_dicom_status status = module->decode(&header.stream, samples);
    if (status != MV_DICOM_OK)
        return status == MV_DICOM_NO_MEMORY ? mv_fail_memory(error, 0) : fail_stream(error);
    /* A JPEG stream may have narrower samples than the header allots. */
    size_t from = header.stream.sample_bytes, to = mv_types[encoding->type].bytes;
    for (size_t i = mv_dicom_sample_count(encoding); from < to && i-- > 0;)
        mv_set_voxel(samples, to == 2 ? MV_UINT16 : MV_UINT32, i,
                     mv_voxel_at(samples, from == 1 ? MV_UINT8 : MV_UINT16, i));
    return true;
}

static bool decode_fragments(const mv_dicom_module *module, const mv_dicom_encoding *encoding,
                             mv_bytes list, void *samples, bool *is_ybr, mv_error *error) {
    mv_bytes fragment, rest = list;
    if (mv_dicom_take_fragment(&rest, &fragment) && !rest.size)
        return decode_stream(module, encoding, fragment, samples, is_ybr, error);
    uint8_t *joined = mv_alloc(list.size, 1, error);
    if (!joined)
        return false;
    size_t size = 0;
    for (; mv_dicom_take_fragment(&list, &fragment); size += fragment.size)
        memcpy(joined + size, fragment.bytes, fragment.size);
    bool ok = decode_stream(module, encoding, (mv_bytes){joined, size}, samples, is_ybr, error);
    free(joined);
    return ok;
}

/* The place within a native frame of the interleaved sample `i`. */
static size_t stored_index(const mv_dicom_encoding *encoding, size_t i) {
    if (encoding->is_planar)
        return i % 3 * encoding->columns * encoding->rows + i / 3;
    if (encoding->colors == MV_DICOM_YBR_422) /* two pixels are stored as Y, Y, Cb, Cr */
        return i / 6 * 4 + (i % 3 ? 1 + i % 3 : i / 3 % 2);
    return i;
}

static void copy_native(const mv_dicom_encoding *encoding, const uint8_t *all, size_t index,
                        uint8_t *samples) {
    size_t count = mv_dicom_sample_count(encoding), width = mv_types[encoding->type].bytes;
    size_t first_bit = index * mv_dicom_native_frame_bits(encoding);
    size_t swap = encoding->swap_width - 1;
    if (encoding->bits_allocated == 1) {
        for (size_t i = 0, bit = first_bit; i < count; i++, bit++)
            samples[i] = all[bit / 8 ^ swap] >> bit % 8 & 1;
    } else if (!swap && !encoding->is_planar && encoding->colors != MV_DICOM_YBR_422) {
        memcpy(samples, all + first_bit / 8, count * width);
    } else {
        for (size_t i = 0; i < count; i++)
            for (size_t b = 0, at = first_bit / 8 + stored_index(encoding, i) * width; b < width;
                 b++)
                *samples++ = all[(at + b) ^ swap];
    }
}

#define KEEP_BITS(c_type)                                                                          \
    for (size_t i = 0; i < count; i++)                                                             \
    ((c_type *)samples)[i] = (c_type)(((((c_type *)samples)[i] & mask) ^ sign) - sign)

/* Clears the bits above the stored ones, or fills them with the sign. */
static void keep_stored_bits(const mv_dicom_encoding *encoding, void *samples) {
    size_t count = mv_dicom_sample_count(encoding);
    uint32_t top = 1U << (encoding->bits_stored - 1), mask = 2 * top - 1;
    uint32_t sign = mv_dicom_is_signed(encoding) ? top : 0;
    if (encoding->bits_allocated == 8)
        KEEP_BITS(uint8_t);
    else if (encoding->bits_allocated == 16)
        KEEP_BITS(uint16_t);
    else
        KEEP_BITS(uint32_t);
}

/* The coefficients are those of ITU-R BT.601, over the full range. */
static void convert_to_rgb(const mv_dicom_encoding *encoding, void *samples) {
    double middle = (double)(1U << (encoding->bits_stored - 1));
    for (size_t i = 0; i < mv_dicom_sample_count(encoding); i += 3) {
        double y = mv_voxel_at(samples, encoding->type, i);
        double cb = mv_voxel_at(samples, encoding->type, i + 1) - middle;
        double cr = mv_voxel_at(samples, encoding->type, i + 2) - middle;
        const double rgb[3] = {y + 1.402 * cr, y - 0.344136 * cb - 0.714136 * cr, y + 1.772 * cb};
        for (size_t c = 0; c < 3; c++)
            mv_set_voxel(samples, encoding->type, i + c, mv_clamp(rgb[c] + 0.5, 0, 2 * middle - 1));
    }
}

bool mv_dicom_decode(const mv_dicom_module *module, const mv_dicom_encoding *encoding,
                     mv_bytes stored, size_t index, void *samples, mv_error *error) {
    bool is_ybr = encoding->colors >= MV_DICOM_YBR;
    if (encoding->compression == MV_DICOM_NATIVE)
        copy_native(encoding, stored.bytes, index, samples);
    else if (!decode_fragments(module, encoding, stored, samples, &is_ybr, error))
        return false;
    if (encoding->bits_stored < encoding->bits_allocated)
        keep_stored_bits(encoding, samples);
    if (is_ybr)
        convert_to_rgb(encoding, samples);
    return true;
}
