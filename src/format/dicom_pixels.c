/* DICOM: how a file's pixels are stored, and where its frames lie. */
#include "format/dicom_pixels.h"

#include <stdlib.h>

#include "base/binary.h"
#include "base/memory.h"
#include "base/text.h"

#define SYNTAX_ROOT "1.2.840.10008.1.2."
#define END_OF_ITEMS "\xfe\xff\xdd\xe0"

static bool starts_with(mv_bytes bytes, const char *start, size_t length) {
    return bytes.size >= length && memcmp(bytes.bytes, start, length) == 0;
}

bool mv_dicom_find_pixels(const mv_dicom_file *file, mv_dicom_pixel_element *pixels,
                          mv_error *error) {
    mv_bytes element = mv_bytes_after(file->data, file->parsed_size), fragment;
    size_t head = file->is_explicit ? 12 : 8;
    *pixels = (mv_dicom_pixel_element){0};
    if (element.size < head)
        return true;
    uint32_t tag = (uint32_t)mv_uint16_at(element.bytes, file->big_endian) << 16 |
                   mv_uint16_at(element.bytes + 2, file->big_endian);
    if (tag != MV_TAG_PIXEL_DATA && tag != MV_TAG_FLOAT_PIXEL_DATA &&
        tag != MV_TAG_DOUBLE_FLOAT_PIXEL_DATA)
        return true;
    uint32_t length = mv_uint32_at(element.bytes + head - 4, file->big_endian);
    *pixels = (mv_dicom_pixel_element){
        tag, {file->parsed_size + head, length}, length == UINT32_MAX, element.bytes[5] == 'W'};
    mv_bytes rest = mv_bytes_after(element, head);
    if (!pixels->is_encapsulated)
        return length <= rest.size ||
               mv_fail(error, "is cut short: expected %u bytes of pixels, found %zu", length,
                       rest.size);
    while (mv_dicom_take_fragment(&rest, &fragment))
        continue;
    pixels->value.size = element.size - head - rest.size;
    return starts_with(rest, END_OF_ITEMS, 4) ||
           mv_fail(error, "its compressed pixels are cut short or damaged; get the file again");
}

static bool read_compression(const mv_dicom_file *file, mv_dicom_compression *compression,
                             mv_error *error) {
    const char *uid = file->syntax.text;
    bool is_standard = strncmp(uid, SYNTAX_ROOT, strlen(SYNTAX_ROOT)) == 0;
    const char *ending = is_standard ? uid + strlen(SYNTAX_ROOT) : "";
    long number = strncmp(ending, "4.", 2) == 0 ? strtol(ending + 2, NULL, 10) : 0;
    bool is_htj2k = number >= 201 && number <= 203;
    if (is_htj2k && !file->root.module->decodes_htj2k)
        return mv_fail(error, "its transfer syntax is HTJ2K, which needs OpenJPEG 2.5");
    if (strcmp(ending, "5") == 0)
        *compression = MV_DICOM_RLE;
    else if (number >= 50 && number <= 81)
        *compression = MV_DICOM_ANY_JPEG;
    else if ((number >= 90 && number <= 93) || is_htj2k)
        *compression = MV_DICOM_ANY_JPEG_2000;
    else
        return mv_fail(error,
                       "its transfer syntax is %s, which mvrender does not read; export "
                       "the series uncompressed",
                       number >= 100 && number <= 108   ? "video"
                       : number >= 110 && number <= 112 ? "JPEG XL"
                                                        : "a rare or private one");
    return true;
}

static bool read_colors(mv_dicom_node root, mv_dicom_encoding *encoding, mv_error *error) {
    /* The decoder of JPEG 2000 turns YBR_RCT and YBR_ICT into RGB. */
    static const struct {
        const char *term;
        mv_dicom_colors colors;
    } terms[] = {{"MONOCHROME2", MV_DICOM_MONOCHROME2},
                 {"MONOCHROME1", MV_DICOM_MONOCHROME1},
                 {"PALETTE COLOR", MV_DICOM_PALETTE},
                 {"RGB", MV_DICOM_RGB},
                 {"YBR_RCT", MV_DICOM_RGB},
                 {"YBR_ICT", MV_DICOM_RGB},
                 {"YBR_FULL", MV_DICOM_YBR},
                 {"YBR_FULL_422", MV_DICOM_YBR_422},
                 {"", MV_DICOM_MONOCHROME2}};
    int row = mv_names_find(MV_NAMES(terms),
                            mv_dicom_get_text(root, MV_TAG_PHOTOMETRIC_INTERPRETATION).text);
    if (row < 0)
        return mv_fail(error, "its PhotometricInterpretation is none of MONOCHROME1, MONOCHROME2, "
                              "PALETTE COLOR, RGB and YBR_FULL");
    encoding->colors = terms[row].colors;
    if (encoding->colors == MV_DICOM_YBR_422 && encoding->compression != MV_DICOM_NATIVE)
        encoding->colors = MV_DICOM_YBR;
    encoding->samples = encoding->colors >= MV_DICOM_RGB ? 3 : 1;
    encoding->is_planar =
        encoding->samples > 1 && mv_dicom_get_number(root, MV_TAG_PLANAR_CONFIGURATION, 0) == 1;
    return mv_dicom_get_number(root, MV_TAG_SAMPLES_PER_PIXEL, 1) == (double)encoding->samples ||
           mv_fail(error, "its SamplesPerPixel does not fit its PhotometricInterpretation");
}

