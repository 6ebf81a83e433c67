/* The sphere that a fitted camera frames. */
#include "render/assets.h"

static void corners_of(const mv_asset *asset, mv_vec corners[8]) {
    mv_box_corners(&asset->box_to_world, mv_vec_of(0, 0, 0), asset->size, corners);
}

static mv_vec centre_of_boxes(const mv_assets *assets) {
    mv_vec low = {{INFINITY, INFINITY, INFINITY}}, high = mv_scale(low, -1), corners[8];
    for (size_t v = 0; v < assets->volume_count; v++) {
        corners_of(&assets->volumes[v], corners);
        for (int c = 0; c < 8; c++) {
            for (int a = 0; a < 3; a++) {
                low.at[a] = mv_min(low.at[a], corners[c].at[a]);
                high.at[a] = mv_max(high.at[a], corners[c].at[a]);
            }
        }
    }
    return mv_scale(mv_add(low, high), 0.5);
}

static double radius_of_boxes(const mv_assets *assets, mv_vec centre) {
    double squared = 0;
    mv_vec corners[8];
    for (size_t v = 0; v < assets->volume_count; v++) {
        corners_of(&assets->volumes[v], corners);
        for (int c = 0; c < 8; c++) {
            mv_vec arm = mv_sub(corners[c], centre);
            squared = mv_max(squared, mv_dot(arm, arm));
        }
    }
    return sqrt(squared);
}

void mv_assets_fit(mv_assets *assets) {
    assets->centre = centre_of_boxes(assets);
    assets->radius = radius_of_boxes(assets, assets->centre);
}
