#include "image/canvas.h"

#include <stdlib.h>

#include "base/linear.h"
#include "base/memory.h"

mv_area mv_area_intersection(mv_area a, mv_area b) {
    return (mv_area){mv_max(a.left, b.left), mv_max(a.top, b.top), mv_min(a.right, b.right),
                     mv_min(a.bottom, b.bottom)};
}

/* The bounding box of two areas. An empty area is ignored. */
static mv_area union_of(mv_area a, mv_area b) {
    if (mv_area_is_empty(a) || mv_area_is_empty(b))
        return mv_area_is_empty(a) ? b : a;
    return (mv_area){mv_min(a.left, b.left), mv_min(a.top, b.top), mv_max(a.right, b.right),
                     mv_max(a.bottom, b.bottom)};
}

bool mv_canvas_create(mv_canvas *canvas, mv_error *error) {
    *canvas = (mv_canvas){.font = mv_font_open(error)};
    return canvas->font != NULL;
}

void mv_canvas_release(mv_canvas *canvas) {
    free(canvas->font);
    free(canvas->marks);
    *canvas = (mv_canvas){0};
}

static void add(mv_canvas *canvas, mv_mark mark) {
    mv_error error;
    if (canvas->refused_bytes || mv_area_is_empty(mark.area))
        return;
    if (mv_reserve(&canvas->marks, &canvas->capacity, canvas->count + 1, sizeof mark, &error))
        canvas->marks[canvas->count++] = mark;
    else
        canvas->refused_bytes = (2 * canvas->count + 1) * sizeof mark;
}

void mv_canvas_box(mv_canvas *canvas, mv_area area, const mv_paint *paint) {
    add(canvas, (mv_mark){MV_MARK_BOX, *paint, .area = area});
    mv_canvas_extend(canvas, area);
}

static mv_area area_of(mv_stroke line) {
    mv_area ends = {mv_min(line.from.x, line.to.x), mv_min(line.from.y, line.to.y),
                    mv_max(line.from.x, line.to.x), mv_max(line.from.y, line.to.y)};
    return mv_area_grown(ends, line.radius);
}

void mv_canvas_line(mv_canvas *canvas, mv_stroke line, const mv_paint *paint) {
    add(canvas, (mv_mark){MV_MARK_LINE, *paint, area_of(line), .line = line});
    mv_canvas_extend(canvas, area_of(line));
}

void mv_canvas_line_within(mv_canvas *canvas, mv_stroke line, mv_area limit,
                           const mv_paint *paint) {
    add(canvas,
        (mv_mark){MV_MARK_LINE, *paint, mv_area_intersection(area_of(line), limit), .line = line});
}

void mv_canvas_glyph(mv_canvas *canvas, mv_glyph glyph, const mv_paint *paint) {
    add(canvas,
        (mv_mark){MV_MARK_GLYPH, *paint, mv_glyph_area(canvas->font, &glyph), .glyph = glyph});
}

void mv_canvas_begin(mv_canvas *canvas) {
    canvas->first = canvas->count;
    canvas->extent = (mv_area){0};
}

void mv_canvas_extend(mv_canvas *canvas, mv_area area) {
    canvas->extent = union_of(canvas->extent, area);
}

static void shift(mv_point2 *point, mv_point2 by) {
    point->x += by.x;
    point->y += by.y;
}

void mv_canvas_move(mv_canvas *canvas, mv_point2 by) {
    canvas->extent = mv_area_moved(canvas->extent, by);
    for (size_t i = canvas->first; i < canvas->count; i++) {
        mv_mark *mark = &canvas->marks[i];
        mark->area = mv_area_moved(mark->area, by);
        if (mark->kind == MV_MARK_GLYPH) {
            shift(&mark->glyph.origin, by);
            mark->area = mv_glyph_area(canvas->font, &mark->glyph);
        } else if (mark->kind == MV_MARK_LINE) {
            shift(&mark->line.from, by);
            shift(&mark->line.to, by);
        }
    }
}

void mv_canvas_remove_group(mv_canvas *canvas) {
    canvas->count = canvas->first;
    mv_canvas_begin(canvas);
}