static bool read_type(mv_dicom_node root, uint32_t tag, mv_dicom_encoding *encoding,
                      mv_error *error) {
    if (tag != MV_TAG_PIXEL_DATA) {
        encoding->type = tag == MV_TAG_FLOAT_PIXEL_DATA ? MV_FLOAT32 : MV_FLOAT64;
        encoding->bits_allocated = encoding->bits_stored = 8 * (int)mv_types[encoding->type].bytes;
        return (encoding->compression == MV_DICOM_NATIVE && encoding->colors < MV_DICOM_PALETTE) ||
               mv_fail(error, "its floating-point pixels are compressed or coloured");
    }
    double allocated = mv_dicom_get_number(root, MV_TAG_BITS_ALLOCATED, 0);
    double stored = mv_dicom_get_number(root, MV_TAG_BITS_STORED, allocated);
    bool is_signed = mv_dicom_get_number(root, MV_TAG_PIXEL_REPRESENTATION, 0) == 1;
    if (allocated != 8 && allocated != 16 && allocated != 32 &&
        (allocated != 1 || encoding->samples > 1))
        return mv_fail(error, "its BitsAllocated must be 8, 16 or 32, or 1 for one sample");
    if (stored < 1 || stored > allocated)
        return mv_fail(error, "its BitsStored must be from 1 to BitsAllocated");
    encoding->bits_allocated = (int)allocated;
    encoding->bits_stored = (int)stored;
    is_signed &= allocated > 1 && encoding->samples == 1;
    encoding->type = allocated == 32   ? is_signed ? MV_INT32 : MV_UINT32
                     : allocated == 16 ? is_signed ? MV_INT16 : MV_UINT16
                     : is_signed       ? MV_INT8
                                       : MV_UINT8;
    return true;
}

bool mv_dicom_read_encoding(const mv_dicom_file *file, mv_dicom_pixel_element pixels,
                            mv_dicom_encoding *encoding, mv_error *error) {
    double columns = mv_dicom_get_number(file->root, MV_TAG_COLUMNS, 0);
    double rows = mv_dicom_get_number(file->root, MV_TAG_ROWS, 0);
    if (fmin(columns, rows) < 1 || fmax(columns, rows) > UINT16_MAX)
        return mv_fail(error, "its Rows and Columns must be from 1 to %d", UINT16_MAX);
    *encoding = (mv_dicom_encoding){(size_t)columns, (size_t)rows, .samples = 1, .swap_width = 1};
    if ((pixels.is_encapsulated && !read_compression(file, &encoding->compression, error)) ||
        !read_colors(file->root, encoding, error) ||
        !read_type(file->root, pixels.tag, encoding, error))
        return false;
    size_t width = mv_types[encoding->type].bytes;
    if (file->big_endian)
        encoding->swap_width = width == 1 && pixels.is_words ? 2 : width;
    if (encoding->colors == MV_DICOM_YBR_422 && (encoding->columns % 2 || encoding->is_planar))
        return mv_fail(error, "YBR_FULL_422 needs interleaved samples and an even width");
    return mv_dicom_sample_count(encoding) * width < UINT32_MAX ||
           mv_fail(error, "its frames exceed the limit of 4 GiB each");
}

static bool starts_frame(mv_bytes fragment) {
    return starts_with(fragment, "\xff\xd8\xff", 3) ||
           starts_with(fragment, "\xff\x4f\xff\x51", 4) ||
           starts_with(fragment, "\0\0\0\x0cjP  ", 8);
}

/* If there are more fragments than frames, a frame starts at each fragment that starts a stream.
 * That needs no offset table, which is often empty. */
