/* The bounding sphere of all volumes' boxes, which a fitted camera frames. */
#include "base/bounds.h"
#include "plan/assets.h"

static mv_vec centre_of_boxes(const mv_assets *assets) {
    mv_bounds all = mv_no_bounds;
    for (size_t v = 0; v < assets->volume_count; v++) {
        const mv_asset *asset = &assets->volumes[v];
        mv_bounds_join(&all, mv_map_bounds(&asset->box_to_world, (mv_bounds){.high = asset->size}));
    }
    return mv_bounds_centre(all);
}

static double radius_of_boxes(const mv_assets *assets, mv_vec centre) {
    double squared = 0;
    mv_vec corners[8];
    for (size_t v = 0; v < assets->volume_count; v++) {
        const mv_asset *asset = &assets->volumes[v];
        mv_box_corners(&asset->box_to_world, mv_vec_of(0, 0, 0), asset->size, corners);
        for (int c = 0; c < 8; c++) {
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
