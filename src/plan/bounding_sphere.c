/* The bounding sphere of the boxes of all volumes and geometry, which a fitted camera frames. */
#include "plan/geometry_assets.h"

/* Empty geometry has no place, and counts only if there is nothing else. */
static bool counts(const mv_assets *assets, size_t index) {
    if (index < assets->volume_count ||
        assets->geometry[index - assets->volume_count].shape->primitive_count)
        return true;
    for (size_t g = 0; !index && g < assets->geometry_count; g++)
        if (assets->geometry[g].shape->primitive_count)
            return false;
    return !index;
}

static mv_vec centre_of_boxes(const mv_assets *assets) {
    mv_bounds all = mv_no_bounds;
    for (size_t i = 0; i < assets->volume_count + assets->geometry_count; i++)
        if (counts(assets, i))
            mv_bounds_join(&all, mv_asset_bounds(mv_asset_at(assets, i)));
    return mv_bounds_centre(all);
}

static double radius_of_boxes(const mv_assets *assets, mv_vec centre) {
    double squared = 0;
    mv_vec corners[8];
    for (size_t i = 0; i < assets->volume_count + assets->geometry_count; i++) {
        const mv_asset *asset = mv_asset_at(assets, i);
        mv_box_corners(&asset->box_to_world, mv_vec_of(0, 0, 0), asset->size, corners);
        for (int c = 0; c < 8 && counts(assets, i); c++) {
            mv_vec offset = mv_sub(corners[c], centre);
            squared = mv_max(squared, mv_dot(offset, offset));
        }
    }
    return sqrt(squared);
}

void mv_assets_find_bounding_sphere(mv_assets *assets) {
    assets->centre = centre_of_boxes(assets);
    assets->radius = radius_of_boxes(assets, assets->centre);
}
