/* Captions of the picture, and of each view. */
#include "overlay/layout.h"

static void put_caption(mv_overlay_layout *layout, const char *text, double ems, mv_area region,
                        mv_position position) {
    mv_text_style style = {.size = ems * layout->em,
                           .anchor = {(position.x + 1) / 2.0, 0},
                           .max_width = mv_layout_room(layout, region).x};
    mv_canvas_text(layout->canvas, text, (mv_point2){0, 0}, &style, &layout->paint);
    mv_layout_place(layout, region, position);
}

bool mv_draw_captions(mv_overlay_layout *layout, mv_error *error) {
    (void)error;
    for (size_t i = 0; i < layout->asked->caption_count; i++) {
        const mv_scene_caption *caption = &layout->asked->captions[i];
        put_caption(layout, caption->text, 1.2, layout->picture, caption->position);
    }
    return true;
}

/* The name of the side from which the camera most nearly looks. */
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

bool mv_draw_view_captions(mv_overlay_layout *layout, mv_error *error) {
    const mv_scene_view_captions *asked = &layout->asked->view_captions;
    if (!layout->panel_count || layout->plan->scene->view.planes.is_given)
        return true;
    if (asked->texts && asked->count != layout->panel_count)
        return mv_fail(error, "view_captions: expected one text for each view (%zu), found %zu",
                       layout->panel_count, asked->count);
    for (size_t p = 0; asked->is_on && p < layout->panel_count; p++) {
        const char *side = side_of(&layout->panels[p].camera, layout->asked->orientation.is_xyz);
        put_caption(layout, asked->texts ? asked->texts[p] : side, 1,
                    mv_area_of_panel(&layout->panels[p]), asked->position);
    }
    return true;
}
