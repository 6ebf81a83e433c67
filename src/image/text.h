/* UTF-8 text on a canvas. A byte that is not UTF-8 shows as U+FFFD. Lengths are in pixels. */
#ifndef MV_IMAGE_TEXT_H
#define MV_IMAGE_TEXT_H

#include "image/canvas.h"

typedef struct {
    double size; /* the em size */
    /* The point of the text that is placed at the given position, in the text's own orientation. x
     * runs from 0 at the start of each line to 1 at its end. y runs from 0 at the top of the first
     * line's capitals to 1 at the last baseline. */
    mv_point2 anchor;
    bool is_turned;   /* rotated by a quarter turn, to read upwards */
    double max_width; /* longer lines are broken, between words if possible; 0 for no limit */
    int max_lines;    /* an ellipsis stands for the rest; 0 for no limit */
} mv_text_style;

/* The width of the text's longest line, after line breaking. */
double mv_text_width(const mv_font *font, const char *text, const mv_text_style *style);

/* Adds the text's glyphs with its anchor at `at`, and grows the canvas's extent by its lines. */
void mv_canvas_text(mv_canvas *canvas, const char *text, mv_point2 at, const mv_text_style *style,
                    const mv_paint *paint);

#endif
