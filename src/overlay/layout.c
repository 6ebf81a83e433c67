#include "overlay/layout.h"

/* In ems: the margin at a region's edges, and the gap between two overlays. */
#define MARGIN 1.0
#define GAP 0.8

/* A sideways move costs this many times a vertical one, so overlays stack before they stand side by
 * side. */
#define SIDEWAYS_COST 8

mv_point2 mv_layout_room(const mv_overlay_layout *layout, mv_area region) {
    double margins = 2 * MARGIN * layout->em;
    return (mv_point2){mv_max(region.right - region.left - margins, 1),
                       mv_max(region.bottom - region.top - margins, 1)};
}

double mv_layout_pixels(const mv_overlay_layout *layout, double ems) {
    return mv_max(round(ems * layout->em), 1);
}

/* The search for a free place. A place is the position of an overlay's top left corner. */
typedef struct {
    mv_point2 size, wanted;
    mv_area allowed;
    mv_point2 best;
    double cost; /* of the best; infinite until there is one */
} place_search;

static void consider(const mv_overlay_layout *layout, place_search *state, mv_point2 place) {
    double cost = SIDEWAYS_COST * fabs(place.x - state->wanted.x) + fabs(place.y - state->wanted.y);
    const mv_area *allowed = &state->allowed;
    if (cost >= state->cost || place.x < allowed->left || place.x > allowed->right ||
        place.y < allowed->top || place.y > allowed->bottom)
        return;
    mv_area area = {place.x, place.y, place.x + state->size.x, place.y + state->size.y};
    area = mv_area_grown(area, 0.99 * GAP * layout->em);
    for (size_t i = 0; i < layout->placed_count; i++)
        if (!mv_area_is_empty(mv_area_intersection(area, layout->placed[i])))
            return;
    state->best = place;
    state->cost = cost;
}

static void consider_column(const mv_overlay_layout *layout, place_search *state, double x) {
    double gap = GAP * layout->em;
    consider(layout, state, (mv_point2){x, state->wanted.y});
    for (size_t i = 0; i < layout->placed_count; i++) {
        consider(layout, state, (mv_point2){x, layout->placed[i].top - gap - state->size.y});
        consider(layout, state, (mv_point2){x, layout->placed[i].bottom + gap});
    }
}

static double between(double low, double high, int side) {
    return side < 0 ? low : side > 0 ? high : (low + high) / 2;
}

/* The nearest free place is the wanted one, or else lies against something already placed. */
static place_search find_place(const mv_overlay_layout *layout, mv_point2 size, mv_area region,
                               mv_position position) {
    mv_area allowed = mv_area_grown(region, -MARGIN * layout->em);
    allowed.right -= size.x;
    allowed.bottom -= size.y;
    mv_point2 wanted = {between(allowed.left, allowed.right, position.x),
                        between(allowed.top, allowed.bottom, position.y)};
    double gap = GAP * layout->em;
    place_search state = {size, wanted, mv_area_grown(allowed, 1e-6), wanted, INFINITY};
    consider_column(layout, &state, wanted.x);
    for (size_t i = 0; i < layout->placed_count; i++) {
        consider_column(layout, &state, layout->placed[i].left - gap - size.x);
        consider_column(layout, &state, layout->placed[i].right + gap);
    }
    return state;
}

double mv_layout_detour(const mv_overlay_layout *layout, mv_point2 size, mv_area region,
                        mv_position position) {
    place_search found = find_place(layout, size, region, position);
    return isfinite(found.cost) ? fabs(found.best.x - found.wanted.x) : INFINITY;
}

void mv_layout_place(mv_overlay_layout *layout, mv_area region, mv_position position) {
    mv_canvas *canvas = layout->canvas;
    mv_area drawn = canvas->extent;
    if (!mv_area_is_empty(drawn)) {
        mv_point2 size = {drawn.right - drawn.left, drawn.bottom - drawn.top};
        place_search found = find_place(layout, size, region, position);
        mv_point2 by = {found.best.x - drawn.left, found.best.y - drawn.top};
        mv_canvas_move(canvas, (mv_point2){round(by.x), round(by.y)});
        layout->is_crowded |= !isfinite(found.cost);
        if (layout->placed_count < MV_MAX_PLACED)
            layout->placed[layout->placed_count++] = mv_area_moved(drawn, by);
    }
    mv_canvas_begin(canvas);
}
