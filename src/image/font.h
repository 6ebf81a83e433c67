/* The one font, DejaVu Sans, which is compiled in. Lengths are in ems unless they say pixels. */
#ifndef MV_IMAGE_FONT_H
#define MV_IMAGE_FONT_H

#include <stdint.h>

#include "base/error.h"

#define MV_FONT_ASCENT 0.76
#define MV_FONT_DESCENT 0.24
#define MV_FONT_CAPITAL 0.73 /* the height of a capital letter */

typedef struct mv_font mv_font;

/* In pixels, with y down. */
typedef struct {
    double x, y;
} mv_point2;

typedef struct {
    double left, top, right, bottom;
} mv_area;

/* A glyph, with its size and position in the picture. */
typedef struct {
    int index;        /* from mv_font_index */
    bool is_turned;   /* rotated by a quarter turn, to read upwards */
    double size;      /* pixels per em */
    mv_point2 origin; /* on the baseline */
} mv_glyph;

/* Release the font with free(). */
mv_font *mv_font_open(mv_error *error);

/* Returns a character's glyph index. A character that the font lacks gets an empty box. */
int mv_font_index(const mv_font *font, uint32_t character);
double mv_font_advance(const mv_font *font, int index);
double mv_font_kerning(const mv_font *font, int left, int right);

/* The bounds, in whole pixels, that the glyph may touch. They are empty for a space. */
mv_area mv_glyph_area(const mv_font *font, const mv_glyph *glyph);

/* Returns the glyph's coverage of each pixel of mv_glyph_area, from 0 to 255, row by row. The
 * caller frees it. */
uint8_t *mv_glyph_rasterize(const mv_font *font, const mv_glyph *glyph, mv_error *error);

/* mv_glyph_trace flattens a glyph's contours to line segments, and calls `take` for each. */
typedef void mv_outline_fn(void *user, mv_point2 from, mv_point2 to);
bool mv_glyph_trace(const mv_font *font, const mv_glyph *glyph, mv_outline_fn *take, void *user,
                    mv_error *error);

#endif
