/* Writing a PNG a strip at a time. The file appears whole or not at all. */
#ifndef MV_IMAGE_PNG_H
#define MV_IMAGE_PNG_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    int width, height;
    int channels;  /* 3 or 4 */
    int bit_depth; /* 8, or 16 with the high byte first */
    int pixel_revision;
} mv_png_format;

typedef struct mv_png mv_png;

/* `path` ("-" is standard output) must outlive the writer. End with one of the last two. */
mv_png *mv_png_open(const char *path, const mv_png_format *format, mv_error *error);
bool mv_png_write_rows(mv_png *png, const uint8_t *rows, int count, mv_error *error);
bool mv_png_commit(mv_png *png, mv_error *error);
void mv_png_discard(mv_png *png);

#endif
