/* Writes a PNG a strip at a time. The file appears whole or not at all, and its bytes depend
 * neither on the number of threads nor on where the strips end. */
#ifndef MV_IMAGE_PNG_H
#define MV_IMAGE_PNG_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/context.h"
#include "image/png_stamp.h"

/* The keys of the tEXt chunks that record `pixel_revision` and `baseline`. */
#define MV_PNG_REVISION_KEY "Pixel revision"
#define MV_PNG_BASELINE_KEY "Baseline"

typedef struct {
    int width, height;
    int channels;         /* 3 or 4 */
    int bit_depth;        /* 8, or 16 with the high byte first */
    int pixel_revision;   /* the MV_PIXEL_REVISION of a rendering; 0 for any other picture */
    const char *baseline; /* a test reference's JSON (batch/regress_baseline.h), or NULL */
    mv_png_stamping stamping;
    double dpi; /* for a pHYs chunk; 0 for none */
} mv_png_format;

static inline size_t mv_png_pixel_bytes(const mv_png_format *format) {
    return (size_t)(format->channels * format->bit_depth / 8);
}

static inline size_t mv_png_row_bytes(const mv_png_format *format) {
    return (size_t)format->width * mv_png_pixel_bytes(format);
}

/* The number of bands that are compressed independently, and so the most threads that can help. */
size_t mv_png_band_count(const mv_png_format *format);

typedef struct mv_png mv_png;

/* `path` ("-" is standard output) must outlive the writer. End with mv_png_commit, after all rows,
 * or with mv_png_discard, which accepts NULL. Both free the writer. */
mv_png *mv_png_open(const char *path, const mv_png_format *format, const mv_context *context,
                    mv_error *error);
bool mv_png_write_rows(mv_png *png, const uint8_t *rows, int count, mv_error *error);
bool mv_png_commit(mv_png *png, mv_error *error);
void mv_png_discard(mv_png *png);

/* These encode a whole picture, to a file or to memory. The caller frees the bytes from
 * mv_png_encode. */
bool mv_png_write(const char *path, const mv_png_format *format, const uint8_t *rows,
                  const mv_context *context, mv_error *error);
uint8_t *mv_png_encode(const mv_png_format *format, const uint8_t *rows, size_t *size,
                       mv_error *error);

#endif
