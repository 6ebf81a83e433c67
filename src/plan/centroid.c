#include "plan/centroid.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "plan/appearance.h"
#include "scene/keys.h"

typedef struct {
    const mv_grid *grid;
    const bool *is_chosen;
    const mv_context *context;
} weighing;

static bool weigh(const void *user, void *result, mv_error *error) {
    const weighing *job = user;
    return mv_grid_mass(job->grid, mv_grid_range(job->grid).low, job->is_chosen, job->context,
                        result, error);
}

/* `is_chosen` has an entry for each label of each grid, or is NULL for a volume of values. */
static bool weigh_set(const mv_grid_set *set, const bool *is_chosen, mv_cache_lease *lease,
                      const mv_context *context, mv_mass *total, mv_error *error) {
    for (const mv_grid *grid = set->grids; grid < set->grids + set->count; grid++) {
        mv_computation wanted = {
            weigh, &(weighing){grid, is_chosen, context}, sizeof *total,
            .input_hash = is_chosen ? mv_hash_bytes(grid->serial, is_chosen, grid->label_count)
                                    : grid->serial};
        const mv_mass *mass = mv_cache_compute(lease, &wanted, NULL, error);
        if (!mass)
            return false;
        *total = (mv_mass){total->weight + mass->weight, mv_add(total->moment, mass->moment)};
        is_chosen = is_chosen ? is_chosen + grid->label_count : NULL;
    }
    return true;
}

static bool *choose_labels(const mv_scene_volume *volume, mv_label_source source,
                           const mv_scene_centroid *centroid, mv_error *error) {
    size_t count = 0;
    for (size_t g = 0; g < source.grid_count; g++)
        count += source.grids[g].label_count;
    bool *is_chosen = mv_alloc(count, sizeof *is_chosen, error);
    for (size_t g = 0, i = 0; is_chosen && g < source.grid_count; g++)
        for (size_t label = 0; label < source.grids[g].label_count; label++)
            is_chosen[i++] = label > 0;
    mv_label_key key = {*centroid->label ? (char *)centroid->label : NULL,
                        .number = centroid->label_number};
    if (!is_chosen || !centroid->has_label ||
        mv_labels_select(&volume->labels, source, &(mv_label_keys){true, &key, 1}, is_chosen,
                         error))
        return is_chosen;
    free(is_chosen);
    return NULL;
}

bool mv_locate_centroid(const mv_scene *scene, const mv_assets *assets,
                        const mv_scene_centroid *centroid, const mv_context *context, mv_vec *point,
                        mv_error *error) {
    size_t v;
    if (!mv_find_centroid_volume(scene, centroid, &v, error))
        return false;
    const mv_asset *asset = &assets->volumes[v];
    bool by_label = centroid->has_label || asset->mode == MV_MODE_LABELS, *is_chosen = NULL;
    const mv_grid_set *set =
        mv_cache_acquire_grids(assets->lease, asset->dataset, asset->pick,
                               by_label ? MV_FORM_LABELS : MV_FORM_VALUES, context, error);
    mv_mass mass = {0};
    bool ok = set &&
              (!by_label ||
               (is_chosen = choose_labels(
                    &scene->volumes[v], mv_label_source_of(asset, set->grids, set->count, context),
                    centroid, error))) &&
              weigh_set(set, is_chosen, assets->lease, context, &mass, error);
    free(is_chosen);
    if (ok && mass.weight <= 0 && centroid->has_label)
        ok = mv_fail(error,
                     mv_asset_has_finer_levels(asset)
                         ? "the coarse level that is searched for a centre of mass lacks that "
                           "label; give a point, or a \"level\" that has the label"
                         : "no voxel has that label, so it has no centre of mass");
    mv_affine to_world =
        ok && mass.weight > 0 ? mv_grid_to_world(asset, set->grids) : asset->box_to_world;
    mv_vec in_box = mass.weight > 0
                        ? mv_add(mv_scale(mass.moment, 1 / mass.weight), mv_vec_of(0.5, 0.5, 0.5))
                        : mv_scale(asset->size, 0.5);
    *point = mv_map_point(&to_world, in_box);
    return ok || mv_volume_error_context(scene, v, error);
}
