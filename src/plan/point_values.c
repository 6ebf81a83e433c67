#include "plan/point_values.h"

/* The grid or block that holds the voxel at a point of the world, and that voxel's index there; or
 * NULL. */
static const mv_grid *find_voxel(const mv_asset *asset, const mv_grid *grid, mv_vec point,
                                 size_t *index) {
    mv_affine to_world = mv_grid_to_world(asset, grid), to_box = mv_invert(&to_world);
    point = mv_map_point(&to_box, point);
    for (int a = 0; a < 3; a++)
        if (!(point.at[a] >= 0 && point.at[a] < (double)grid->size[a]))
            return NULL;
    if (grid->blocks) {
        int owner = mv_owner_at(grid->layout, mv_leaf_at(grid->layout, point), point);
        if (owner == MV_NO_BLOCK)
            return NULL;
        point = mv_map_point(&grid->layout->places[owner].box_to_block, point);
        grid = &grid->blocks[owner];
    }
    /* A block of one value has fewer voxels than the space that it fills. */
    *index = 0;
    for (int a = 3; a-- > 0;)
        *index =
            *index * grid->size[a] + (size_t)mv_clamp(point.at[a], 0, (double)grid->size[a] - 1);
    return grid;
}

static const char *name_of_label(const mv_label_styles *styles, size_t index) {
    return index < styles->count ? styles->all[index].name : NULL;
}

static bool read_voxel(const mv_plan *plan, size_t volume, mv_vec point, mv_point_values *found) {
    const mv_asset *asset = &plan->assets->volumes[volume];
    if (!asset->grid)
        return false;
    mv_affine to_box = mv_invert(&asset->box_to_world);
    mv_vec in_box = mv_map_point(&to_box, point);
    *found = (mv_point_values){mv_vec_of(floor(in_box.x), floor(in_box.y), floor(in_box.z)),
                               .value_count = asset->mode == MV_MODE_RGB ? 3 : 1};
    /* The grids that are drawn may be smoothed, but those of blocks never are. */
    const mv_grid *grids = asset->grid->blocks ? asset->grid : asset->as_read->grids;
    for (size_t g = 0, first_style = 0, index; g < asset->grid_count; g++) {
        const mv_grid *holder = find_voxel(asset, &grids[g], point, &index);
        if (!holder)
            return false;
        if (!grids[g].labels) {
            found->values[g] = mv_grid_value(holder, index);
            continue;
        }
        size_t label = (size_t)mv_voxel_at(holder->voxels, holder->type, index);
        if (label) {
            found->values[0] = (double)grids[g].labels[label];
            found->label = name_of_label(&plan->appearances[volume].styles, first_style + label);
        }
        first_style += grids[g].label_count;
    }
    return true;
}

bool mv_find_point_values(const mv_plan *plan, size_t volume, mv_vec point,
                          mv_point_values *found) {
    const mv_asset *asset = &plan->assets->volumes[volume];
    bool has_voxel = read_voxel(plan, volume, point, found);
    if (!asset->grid || !asset->grid->labels || !plan->scene->volumes[volume].is_visible ||
        plan->scene->view.planes.is_given || (has_voxel && found->values[0] != 0))
        return has_voxel;
    /* A label's surface is drawn rounder than its voxels, so a point on it may lie next to them. */
    mv_affine to_world =
        mv_grid_to_world(asset, asset->grid->blocks ? asset->grid : asset->as_read->grids);
    double nearest = INFINITY;
    for (int i = 0; i < 125; i++) {
        int x = i % 5 - 2, y = i / 5 % 5 - 2, z = i / 25 - 2;
        mv_vec offset = mv_map_direction(&to_world, mv_scale(mv_vec_of(x, y, z), 0.5));
        mv_point_values beside;
        if (mv_length(offset) < nearest &&
            read_voxel(plan, volume, mv_add(point, offset), &beside) && beside.values[0] != 0) {
            nearest = mv_length(offset);
            *found = beside;
        }
    }
    return has_voxel || isfinite(nearest);
}
