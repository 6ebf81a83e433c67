#include "plan/overview.h"

#include "volume/blocks.h"

/* Narrows bounds in the asset's box to those of their intersection with a plane of the world. */
static mv_bounds on_plane(const mv_asset *asset, mv_bounds used, mv_vec point, mv_vec normal) {
    double offset = mv_dot(normal, mv_sub(point, asset->box_to_world.origin));
    mv_vec row, centre = mv_bounds_centre(used), half = mv_sub(used.high, centre);
    for (int a = 0; a < 3; a++)
        row.at[a] = mv_dot(normal, asset->box_to_world.axis[a]);
    for (int a = 0; a < 3; a++) {
        if (row.at[a] == 0)
            continue;
        int b = (a + 1) % 3, c = (a + 2) % 3;
        double middle = (offset - row.at[b] * centre.at[b] - row.at[c] * centre.at[c]) / row.at[a];
        double reach =
            (fabs(row.at[b]) * half.at[b] + fabs(row.at[c]) * half.at[c]) / fabs(row.at[a]);
        used.low.at[a] = fmax(used.low.at[a], middle - reach);
        used.high.at[a] = fmin(used.high.at[a], middle + reach);
    }
    return used;
}

static void include(mv_bounds *all, mv_bounds used) {
    if (!mv_bounds_are_empty(used))
        mv_bounds_join(all, used);
}

/* A slice panel that leaves one plane open gets the middle one. */
static mv_bounds used_by_planes(const mv_asset *asset, const mv_scene_planes *planes,
                                mv_bounds cropped) {
    if (!planes->is_listed && (planes->count > 1 || planes->centroid.is_given))
        return cropped;
    mv_bounds all = mv_no_bounds;
    for (size_t i = 0; i < planes->count; i++) {
        mv_vec normal = {0}, point = mv_map_point(&asset->box_to_world, mv_bounds_centre(cropped));
        normal.at[planes->axis] = 1;
        if (planes->is_listed)
            point.at[planes->axis] = planes->at[i];
        include(&all, on_plane(asset, cropped, point, normal));
    }
    return all;
}

/* The bounds, in its box, of all that the scene uses of a volume. */
static mv_bounds find_used(const mv_asset *asset, const mv_scene *scene, size_t v) {
    const mv_bounds whole = {.high = asset->size};
    mv_bounds all = mv_no_bounds,
              cropped = mv_cropped_bounds(asset, &scene->volumes[v].clipping.crop);
    if (scene->view.planes.is_given)
        return used_by_planes(asset, &scene->view.planes, cropped);
    if (scene->volumes[v].is_visible)
        include(&all, cropped);
    for (const mv_scene_volume *other = scene->volumes;
         other < scene->volumes + scene->volume_count; other++)
        if (other->is_visible && (mv_refers_to(&other->clipping.mask.volume, v) ||
                                  mv_refers_to(&other->color_by.volume, v)))
            return whole;
    for (size_t g = 0; g < scene->geometry_count; g++)
        if (mv_refers_to(&scene->geometry[g].color_by.volume, v))
            return whole;
    for (const mv_scene_slice *slice = scene->slices; slice < scene->slices + scene->slice_count;
         slice++) {
        if (mv_refers_to(&slice->clipping.mask.volume, v))
            return whole;
        mv_bounds own = mv_cropped_bounds(asset, &slice->clipping.crop);
        if (slice->volume.index == v)
            include(&all, on_plane(asset, own, mv_slice_point(slice, asset), slice->plane.normal));
    }
    return all;
}

/* The part of a level that holds bounds in the asset's box, with a margin. */
static mv_level_part part_around(const mv_header *header, size_t level, mv_bounds used) {
    mv_level_part part = {.level = level};
    memcpy(part.size, header->levels[level].size, sizeof part.size);
    mv_vec size = mv_vec_of_size(part.size);
    mv_bounds extent = mv_part_extent(header, &part);
    for (int a = 0; a < 3; a++) {
        double scale = size.at[a] / (extent.high.at[a] - extent.low.at[a]), last = size.at[a] - 1;
        double first = floor((used.low.at[a] - extent.low.at[a]) * scale) - MV_LABEL_BLOCK_MARGIN,
               end = ceil((used.high.at[a] - extent.low.at[a]) * scale) + MV_LABEL_BLOCK_MARGIN;
        first = mv_clamp(first, 0, last);
        part.first[a] = (size_t)first;
        part.size[a] = (size_t)(mv_clamp(end - 1, first, last) - first) + 1;
    }
    return part;
}

