/* Where an asset's grids, crops and slices lie. */
#include "plan/assets.h"

mv_bounds mv_grid_extent(const mv_asset *asset, const mv_grid *grid) {
    return grid->extent.high.x > grid->extent.low.x ? grid->extent
                                                    : (mv_bounds){.high = asset->size};
}

mv_affine mv_grid_to_world(const mv_asset *asset, const mv_grid *grid) {
    mv_bounds extent = mv_grid_extent(asset, grid);
    mv_affine map = asset->box_to_world;
    map.origin = mv_map_point(&map, extent.low);
    for (int a = 0; a < 3; a++)
        map.axis[a] =
            mv_scale(map.axis[a], (extent.high.at[a] - extent.low.at[a]) / (double)grid->size[a]);
    return map;
}

mv_bounds mv_bounds_in_grid(const mv_asset *asset, const mv_grid *grid, mv_bounds bounds) {
    mv_bounds extent = mv_grid_extent(asset, grid);
    for (int a = 0; a < 3; a++) {
        double size = (double)grid->size[a], scale = size / (extent.high.at[a] - extent.low.at[a]);
        double *low = &bounds.low.at[a], *high = &bounds.high.at[a];
        *low = *low > 0 ? fmax((*low - extent.low.at[a]) * scale, 0) : 0;
        *high = *high < asset->size.at[a] ? mv_clamp((*high - extent.low.at[a]) * scale, 0, size)
                                          : size;
    }
    return bounds;
}

mv_bounds mv_cropped_bounds(const mv_asset *asset, const mv_crop *crop) {
    mv_bounds bounds = {.high = asset->size};
    for (int a = 0; crop->is_given && a < 3; a++) {
        bounds.low.at[a] = (double)crop->first[a];
        bounds.high.at[a] = fmin(bounds.high.at[a], (double)crop->end[a]);
    }
    return bounds;
}

mv_vec mv_slice_point(const mv_scene_slice *slice, const mv_asset *asset) {
    return slice->plane.point.is_given
               ? slice->plane.point.value
               : mv_map_point(&asset->box_to_world, mv_scale(asset->size, 0.5));
}
