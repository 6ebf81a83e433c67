/* The pixels that a canvas's marks cover in some rows of a picture, each with the colour that the
 * marks give it together. Rasterising takes far longer than compositing, and needs no picture, so
 * it can be done while another picture is drawn. */
#ifndef MV_IMAGE_RASTER_H
#define MV_IMAGE_RASTER_H

#include "image/canvas.h"

enum { MV_RASTER_BAND_ROWS = 32 };

typedef struct {
    uint32_t index;   /* of the pixel, counted row by row through its band */
    uint16_t rgba[4]; /* premultiplied */
} mv_fragment;

typedef struct {
    mv_fragment *fragments;
    size_t count, capacity;
} mv_raster_band;

typedef struct {
    int top, count; /* the rows */
    mv_raster_band *bands;
    size_t band_count;
} mv_raster;

/* Rasterises `count` rows from row `top` of a picture that is `width` wide. A pixel's result does
 * not depend on which other rows are asked for. Release the raster even if this fails. */
bool mv_rasterize(mv_raster *raster, const mv_canvas *canvas, int width, int top, int count,
                  const mv_context *context, mv_error *error);

/* Lays the raster over its rows of a picture, to the first of which `rows` points. */
void mv_raster_composite(const mv_raster *raster, const mv_png_format *format, uint8_t *rows,
                         const mv_context *context);

void mv_raster_release(mv_raster *raster);

#endif
