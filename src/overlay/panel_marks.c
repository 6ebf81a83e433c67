/* The letters and titles of panels, and the coordinates and sides of slices. */
#include "overlay/layout.h"
#include "overlay/numbers.h"
#include "view/flat_draw.h"

/* In ems. */
#define LETTER 1.25
#define INSET 0.3
#define ANNOTATION 0.75

#define SIDE_INSET 0.05 /* a fraction of a cell's width */

void mv_draw_heading(mv_overlay_layout *layout, mv_area header, size_t letter, const char *title) {
    double inset = INSET * layout->em, baseline = header.bottom - 1.5 * inset;
    mv_text_style style = {LETTER * layout->em, .anchor = {0, 1}};
    double indent = 0;
    if (letter--) {
        const char text[] = {(char)('A' - 1 + letter / 26), (char)('A' + letter % 26), 0},
                   *shown = text + (letter < 26);
        mv_canvas_text(layout->canvas, shown,
                       (mv_point2){round(header.left + inset), round(baseline)}, &style,
                       &layout->paint);
        indent = mv_text_width(layout->canvas->font, shown, &style) + 2 * inset;
    }
    style =
        (mv_text_style){layout->em,
                        {indent > 0 ? 0 : 0.5, 1},
                        .max_lines = 1,
                        .max_width = mv_max(header.right - header.left - indent - 2 * inset, 1)};
    double x = indent > 0 ? header.left + inset + indent : (header.left + header.right) / 2;
    if (title)
        mv_canvas_text(layout->canvas, title, (mv_point2){round(x), round(baseline)}, &style,
                       &layout->paint);
}

/* The text's colour, or white where that would be black on a dark slice. */
static mv_paint paint_at(const mv_overlay_layout *layout, const mv_view_params *view,
                         const mv_panel *panel, mv_point2 at) {
    mv_paint paint = layout->paint;
    if (layout->asked->color.is_given || paint.color[1] > 0)
        return paint;
    mv_panel probe = {.width = 1, .height = 1, .camera = panel->camera};
    mv_vec offset = mv_add(mv_scale(probe.camera.right, at.x - panel->left - panel->width / 2.0),
                           mv_scale(probe.camera.down, at.y - panel->top - panel->height / 2.0));
    probe.camera.target = mv_add(probe.camera.target, mv_scale(offset, probe.camera.pixel_size));
    mv_view_params on_white = *view;
    on_white.image = (mv_scene_image){.background = {1, 1, 1, 1}, .bit_depth = 8, .supersample = 1};
    uint8_t rgb[3];
    mv_error error;
    if (!mv_flat_draw(layout->plan, &on_white, &probe, (mv_panel_rows){0, 1, rgb, sizeof rgb},
                      MV_WITH_THREADS(&layout->plan->context, 1), &error))
        layout->canvas->refused_bytes = sizeof rgb;
    else if (rgb[0] + rgb[1] + rgb[2] < 3 * 96)
        paint = (mv_paint){{1, 1, 1, 1}, .has_halo = false};
    return paint;
}

static const char *side_name(mv_vec towards, bool is_xyz) {
    static const char *const names[2][2][2] = {{{"R", "L"}, {"A", "P"}},
                                               {{"+x", "\u2212x"}, {"+y", "\u2212y"}}};
    return names[is_xyz][towards.x == 0][towards.x + towards.y < 0];
}

void mv_draw_annotations(mv_overlay_layout *layout, const mv_view_params *view,
                         const mv_panel *panel) {
    double size = mv_min(ANNOTATION * layout->em, mv_min(panel->width, panel->height) / 7.0);
    mv_area area = mv_area_grown(mv_area_of_panel(panel), -round(0.45 * size));
    /* The letters keep away from the cell's sides, or they would pair up with the next cell's. */
    double inset = round(SIDE_INSET * panel->width);
    area.left += inset;
    area.right -= inset;
    char number[MV_LABEL_BYTES], coordinate[2 * MV_LABEL_BYTES];
    mv_number_label(panel->camera.target.at[view->planes.axis],
                    view->planes.centroid.is_given ? 4 : 6, number);
    snprintf(coordinate, sizeof coordinate, "%c = %s", "xyz"[view->planes.axis], number);
    bool is_xyz = layout->asked->orientation.is_xyz;
    const struct {
        const char *text;
        mv_point2 at, anchor;
    } marks[] = {
        {side_name(mv_scale(panel->camera.right, -1), is_xyz), {area.left, area.top}, {0, 0}},
        {side_name(panel->camera.right, is_xyz), {area.right, area.top}, {1, 0}},
        {coordinate, {area.left, area.bottom}, {0, 1}},
    };
    for (size_t i = 0; i < MV_COUNT(marks); i++) {
        mv_point2 middle = {marks[i].at.x + (0.5 - marks[i].anchor.x) * size,
                            marks[i].at.y + (0.5 - marks[i].anchor.y) * size};
        mv_paint paint = paint_at(layout, view, panel, middle);
        mv_canvas_text(layout->canvas, marks[i].text, marks[i].at,
                       &(mv_text_style){size, .anchor = marks[i].anchor}, &paint);
    }
}
