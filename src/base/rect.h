/* Rectangles of pixels. */
#ifndef MV_BASE_RECT_H
#define MV_BASE_RECT_H

#include <stdbool.h>

#include "kernel/data.h"

static inline int mv_rect_side(mv_rect rect, int axis) {
    return rect.end[axis] - rect.first[axis];
}

static inline bool mv_rect_is_empty(mv_rect rect) {
    return mv_rect_side(rect, 0) <= 0 || mv_rect_side(rect, 1) <= 0;
}

/* The smallest rectangle that holds both. */
static inline mv_rect mv_rect_union(mv_rect a, mv_rect b) {
    if (mv_rect_is_empty(a) || mv_rect_is_empty(b))
        return mv_rect_is_empty(a) ? b : a;
    for (int i = 0; i < 2; i++) {
        a.first[i] = a.first[i] < b.first[i] ? a.first[i] : b.first[i];
        a.end[i] = a.end[i] > b.end[i] ? a.end[i] : b.end[i];
    }
    return a;
}

/* The intersection of the two, which may be empty. */
static inline mv_rect mv_rect_intersect(mv_rect rect, mv_rect outer) {
    for (int a = 0; a < 2; a++) {
        rect.first[a] = rect.first[a] > outer.first[a] ? rect.first[a] : outer.first[a];
        rect.end[a] = rect.end[a] < outer.end[a] ? rect.end[a] : outer.end[a];
    }
    return rect;
}

/* The rectangle with one more pixel on each side, as far as `outer` allows. */
static inline mv_rect mv_rect_grow(mv_rect rect, mv_rect outer) {
    mv_rect grown = {{rect.first[0] - 1, rect.first[1] - 1}, {rect.end[0] + 1, rect.end[1] + 1}};
    return mv_rect_is_empty(rect) ? rect : mv_rect_intersect(grown, outer);
}

#endif
