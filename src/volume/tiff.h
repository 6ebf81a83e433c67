/* What the files of the TIFF reader share: tiff_file.c walks the directories, tiff_pixels.c decodes
 * a page, tiff_stack.c makes sense of the pages, and tiff.c puts files and folders together. */
#ifndef MV_VOLUME_TIFF_H
#define MV_VOLUME_TIFF_H

#include <tiffio.h>

#include "volume/header.h"

/* What all pages of a stack have in common. */
typedef struct {
    uint32_t width, height;
    uint16_t samples, bits, sample_format;
    uint16_t is_planar; /* each sample has a plane of its own */
} mv_tiff_shape;

typedef struct {
    TIFF *tiff;
    mv_tiff_shape shape;
    uint64_t *pages; /* their directories' offsets, without thumbnails */
    size_t page_count, page_capacity;
    /* Where the pixels start if they are plain and follow each other to the last page; else 0. */
    uint64_t plain_start;
    bool is_compressed;
} mv_tiff_file;

/* With `lists_pages`, also walks the directories and returns to the first. Close the file whether
 * or not this worked. */
bool mv_tiff_open(mv_tiff_file *file, const char *path, bool lists_pages, mv_error *error);
void mv_tiff_close(mv_tiff_file *file);

/* Makes the directory at `offset` libtiff's current one. */
bool mv_tiff_turn_to(mv_tiff_file *file, uint64_t offset, mv_error *error);

/* Fails with what libtiff has last complained of in this thread. */
bool mv_tiff_fail(mv_error *error);

bool mv_tiff_type(const mv_tiff_shape *shape, mv_type *type, mv_error *error);
size_t mv_tiff_sample_bytes(const mv_tiff_shape *shape); /* once packed bits are widened */
size_t mv_tiff_page_bytes(const mv_tiff_shape *shape);
bool mv_tiff_same_shape(const mv_tiff_shape *a, const mv_tiff_shape *b, mv_error *error);

/* Decodes the page whose directory is at `offset`, which must have this shape. */
bool mv_tiff_read_page(mv_tiff_file *file, uint64_t offset, const mv_tiff_shape *shape,
                       uint8_t *out, mv_error *error);

/* Appends the axes that the pages run through, and sets the placement and the values' scale, from
 * the first page's description, which may tell of planes without a directory. */
bool mv_tiff_read_stack(const mv_tiff_file *file, mv_header *header, mv_error *error);

#endif