static bool split_fragments(mv_bytes data, mv_bytes list, const mv_dicom_encoding *encoding,
                            mv_dicom_span *frames, size_t count, mv_error *error) {
    mv_bytes fragment, first = {0};
    mv_dicom_take_fragment(&list, &fragment); /* the offset table */
    size_t fragments = 0, found = 0;
    for (mv_bytes rest = list; mv_dicom_take_fragment(&rest, &fragment);)
        fragments++;
    for (const uint8_t *at = list.bytes; mv_dicom_take_fragment(&list, &fragment);
         at = list.bytes) {
        if (!found)
            first = fragment;
        if (!found || fragments == count || starts_frame(fragment)) {
            if (found == count)
                break;
            frames[found++].start = (size_t)(at - data.bytes);
        }
        frames[found - 1].size += (size_t)(list.bytes - at);
    }
    if (found < count)
        return mv_fail(error, "too short: expected %zu compressed frames, found %zu", count, found);
    /* A frame's first fragment need not hold all of the stream's header. */
    return fragments > count || mv_dicom_check_stream(first, encoding, error);
}

mv_dicom_span *mv_dicom_find_frames(const mv_dicom_file *file, mv_dicom_pixel_element pixels,
                                    const mv_dicom_encoding *encoding, size_t count,
                                    mv_error *error) {
    size_t needed = pixels.is_encapsulated
                        ? 8 * count
                        : mv_round_up(mv_divide_up(count * mv_dicom_native_frame_bits(encoding), 8),
                                      encoding->swap_width);
    if (pixels.value.size < needed) {
        mv_error_set(error, MV_BAD_INPUT,
                     "its pixels are too short for %zu x %zu x %zu: expected %zu bytes, found %zu",
                     encoding->columns, encoding->rows, count, needed, pixels.value.size);
        return NULL;
    }
    mv_dicom_span *frames = mv_alloc(count, sizeof *frames, error);
    for (size_t i = 0; frames && !pixels.is_encapsulated && i < count; i++)
        frames[i] = pixels.value;
    mv_bytes list = {file->data.bytes + pixels.value.start, pixels.value.size};
    if (!frames || !pixels.is_encapsulated ||
        split_fragments(file->data, list, encoding, frames, count, error))
        return frames;
    free(frames);
    return NULL;
}

/* A descriptor has the number of entries, the first stored value, and the bits of an entry. Its
 * numbers are 16 bits wide, and writers disagree about their signs. */
static bool read_table(mv_dicom_node node, mv_dicom_tag descriptor_tag, mv_dicom_tag data_tag,
                       const mv_dicom_encoding *encoding, mv_dicom_table *table) {
    mv_dicom_value descriptor = mv_dicom_get(node, descriptor_tag);
    mv_dicom_value data = mv_dicom_get(node, data_tag);
    if (descriptor.size < 6)
        return false;
    size_t count = mv_uint16_at(descriptor.bytes, false);
    *table = (mv_dicom_table){
        data.bytes, .count = count ? count : 1 << 16,
        .first =
            mv_voxel_at(descriptor.bytes, mv_dicom_is_signed(encoding) ? MV_INT16 : MV_UINT16, 1)};
    bool has_words = data.size >= 2 * table->count;
    bool has_wide_entries = mv_uint16_at(descriptor.bytes + 4, false) > 8;
    table->type = has_words ? MV_UINT16 : MV_UINT8;
    table->shift = encoding->colors == MV_DICOM_PALETTE && has_wide_entries ? 8 : 0;
    return has_words || (!has_wide_entries && data.size >= table->count);
}

bool mv_dicom_read_tables(mv_dicom_node root, const mv_dicom_encoding *encoding,
                          mv_dicom_table tables[3], mv_error *error) {
    if (encoding->colors != MV_DICOM_PALETTE)
        return read_table(mv_dicom_first(root, MV_TAG_MODALITY_LUT_SEQUENCE), MV_TAG_LUT_DESCRIPTOR,
                          MV_TAG_LUT_DATA, encoding, tables) ||
               mv_fail(error, "its modality LUT has fewer entries than its descriptor says");
    if (!mv_dicom_get(root, MV_TAG_RED_PALETTE_LUT_DATA).size &&
        mv_dicom_get(root, MV_TAG_SEGMENTED_RED_PALETTE_LUT_DATA).size)
        return mv_fail(error, "it has a segmented palette, which mvrender does not read; export "
                              "the image as RGB");
    for (int c = 0; c < 3; c++)
        if (!read_table(root, MV_TAG_RED_PALETTE_LUT_DESCRIPTOR + c,
                        MV_TAG_RED_PALETTE_LUT_DATA + c, encoding, &tables[c]))
            return mv_fail(error, "its palette is missing, or shorter than its descriptor says");
    return true;
}
