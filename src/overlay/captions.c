/* Captions of the picture, and of each view. */
#include "overlay/sheet.h"

static void put_caption(mv_sheet *sheet, const char *text, double ems, mv_area region,
                        mv_position position) {
    mv_lettering style = {.size = ems * sheet->em,
                          .anchor = {(position.x + 1) / 2.0, 0},
                          .max_width = mv_sheet_room(sheet, region).x};
    mv_canvas_text(sheet->canvas, text, (mv_point){0, 0}, &style, &sheet->ink);
    mv_sheet_place(sheet, region, position);
}

bool mv_draw_captions(mv_sheet *sheet, mv_error *error) {
    (void)error;
    for (size_t i = 0; i < sheet->asked->caption_count; i++) {
        const mv_scene_caption *caption = &sheet->asked->captions[i];
        put_caption(sheet, caption->text, 1.2, sheet->picture, caption->position);
    }
    return true;
}

/* The side that the camera is nearest to standing on. */
static const char *side_of(const mv_camera *camera, bool is_xyz) {
    static const char *const sides[2][3][2] = {
        {{"Right", "Left"}, {"Anterior", "Posterior"}, {"Superior", "Inferior"}},
        {{"+x", "\u2212x"}, {"+y", "\u2212y"}, {"+z", "\u2212z"}},
    };
    const double *forward = camera->forward.at;
    int axis = fabs(forward[1]) >= fabs(forward[0]);
    if (fabs(forward[2]) > fabs(forward[axis]))
        axis = 2;
    return sides[is_xyz][axis][forward[axis] > 0];
}

bool mv_draw_view_captions(mv_sheet *sheet, mv_error *error) {
    const mv_scene_view_captions *asked = &sheet->asked->view_captions;
    if (asked->texts && asked->count != sheet->panel_count)
        return mv_fail(error, "view_captions: expected one text for each view (%zu), found %zu",
                       sheet->panel_count, asked->count);
    for (size_t p = 0; asked->is_on && p < sheet->panel_count; p++) {
        const char *side = side_of(&sheet->panels[p].camera, sheet->asked->orientation.is_xyz);
        put_caption(sheet, asked->texts ? asked->texts[p] : side, 1, mv_sheet_panel(sheet, p),
                    asked->position);
    }
    return true;
}
