#include "view/axes_box.h"

static bool is_shown(const mv_plan *plan, size_t index) {
    const mv_scene *scene = plan->scene;
    const mv_scene_geometry *item = mv_geometry_at(scene, index);
    if (item)
        return item->is_visible &&
               plan->assets->geometry[index - scene->volume_count].shape->primitive_count;
    bool is_sliced = false;
    for (size_t s = 0; s < scene->slice_count; s++)
        is_sliced |= scene->slices[s].volume.index == index;
    return is_sliced || scene->volumes[index].is_visible;
}

mv_axes_box mv_find_axes_box(const mv_plan *plan) {
    const mv_scene *scene = plan->scene;
    const mv_volume_refs *asked = &scene->overlays.axes.volumes;
    mv_axes_box box = {.bounds = mv_no_bounds};
    if (!scene->overlays.axes.is_on || scene->view.planes.is_given)
        return box;
    for (size_t i = 0; i < (asked->all ? asked->count : mv_first_slice_number(scene)); i++) {
        size_t index = asked->all ? asked->all[i].index : i;
        const mv_scene_geometry *item = mv_geometry_at(scene, index);
        const mv_asset *asset = mv_asset_at(plan->assets, index);
        mv_bounds own = mv_cropped_bounds(asset, item ? &item->clipping.crop
                                                      : &scene->volumes[index].clipping.crop);
        if ((!asked->all && !is_shown(plan, index)) || mv_bounds_are_empty(own))
            continue;
        if (mv_bounds_are_empty(box.bounds)) {
            box.first = index;
            box.to_world = item ? item->transform : scene->volumes[index].placement.transform;
        }
        mv_affine to_data = mv_box_to_box(asset->box_to_world, box.to_world);
        mv_bounds_join(&box.bounds, mv_map_bounds(&to_data, own));
    }
    return box;
}
