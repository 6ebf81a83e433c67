#include "overlay/sheet.h"

/* In ems: to a region's edges, and between two overlays. */
#define MARGIN 1.0
#define GAP 0.8

/* Overlays stack above one another before they stand side by side. */
#define SIDEWAYS_COST 8

mv_area mv_sheet_panel(const mv_sheet *sheet, size_t panel) {
    const mv_panel *one = &sheet->panels[panel];
    return (mv_area){one->left, 0, one->left + one->width, sheet->picture.bottom};
}

mv_point mv_sheet_room(const mv_sheet *sheet, mv_area region) {
    double margins = 2 * MARGIN * sheet->em;
    return (mv_point){mv_max(region.right - region.left - margins, 1),
                      mv_max(region.bottom - region.top - margins, 1)};
}

double mv_sheet_pixels(const mv_sheet *sheet, double ems) {
    return mv_max(round(ems * sheet->em), 1);
}

/* Places are those of an overlay's top left corner. */
typedef struct {
    mv_point size, wanted;
    mv_area allowed;
    mv_point best;
    double cost; /* of the best; infinite until there is one */
} search;

static void consider(const mv_sheet *sheet, search *state, mv_point place) {
    double cost = SIDEWAYS_COST * fabs(place.x - state->wanted.x) + fabs(place.y - state->wanted.y);
    const mv_area *allowed = &state->allowed;
    if (cost >= state->cost || place.x < allowed->left || place.x > allowed->right ||
        place.y < allowed->top || place.y > allowed->bottom)
        return;
    mv_area area = {place.x, place.y, place.x + state->size.x, place.y + state->size.y};
    area = mv_area_grown(area, 0.99 * GAP * sheet->em);
    for (size_t i = 0; i < sheet->placed_count; i++)
        if (!mv_area_is_empty(mv_area_shared(area, sheet->placed[i])))
            return;
    state->best = place;
    state->cost = cost;
}

static void consider_column(const mv_sheet *sheet, search *state, double x) {
    double gap = GAP * sheet->em;
    consider(sheet, state, (mv_point){x, state->wanted.y});
    for (size_t i = 0; i < sheet->placed_count; i++) {
        consider(sheet, state, (mv_point){x, sheet->placed[i].top - gap - state->size.y});
        consider(sheet, state, (mv_point){x, sheet->placed[i].bottom + gap});
    }
}

static double between(double low, double high, int side) {
    return side < 0 ? low : side > 0 ? high : (low + high) / 2;
}

/* The nearest free place is the wanted one, or else lies against something already placed. */
static search find_place(const mv_sheet *sheet, mv_point size, mv_area region,
                         mv_position position) {
    mv_area allowed = mv_area_grown(region, -MARGIN * sheet->em);
    allowed.right -= size.x;
    allowed.bottom -= size.y;
    mv_point wanted = {between(allowed.left, allowed.right, position.x),
                       between(allowed.top, allowed.bottom, position.y)};
    double gap = GAP * sheet->em;
    search state = {size, wanted, mv_area_grown(allowed, 1e-6), wanted, INFINITY};
    consider_column(sheet, &state, wanted.x);
    for (size_t i = 0; i < sheet->placed_count; i++) {
        consider_column(sheet, &state, sheet->placed[i].left - gap - size.x);
        consider_column(sheet, &state, sheet->placed[i].right + gap);
    }
    return state;
}

double mv_sheet_detour(const mv_sheet *sheet, mv_point size, mv_area region, mv_position position) {
    search found = find_place(sheet, size, region, position);
    return isfinite(found.cost) ? fabs(found.best.x - found.wanted.x) : INFINITY;
}

void mv_sheet_place(mv_sheet *sheet, mv_area region, mv_position position) {
    mv_canvas *canvas = sheet->canvas;
    mv_area drawn = canvas->extent;
    if (!mv_area_is_empty(drawn)) {
        mv_point size = {drawn.right - drawn.left, drawn.bottom - drawn.top};
        search found = find_place(sheet, size, region, position);
        mv_point by = {found.best.x - drawn.left, found.best.y - drawn.top};
        mv_canvas_move(canvas, (mv_point){round(by.x), round(by.y)});
        sheet->is_crowded |= !isfinite(found.cost);
        if (sheet->placed_count < MV_MOST_PLACED)
            sheet->placed[sheet->placed_count++] = mv_area_moved(drawn, by);
    }
    mv_canvas_begin(canvas);
}
