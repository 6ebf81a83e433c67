/* A list of anti-aliased marks, which can be painted into any rows of a picture. It holds no
 * pixels, so its size does not depend on the picture's. Lengths are in pixels; pixel (0, 0) spans
 * 0..1. */
#ifndef MV_IMAGE_CANVAS_H
#define MV_IMAGE_CANVAS_H

#include "image/font.h"
#include "image/png.h"

typedef struct {
    double color[4]; /* not premultiplied */
    bool has_halo;
} mv_paint;

typedef enum { MV_MARK_BOX, MV_MARK_LINE, MV_MARK_GLYPH } mv_mark_kind;

typedef struct {
    mv_point2 from, to; /* the ends are round */
    double radius;
} mv_stroke;

typedef struct {
    mv_mark_kind kind;
    mv_paint paint;
    mv_area area; /* all of a box; for the others, a bound and the limit of what is painted */
    union {
        mv_stroke line;
        mv_glyph glyph;
    };
} mv_mark;

/* Later marks cover earlier ones, but a run of one colour merges by the greatest alpha, so its
 * joints do not show. All halos merge too, and lie just below the first mark that has one. */
typedef struct {
    mv_font *font;
    mv_mark *marks;
    size_t count, capacity;
    double halo_color[4], halo_width;
    mv_area extent;       /* of what was added since mv_canvas_begin */
    size_t first;         /* of those marks */
    size_t refused_bytes; /* not 0 once a mark was lost for want of memory; painting then fails */
} mv_canvas;

/* Release the canvas whether or not this worked. */
bool mv_canvas_create(mv_canvas *canvas, mv_error *error);
void mv_canvas_release(mv_canvas *canvas);

void mv_canvas_box(mv_canvas *canvas, mv_area area, const mv_paint *paint);
void mv_canvas_line(mv_canvas *canvas, mv_stroke line, const mv_paint *paint);
void mv_canvas_line_within(mv_canvas *canvas, mv_stroke line, mv_area limit, const mv_paint *paint);

/* Leaves the extent alone, which for text is that of its lines, whatever their letters. */
void mv_canvas_glyph(mv_canvas *canvas, mv_glyph glyph, const mv_paint *paint);

/* Starts a group of marks, which can be drawn anywhere, measured, and then moved or taken back. */
void mv_canvas_begin(mv_canvas *canvas);
void mv_canvas_extend(mv_canvas *canvas, mv_area area);
void mv_canvas_move(mv_canvas *canvas, mv_point2 by);
void mv_canvas_take_back(mv_canvas *canvas);

/* Paints `count` whole rows from row `top`. A pixel does not depend on which others are painted. */
bool mv_canvas_paint(const mv_canvas *canvas, const mv_png_format *format, uint8_t *rows, int top,
                     int count, mv_error *error);

static inline mv_area mv_area_grown(mv_area area, double by) {
    return (mv_area){area.left - by, area.top - by, area.right + by, area.bottom + by};
}

static inline mv_area mv_area_moved(mv_area area, mv_point2 by) {
    return (mv_area){area.left + by.x, area.top + by.y, area.right + by.x, area.bottom + by.y};
}

static inline bool mv_area_is_empty(mv_area area) {
    return !(area.left < area.right && area.top < area.bottom);
}

mv_area mv_area_shared(mv_area a, mv_area b);

/* The least area that holds both; an empty one counts for nothing. */
mv_area mv_area_joined(mv_area a, mv_area b);

#endif
