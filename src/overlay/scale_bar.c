/* The scale bar. In perspective it is true at the depth of the camera's target. */
#include "overlay/numbers.h"
#include "overlay/sheet.h"

static const struct {
    const char *name;
    double mm;
} units[] = {{"nm", 1e-6}, {"\u00b5m", 1e-3}, {"mm", 1}, {"cm", 10}, {"m", 1e3}, {"km", 1e6}};

/* The largest unit that gives 1 or more; but a stated length keeps the scene's, if that suits it.
 */
static size_t unit_for(double length, double unit_mm, bool is_stated) {
    size_t best = 0;
    for (size_t i = 0; i < MV_COUNT(units); i++) {
        if (is_stated && units[i].mm == unit_mm && length >= 1 && length < 1000)
            return i;
        if (length * unit_mm >= units[i].mm * (1 - 1e-9))
            best = i;
    }
    return best;
}

static double pixel_width(const mv_camera *camera) {
    double depth = mv_dot(mv_sub(camera->target, camera->position), camera->forward);
    return camera->pixel_size + depth * camera->spread;
}

static bool put_bar(mv_sheet *sheet, size_t panel, mv_error *error) {
    const mv_scene_scale_bar *asked = &sheet->asked->scale_bar;
    double pixel = pixel_width(&sheet->panels[panel].camera), width = sheet->panels[panel].width;
    double unit_mm = sheet->plan->scene->unit_mm;
    double most_mm = 0.27 * mv_min(width, sheet->side) * pixel * unit_mm;
    if (!isnormal(most_mm) || most_mm < 0)
        return true;
    double length = asked->length > 0 ? asked->length : mv_round_below(most_mm) / unit_mm;
    if (length > width * pixel)
        return mv_fail(error,
                       "scale_bar: a length of %g does not fit in a view %g wide; shorten it",
                       length, width * pixel);

    size_t unit = unit_for(length, unit_mm, asked->length > 0);
    char number[MV_LABEL_BYTES], label[2 * MV_LABEL_BYTES];
    mv_number_label(length * unit_mm / units[unit].mm, number);
    snprintf(label, sizeof label, "%s %s", number, units[unit].name);
    mv_lettering style = {sheet->em, .anchor = {0.5, 1}};
    mv_area bar = {0, 0, length / pixel, mv_sheet_pixels(sheet, 0.22)};
    mv_canvas_box(sheet->canvas, bar, &sheet->ink);
    mv_canvas_text(sheet->canvas, label, (mv_point){bar.right / 2, -0.45 * sheet->em}, &style,
                   &sheet->ink);
    mv_sheet_place(sheet, mv_sheet_panel(sheet, panel), asked->position);
    return true;
}

/* Views at one scale share a bar. */
bool mv_draw_scale_bar(mv_sheet *sheet, mv_error *error) {
    const mv_scene_scale_bar *asked = &sheet->asked->scale_bar;
    if (!asked->is_on)
        return true;
    bool is_shared = true;
    for (size_t p = 1; p < sheet->panel_count; p++)
        is_shared &=
            fabs(pixel_width(&sheet->panels[p].camera) / pixel_width(&sheet->panels[0].camera) -
                 1) < 0.005;
    if (is_shared)
        return put_bar(sheet, (sheet->panel_count - 1) * (size_t)(asked->position.x + 1) / 2,
                       error);
    for (size_t p = 0; p < sheet->panel_count; p++)
        if (!put_bar(sheet, p, error))
            return false;
    return true;
}
