/* A box around the data, with ticks, numbers and a title along one edge for each axis. */
#include "base/units.h"
#include "overlay/edges.h"
#include "overlay/numbers.h"
#include "view/axes_box.h"

/* In ems. */
#define NUMBERS 0.72
#define TITLE 0.85
#define TICK 0.35
#define GAP 0.3
#define LINE 0.03
#define SHORTEST_EDGE 2.5
#define MARGIN_ACROSS 5.5 /* what a fit to the content leaves beside the box */
#define MARGIN_DOWN 2.8

/* The edge that carries an axis. */
typedef struct {
    mv_box_edge edge;
    mv_point2 ends[2], outward; /* in the picture; `outward` is of unit length */
    double length;
} axis_edge;

static bool project(const mv_panel *panel, const mv_placed_box *box, mv_vec point, mv_point2 *at) {
    return mv_project_point(panel, mv_map_point(&box->to_world, point), at, NULL);
}

/* Among the edges on the box's silhouette, this takes the leftmost of steep ones, and else the
 * lowest. Its length is 0 if there is none. */
static axis_edge choose_edge(const mv_panel *panel, const mv_placed_box *box, int axis) {
    axis_edge best = {0};
    mv_point2 centre;
    double best_score = -INFINITY;
    if (!project(panel, box, mv_bounds_centre(box->bounds), &centre))
        return best;
    for (int i = 0; i < 4; i++) {
        axis_edge one = {.edge = mv_edge_of_box(box, &panel->camera, 4 * axis + i)};
        if (one.edge.facing_faces != 1 || !project(panel, box, one.edge.from, &one.ends[0]) ||
            !project(panel, box, one.edge.to, &one.ends[1]))
            continue;
        double across = one.ends[1].x - one.ends[0].x, down = one.ends[1].y - one.ends[0].y;
        one.length = sqrt(across * across + down * down);
        double side = (one.ends[0].x - centre.x) * down - (one.ends[0].y - centre.y) * across;
        one.outward = (mv_point2){copysign(1, side) * down / one.length,
                                  -copysign(1, side) * across / one.length};
        double score = one.outward.y - 0.25 * one.outward.x;
        if (score > best_score) {
            best = one;
            best_score = score;
        }
    }
    return best;
}

static mv_point2 moved(mv_point2 point, mv_point2 direction, double distance) {
    return (mv_point2){point.x + distance * direction.x, point.y + distance * direction.y};
}

/* The anchor of a text that lies in this direction from a point. */
static mv_point2 anchor_towards(mv_point2 outward) {
    return (mv_point2){0.5 - mv_clamp(outward.x, -0.5, 0.5), 0.5 - mv_clamp(outward.y, -0.5, 0.5)};
}

static bool is_within(mv_area area, mv_point2 at) {
    return at.x >= area.left && at.x <= area.right && at.y >= area.top && at.y <= area.bottom;
}

/* Takes fewer ticks until their numbers keep apart, and returns the width of the widest. */
static double choose_ticks(const mv_overlay_layout *layout, const axis_edge *edge, int axis,
                           mv_ticks *ticks) {
    mv_value_range range = {edge->edge.from.at[axis], edge->edge.to.at[axis]};
    mv_text_style style = {.size = NUMBERS * layout->em};
    for (mv_scene_ticks asked = {.wanted = layout->asked->axes.ticks};; asked.wanted--) {
        mv_ticks_choose(ticks, &asked, range, (mv_value_scale){0});
        double widest = 0;
        for (size_t i = 0; i < ticks->count; i++)
            widest =
                mv_max(widest, mv_text_width(layout->canvas->font, ticks->all[i].label, &style));
        double pitch = ticks->count > 1
                           ? edge->length * (ticks->all[1].value - ticks->all[0].value) /
                                 (range.high - range.low)
                           : INFINITY;
        if (asked.wanted <= 2 || pitch * fabs(edge->outward.y) > 1.3 * widest + style.size / 2 ||
            pitch * fabs(edge->outward.x) > 1.6 * style.size)
            return widest;
    }
}

