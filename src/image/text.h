/* UTF-8 text on a canvas. A byte that is not UTF-8 shows as U+FFFD. Lengths are in pixels. */
#ifndef MV_IMAGE_TEXT_H
#define MV_IMAGE_TEXT_H

#include "image/canvas.h"

typedef struct {
    double size; /* of the em */
    /* Which point of the text is put in place, as it reads. x: 0 the start of each line, 1 its end.
     * y: 0 the top of the first line's capitals, 1 the last baseline. */
    mv_point2 anchor;
    bool is_turned;   /* to read upwards */
    double max_width; /* longer lines are broken, between words if possible; 0 for no limit */
    int max_lines;    /* an ellipsis stands for the rest; 0 for no limit */
} mv_text_style;

/* Of the longest line. */
double mv_text_width(const mv_font *font, const char *text, const mv_text_style *style);

void mv_canvas_text(mv_canvas *canvas, const char *text, mv_point2 at, const mv_text_style *style,
                    const mv_paint *paint);

#endif
