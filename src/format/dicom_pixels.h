/* The pixels of one DICOM file: how they are stored, where each frame lies, and decoding one. */
#ifndef MV_FORMAT_DICOM_PIXELS_H
#define MV_FORMAT_DICOM_PIXELS_H

#include "format/dicom_file.h"

typedef enum {
    MV_DICOM_NATIVE, /* not compressed */
    MV_DICOM_RLE,
    MV_DICOM_ANY_JPEG, /* JPEG or JPEG-LS; the stream says which */
    MV_DICOM_ANY_JPEG_2000
} mv_dicom_compression;

/* The photometric interpretation. Those from MV_DICOM_RGB on have three samples. */
typedef enum {
    MV_DICOM_MONOCHROME2,
    MV_DICOM_MONOCHROME1,
    MV_DICOM_PALETTE,
    MV_DICOM_RGB,
    MV_DICOM_YBR,
    MV_DICOM_YBR_422 /* two pixels share their colour; only native pixels are stored so */
} mv_dicom_colors;

typedef struct {
    size_t columns, rows, samples;
    mv_type type; /* of a decoded sample; single bits become bytes */
    int bits_allocated, bits_stored;
    mv_dicom_colors colors;
    mv_dicom_compression compression;
    bool is_planar;
    size_t swap_width; /* native bytes are reversed in groups of this many */
} mv_dicom_encoding;

/* A range of bytes in a file's data set. */
typedef struct {
    size_t start, size;
} mv_dicom_span;

/* The element that holds a file's pixels. */
typedef struct {
    uint32_t tag; /* 0 if the file has no pixels */
    mv_dicom_span value;
    bool is_encapsulated, is_words; /* its value is a list of fragments; its VR is OW */
} mv_dicom_pixel_element;

/* Finds the pixels of a parsed file. Fails if the file ends inside them. */
bool mv_dicom_find_pixels(const mv_dicom_file *file, mv_dicom_pixel_element *pixels,
                          mv_error *error);

/* Reads how the pixels are stored. Fails if they are stored in a way that is not read. */
bool mv_dicom_read_encoding(const mv_dicom_file *file, mv_dicom_pixel_element pixels,
                            mv_dicom_encoding *encoding, mv_error *error);

/* Returns a span for each of `count` frames, which the caller frees. A compressed frame's span has
 * its fragments, and a native frame's has all frames. Fails if the pixels are too few. */
mv_dicom_span *mv_dicom_find_frames(const mv_dicom_file *file, mv_dicom_pixel_element pixels,
                                    const mv_dicom_encoding *encoding, size_t count,
                                    mv_error *error);

/* Takes the first fragment off a list of them. Returns false if no whole fragment is next. */
bool mv_dicom_take_fragment(mv_bytes *list, mv_bytes *fragment);

/* Checks that the start of a compressed frame agrees with the encoding. */
bool mv_dicom_check_stream(mv_bytes stream, const mv_dicom_encoding *encoding, mv_error *error);

/* Decodes frame `index`, whose span holds `stored`. The samples are interleaved, cut to the stored
 * bits, and RGB if there are three. */
bool mv_dicom_decode(const mv_dicom_module *module, const mv_dicom_encoding *encoding,
                     mv_bytes stored, size_t index, void *samples, mv_error *error);

static inline size_t mv_dicom_sample_count(const mv_dicom_encoding *encoding) {
    return encoding->columns * encoding->rows * encoding->samples;
}

static inline size_t mv_dicom_native_frame_bits(const mv_dicom_encoding *encoding) {
    size_t bits = mv_dicom_sample_count(encoding) * (size_t)encoding->bits_allocated;
    return encoding->colors == MV_DICOM_YBR_422 ? bits / 3 * 2 : bits;
}

/* The bytes of frame `index` alone, out of those that its span holds. */
static inline mv_bytes mv_dicom_frame_bytes(const mv_dicom_encoding *encoding, mv_bytes stored,
                                            size_t index) {
    size_t bits = mv_dicom_native_frame_bits(encoding);
    return encoding->compression == MV_DICOM_NATIVE
               ? (mv_bytes){stored.bytes + index * bits / 8, bits / 8}
               : stored;
}

static inline bool mv_dicom_is_signed(const mv_dicom_encoding *encoding) {
    return encoding->type == MV_INT8 || encoding->type == MV_INT16 || encoding->type == MV_INT32;
}

/* A modality LUT, or one colour of a palette. Its entries belong to the file. */
typedef struct {
    const uint8_t *entries;
    mv_type type; /* of an entry */
    size_t count;
    double first; /* the stored value that the first entry is for */
    int shift;    /* an entry is shifted right by this many bits */
} mv_dicom_table;

/* Reads the three tables of a palette, or else the one of the modality LUT. */
bool mv_dicom_read_tables(mv_dicom_node root, const mv_dicom_encoding *encoding,
                          mv_dicom_table tables[3], mv_error *error);

static inline unsigned mv_dicom_look_up(const mv_dicom_table *table, double stored) {
    size_t index = (size_t)mv_clamp(stored - table->first, 0, (double)table->count - 1);
    return (unsigned)mv_voxel_at(table->entries, table->type, index) >> table->shift;
}

#endif
