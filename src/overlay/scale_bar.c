/* The scale bar. In perspective it is true at the depth of the camera's target. */
#include "base/units.h"
#include "overlay/layout.h"
#include "overlay/numbers.h"

/* Chooses the label's unit, and returns it in millimetres: the largest in which the length is 1 or
 * more. A length that the scene states keeps the scene's unit if it is from 1 to 1000 of those.
 * Ångströms are used only for a scene that is in them. */
static double unit_for(double length, double unit_mm, bool is_stated) {
    static const double units[] = {1e-7, 1e-6, 1e-3, 1, 10, 1e3, 1e6};
    size_t best = unit_mm > units[0];
    for (size_t i = best; i < MV_COUNT(units); i++) {
        if (is_stated && units[i] == unit_mm && length >= 1 && length < 1000)
            return unit_mm;
        if (length * unit_mm >= units[i] * (1 - 1e-9))
            best = i;
    }
    return units[best];
}

/* The width of a pixel at the depth of the camera's target, in world units. */
static double pixel_width(const mv_camera *camera) {
    double depth = mv_dot(mv_sub(camera->target, camera->position), camera->forward);
    return camera->pixel_size + depth * camera->spread;
}

static bool put_bar(mv_overlay_layout *layout, size_t panel, mv_error *error) {
    const mv_scene_scale_bar *asked = &layout->asked->scale_bar;
    double pixel = pixel_width(&layout->panels[panel].camera), width = layout->panels[panel].width;
    double unit_mm = layout->plan->scene->unit_mm;
    double most_mm = 0.27 * mv_min(width, layout->side) * pixel * unit_mm;
    if (!isnormal(most_mm) || most_mm < 0)
        return true;
    double length = asked->length > 0 ? asked->length : mv_round_below(most_mm) / unit_mm;
    if (length > width * pixel)
        return mv_fail(error,
                       "scale_bar: a length of %g does not fit in a view %g wide; shorten it",
                       length, width * pixel);

    bool counts_voxels = layout->plan->assets->counts_voxels;
    double unit = counts_voxels ? unit_mm : unit_for(length, unit_mm, asked->length > 0);
    char number[MV_LABEL_BYTES], label[2 * MV_LABEL_BYTES];
    mv_number_label(length * unit_mm / unit, 6, number);
    snprintf(label, sizeof label, "%s %s", number,
             !counts_voxels ? mv_unit_symbol(unit)
             : length == 1  ? "voxel"
                            : "voxels");
    mv_text_style style = {layout->em, .anchor = {0.5, 1}};
    mv_area bar = {0, 0, length / pixel, mv_layout_pixels(layout, 0.22)};
    mv_canvas_box(layout->canvas, bar, &layout->paint);
    mv_canvas_text(layout->canvas, label, (mv_point2){bar.right / 2, -0.45 * layout->em}, &style,
                   &layout->paint);
    mv_layout_place(layout, mv_area_of_panel(&layout->panels[panel]), asked->position);
    return true;
}

/* Views at one scale share a bar. */
bool mv_draw_scale_bar(mv_overlay_layout *layout, mv_error *error) {
    const mv_scene_scale_bar *asked = &layout->asked->scale_bar;
    if (!asked->is_on || !layout->panel_count)
        return true;
    bool is_shared = true;
    for (size_t p = 1; p < layout->panel_count; p++)
        is_shared &=
            fabs(pixel_width(&layout->panels[p].camera) / pixel_width(&layout->panels[0].camera) -
                 1) < 0.005;
    if (is_shared)
        return put_bar(layout, (layout->panel_count - 1) * (size_t)(asked->position.x + 1) / 2,
                       error);
    for (size_t p = 0; p < layout->panel_count; p++)
        if (!put_bar(layout, p, error))
            return false;
    return true;
}