void mv_choose_overview(mv_asset *asset, const mv_scene *scene, size_t v) {
    const mv_header *header = &asset->dataset->header;
    const mv_scene_volume *volume = &scene->volumes[v];
    if (!header->level_count)
        return;
    if (!volume->read_options.has_level && volume->smooth == 0 && !asset->pick.is_magnitude)
        for (size_t coarser = header->level + 1; coarser < header->level_count; coarser++)
            asset->has_levels |= header->levels[coarser].size[0] > 0;
    size_t level = asset->has_levels ? mv_overview_level(header) : header->level;
    if (level == header->level && mv_header_bytes(header) <= MV_MAX_WHOLE_BYTES)
        return;
    mv_level_part *part = &asset->pick.part;
    *part = (mv_level_part){.level = level};
    memcpy(part->size, header->levels[level].size, sizeof part->size);
    mv_vec size = mv_vec_of_size(part->size);
    if (size.x * size.y * size.z * (double)mv_types[header->type].bytes <= MV_MAX_WHOLE_BYTES)
        return;
    mv_bounds used = find_used(asset, scene, v);
    *part = part_around(header, level, mv_bounds_are_empty(used) ? (mv_bounds){0} : used);
}

/* The bounds, in the grid's box, of the macrocells that hold anything but zeros. */
static mv_bounds find_nonzero(const mv_grid *grid) {
    const mv_macrocells *cells = &grid->macrocells;
    mv_bounds found = mv_no_bounds;
    for (size_t i = 0; i < mv_macrocell_count(cells); i++) {
        mv_value_range range = mv_macrocell_range(grid, i);
        size_t row = i / cells->count[0];
        mv_vec cell = mv_vec_of_size(
            (size_t[]){i % cells->count[0], row % cells->count[1], row / cells->count[1]});
        if (range.low < 0 || range.high > 0)
            include(&found,
                    (mv_bounds){mv_scale(cell, (double)cells->side),
                                mv_scale(mv_add(cell, mv_vec_of(1, 1, 1)), (double)cells->side)});
    }
    return found;
}

/* Another volume is read only within the overview of a volume that it masks or colours. */
static bool consults_others(const mv_scene *scene, size_t v) {
    bool consults =
        scene->volumes[v].clipping.mask.volume.name || scene->volumes[v].color_by.volume.name;
    for (size_t s = 0; s < scene->slice_count; s++)
        consults |=
            scene->slices[s].volume.index == v && scene->slices[s].clipping.mask.volume.name;
    return consults;
}

bool mv_narrow_overview(mv_asset *asset, const mv_scene *scene, size_t v, mv_cache_lease *lease,
                        const mv_context *context, mv_error *error) {
    const double enough_voxels = 0x1p18;
    const mv_header *header = &asset->dataset->header;
    mv_level_part *part = &asset->pick.part;
    if (!asset->has_levels || asset->mode == MV_MODE_RGB || consults_others(scene, v))
        return true;
    while (part->level > header->level + 1 && header->levels[part->level - 1].size[0]) {
        const mv_grid_set *set = mv_cache_acquire_grids(lease, asset->dataset, asset->pick,
                                                        MV_FORM_VALUES, context, error);
        if (!set)
            return false;
        mv_bounds found = find_nonzero(set->grids);
        mv_vec sides = mv_sub(found.high, found.low);
        if (mv_bounds_are_empty(found) || set->grids->intercept != 0 ||
            sides.x * sides.y * sides.z >=
                fmin(enough_voxels, (double)mv_grid_count(set->grids) / 2))
            break;
        mv_affine to_box = mv_box_to_box(mv_grid_to_world(asset, set->grids), asset->box_to_world);
        *part = part_around(header, part->level - 1, mv_map_bounds(&to_box, found));
    }
    return true;
}