/* The unit that the scene gives; or the file's, if that is no length; or else the scene's own. */
static const char *unit_of(const mv_overlay_layout *layout, size_t first, int axis) {
    const mv_plan *plan = layout->plan;
    if (layout->asked->axes.units[axis])
        return layout->asked->axes.units[axis];
    const mv_dataset *dataset = mv_asset_at(plan->assets, first)->dataset;
    if (dataset && !dataset->header.is_in_mm[axis] &&
        (*dataset->header.other_units[axis] || mv_header_has_unit(&dataset->header)))
        return dataset->header.other_units[axis];
    bool is_length =
        plan->scene->has_units ||
        (dataset ? dataset->header.is_in_mm[axis]
                 : plan->assets->geometry[first - plan->scene->volume_count].geometry.is_in_mm);
    return is_length ? mv_unit_symbol(plan->scene->unit_mm) : "";
}

static void put_axis(mv_overlay_layout *layout, const mv_panel *panel, const mv_axes_box *found,
                     int axis) {
    mv_placed_box box = {found->to_world, found->bounds};
    axis_edge edge = choose_edge(panel, &box, axis);
    double em = layout->em;
    if (!(edge.length > SHORTEST_EDGE * em))
        return;
    mv_ticks ticks;
    double widest = choose_ticks(layout, &edge, axis, &ticks);
    mv_area area = mv_area_of_panel(panel);
    mv_text_style style = {NUMBERS * em, .anchor = anchor_towards(edge.outward)};
    for (const mv_tick *tick = ticks.all; tick < ticks.all + ticks.count; tick++) {
        mv_vec point = edge.edge.from;
        mv_point2 at;
        point.at[axis] = tick->value;
        if (!project(panel, &box, point, &at) || !is_within(area, at))
            continue;
        mv_canvas_line(layout->canvas,
                       (mv_stroke){at, moved(at, edge.outward, TICK * em), LINE * em},
                       &layout->paint);
        mv_canvas_text(layout->canvas, tick->label, moved(at, edge.outward, (TICK + GAP) * em),
                       &style, &layout->paint);
    }
    const char *given = layout->asked->axes.titles[axis],
               *unit = unit_of(layout, found->first, axis);
    char title[2 * MV_MAX_TEXT_BYTES + 4];
    snprintf(title, sizeof title, *unit ? "%s (%s)" : "%s%s",
             given ? given : (const char *[]){"x", "y", "z"}[axis], unit);
    double beyond =
        (TICK + 3 * GAP) * em + widest * fabs(edge.outward.x) + style.size * fabs(edge.outward.y);
    mv_point2 middle = {(edge.ends[0].x + edge.ends[1].x) / 2,
                        (edge.ends[0].y + edge.ends[1].y) / 2};
    bool is_steep = fabs(edge.outward.x) > 0.93;
    style =
        (mv_text_style){TITLE * em, is_steep ? (mv_point2){0.5, edge.outward.x < 0} : style.anchor,
                        is_steep, mv_max(edge.length, 8 * em), 2};
    if (is_within(area, middle))
        mv_canvas_text(layout->canvas, title, moved(middle, edge.outward, beyond), &style,
                       &layout->paint);
}

void mv_draw_axes(mv_overlay_layout *layout) {
    if (!layout->asked->axes.is_on || !layout->panel_count)
        return;
    mv_axes_box box = mv_find_axes_box(layout->plan);
    mv_paint paint = layout->paint;
    paint.has_halo = false;
    paint.color[3] *= 0.7;
    for (size_t p = 0; !mv_bounds_are_empty(box.bounds) && p < layout->panel_count; p++) {
        mv_draw_box_edges(layout->canvas, &layout->panels[p],
                          &(mv_placed_box){box.to_world, box.bounds}, LINE * layout->em, paint);
        for (int axis = 0; axis < 3; axis++)
            put_axis(layout, &layout->panels[p], &box, axis);
    }
}

mv_area mv_room_within_axes(const mv_overlay_layout *layout, mv_area room) {
    if (!layout->asked->axes.is_on || !layout->panel_count ||
        layout->plan->scene->view.planes.is_given)
        return room;
    double across = MARGIN_ACROSS * layout->full_em, down = MARGIN_DOWN * layout->full_em;
    return (mv_area){room.left + across, room.top, room.right - across / 2, room.bottom - down};
}
