/* A display list of anti-aliased marks (boxes, lines and glyphs), which can be rasterised for
 * any rows of a picture. It holds no pixels, so its size does not depend on the picture's. Lengths
 * are in pixels; pixel (0, 0) spans 0..1. */
#ifndef MV_IMAGE_CANVAS_H
#define MV_IMAGE_CANVAS_H

#include "image/font.h"
#include "image/png.h"

typedef struct {
    double color[4]; /* RGBA in 0..1, not premultiplied */
    bool has_halo;   /* the mark gets a soft outline in the canvas's `halo_color` */
} mv_paint;

typedef enum { MV_MARK_BOX, MV_MARK_LINE, MV_MARK_GLYPH } mv_mark_kind;

typedef struct {
    mv_point2 from, to; /* the ends are round */
    double radius;      /* half the line's width */
} mv_stroke;

typedef struct {
    mv_mark_kind kind;
    mv_paint paint;
    mv_area area; /* the box itself; for other marks, the bounds to which painting is clipped */
    union {
        mv_stroke line;
        mv_glyph glyph;
    };
} mv_mark;

/* Later marks are composited over earlier ones. Consecutive marks of one colour are first merged by
 * their maximum alpha, so that their joints do not show. All halos are merged in the same way, and
 * lie just below the first mark that has one. */
typedef struct {
    mv_font *font;
    mv_mark *marks;
    size_t count, capacity;
    double halo_color[4], halo_width;
    mv_area extent;       /* the bounds of the current group; see mv_canvas_begin */
    size_t first;         /* the index of that group's first mark */
    size_t refused_bytes; /* the size of a failed allocation; if not 0, rasterising fails */
} mv_canvas;

/* Release the canvas even if this fails. */
bool mv_canvas_create(mv_canvas *canvas, mv_error *error);
void mv_canvas_release(mv_canvas *canvas);

void mv_canvas_box(mv_canvas *canvas, mv_area area, const mv_paint *paint);
void mv_canvas_line(mv_canvas *canvas, mv_stroke line, const mv_paint *paint);
/* Adds a line that is clipped to `limit`. The extent is unchanged. */
void mv_canvas_line_within(mv_canvas *canvas, mv_stroke line, mv_area limit, const mv_paint *paint);

/* Adds a glyph. The extent is unchanged, since a text's extent is that of its line boxes, whatever
 * its letters. */
void mv_canvas_glyph(mv_canvas *canvas, mv_glyph glyph, const mv_paint *paint);

/* Starts a group of marks, which can be drawn anywhere, measured by `extent`, and then moved or
 * removed. */
void mv_canvas_begin(mv_canvas *canvas);
void mv_canvas_extend(mv_canvas *canvas, mv_area area); /* grows the group's extent */
void mv_canvas_move(mv_canvas *canvas, mv_point2 by);   /* translates the group */
void mv_canvas_remove_group(mv_canvas *canvas);         /* removes the group's marks */

static inline mv_area mv_area_grown(mv_area area, double by) {
    return (mv_area){area.left - by, area.top - by, area.right + by, area.bottom + by};
}

static inline mv_area mv_area_moved(mv_area area, mv_point2 by) {
    return (mv_area){area.left + by.x, area.top + by.y, area.right + by.x, area.bottom + by.y};
}

static inline bool mv_area_is_empty(mv_area area) {
    return !(area.left < area.right && area.top < area.bottom);
}

/* The intersection of two areas, which may be empty. */
mv_area mv_area_intersection(mv_area a, mv_area b);

#endif
