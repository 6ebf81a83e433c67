/* The texts beside points. Each takes the side of its point where it covers least of the others. */
#include <stdlib.h>

#include "base/memory.h"
#include "overlay/edges.h"
#include "plan/geometry_layer.h"

/* In ems. */
#define TEXT 0.72
#define GAP 0.22
#define LONGEST_TEXT 14.0

enum { MOST_TEXTS = 2000 }; /* in a panel */

typedef struct {
    const char *text;
    mv_point2 at;
    double radius; /* in pixels */
    mv_area taken; /* by the text, once it is placed */
} labelled_point;

typedef struct {
    labelled_point *all;
    size_t count;
} point_list;

/* A slice panel shows only the points that its plane cuts. */
static void list_points(point_list *list, const mv_plan *plan, const mv_plan_layer *planned,
                        const mv_panel *panel) {
    const mv_geometry_asset *loaded = planned->geometry_asset;
    mv_affine to_box = mv_invert(&planned->box_to_world);
    mv_area area = mv_area_of_panel(panel);
    for (size_t v = 0; v < loaded->geometry.vertex_count && list->count < MOST_TEXTS; v++) {
        mv_vec point = mv_map_point(&loaded->to_world, loaded->geometry.positions[v]);
        if (!*loaded->geometry.texts[v] || !mv_is_finite_vertex(point) ||
            mv_is_clipped(plan, planned, mv_map_point(&to_box, point)))
            continue;
        if (plan->scene->view.planes.is_given) {
            double depth = mv_dot(mv_sub(point, panel->camera.target), panel->camera.forward);
            if (fabs(depth) >= loaded->radius)
                continue;
            point = mv_add(point, mv_scale(panel->camera.forward, loaded->radius));
        }
        mv_point2 at;
        double pixel;
        if (mv_project_point(panel, point, &at, &pixel) && at.x >= area.left &&
            at.x <= area.right && at.y >= area.top && at.y <= area.bottom)
            list->all[list->count++] =
                (labelled_point){loaded->geometry.texts[v], at, .radius = loaded->radius / pixel};
    }
}

static double size_of(mv_area area) {
    return mv_area_is_empty(area) ? 0 : (area.right - area.left) * (area.bottom - area.top);
}

/* How much a text in this area would cover of the points and the placed texts, or lie beyond the
 * panel. */
static double overlap_of(const point_list *list, mv_area area, mv_area panel) {
    double overlap = 2 * (size_of(area) - size_of(mv_area_intersection(area, panel)));
    for (const labelled_point *other = list->all; other < list->all + list->count; other++) {
        mv_area disc = mv_area_grown((mv_area){other->at.x, other->at.y, other->at.x, other->at.y},
                                     0.8 * other->radius);
        overlap += size_of(mv_area_intersection(area, other->taken)) +
                   size_of(mv_area_intersection(area, disc));
    }
    return overlap;
}

static void put_text(mv_overlay_layout *layout, const point_list *list, labelled_point *point,
                     mv_area panel) {
    static const mv_point2 sides[] = {{1, 0},      {-1, 0},      {0, -1},    {0, 1},
                                      {0.7, -0.7}, {-0.7, -0.7}, {0.7, 0.7}, {-0.7, 0.7}};
    mv_text_style style = {TEXT * layout->em, {0, 0.5}, .max_width = LONGEST_TEXT * layout->em, 1};
    double width = mv_text_width(layout->canvas->font, point->text, &style), least = INFINITY;
    double distance = point->radius + GAP * layout->em;
    mv_area best = {0};
    for (const mv_point2 *side = sides; least > 0 && side < sides + MV_COUNT(sides); side++) {
        double left = point->at.x + distance * side->x + (round(side->x) - 1) * width / 2;
        double top = point->at.y + distance * side->y + (round(side->y) - 1) * style.size / 2;
        mv_area area = {left, top, left + width, top + style.size};
        double overlap = overlap_of(list, area, panel);
        best = overlap < least ? area : best;
        least = mv_min(least, overlap);
    }
    point->taken = mv_area_grown(best, 0.1 * style.size);
    mv_canvas_text(layout->canvas, point->text,
                   (mv_point2){best.left, (best.top + best.bottom) / 2}, &style, &layout->paint);
}

bool mv_has_point_texts(const mv_plan *plan) {
    for (size_t g = 0; g < plan->assets->geometry_count; g++)
        if (plan->assets->geometry[g].geometry.texts)
            return true;
    return false;
}

bool mv_draw_point_texts(mv_overlay_layout *layout, mv_error *error) {
    if (!layout->panel_count || !mv_has_point_texts(layout->plan))
        return true;
    const mv_plan *plan = layout->plan;
    point_list list = {mv_alloc(MOST_TEXTS, sizeof *list.all, error), 0};
    for (size_t p = 0; list.all && p < layout->panel_count; p++) {
        list.count = 0;
        for (const mv_plan_layer *layer = plan->layers; layer < plan->layers + plan->layer_count;
             layer++)
            if (layer->geometry && layer->geometry_asset->geometry.texts)
                list_points(&list, plan, layer, &layout->panels[p]);
        for (size_t i = 0; i < list.count; i++)
            put_text(layout, &list, &list.all[i], mv_area_of_panel(&layout->panels[p]));
    }
    free(list.all);
    return list.all != NULL;
}
