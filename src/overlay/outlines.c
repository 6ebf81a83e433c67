/* The edges of the volumes' boxes. */
#include <string.h>

#include "overlay/edges.h"

static void put_boxes(const mv_overlay_layout *layout, const mv_panel *panel) {
    const mv_scene_outlines *asked = &layout->asked->outlines;
    const mv_scene *scene = layout->plan->scene;
    mv_paint paint = {0};
    memcpy(paint.color, asked->color.is_given ? asked->color.value : layout->paint.color,
           sizeof paint.color);
    paint.color[3] *= asked->color.is_given ? 1 : 0.7;
    for (size_t i = 0; i < (asked->volumes.all ? asked->volumes.count : scene->volume_count); i++) {
        size_t v = mv_volume_ref_at(&asked->volumes, i);
        const mv_asset *asset = mv_asset_at(layout->plan->assets, v);
        mv_placed_box box = {asset->box_to_world, {.high = asset->size}};
        if (v < scene->volume_count)
            box.bounds = mv_cropped_bounds(asset, &scene->volumes[v].clipping.crop);
        mv_vec sides = mv_sub(box.bounds.high, box.bounds.low);
        if ((asked->volumes.all || scene->volumes[v].is_visible) && sides.x > 0 && sides.y > 0 &&
            sides.z > 0)
            mv_draw_box_edges(layout->canvas, panel, &box, asked->width * layout->side / 2, paint);
    }
}

void mv_draw_outlines(mv_overlay_layout *layout) {
    bool is_on = layout->asked->outlines.is_on && !layout->plan->scene->view.planes.is_given;
    for (size_t p = 0; is_on && p < layout->panel_count; p++)
        put_boxes(layout, &layout->panels[p]);
}
