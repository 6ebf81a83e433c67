#include "plan/assets.h"

#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/geometry_assets.h"
#include "plan/overview.h"

/* How the scene uses a volume, which decides the forms in which it is loaded. */
typedef struct {
    bool is_drawn, masks, masks_by_label;
    bool gives_colors;
    bool is_measured; /* a range or an isovalue must be derived from its values */
} volume_usage;

typedef struct {
    mv_assets *assets;
    const mv_scene *scene;
    volume_usage *usages;
    size_t *order; /* the volumes' indices, in the order of loading */
    size_t file_count;
    const mv_context *context;
} load_job;

bool mv_volume_error_context(const mv_scene *scene, size_t volume, mv_error *error) {
    if (mv_geometry_at(scene, volume))
        return mv_geometry_error_context(scene, volume - scene->volume_count, error);
    if (scene->volumes[volume].read_options.blocks.count)
        return mv_error_context(error, "volumes[%zu].files", volume);
    if (scene->is_quick_look)
        return mv_error_context(error, "%s", scene->volumes[volume].file);
    return mv_error_context(error, "volumes[%zu]: %s", volume, scene->volumes[volume].file);
}

bool mv_asset_is_blank(const mv_asset *asset) {
    const mv_grid *grids = asset->grid ? asset->grid : asset->mask ? asset->mask->grids : NULL;
    size_t count = asset->grid ? asset->grid_count : asset->mask ? asset->mask->count : 0;
    bool is_blank = count > 0;
    for (size_t i = 0; i < count; i++)
        is_blank &= mv_grid_is_blank(&grids[i]);
    return is_blank;
}

static void use_as_mask(const load_job *job, const mv_scene_mask *mask) {
    if (!mask->volume.name)
        return;
    job->usages[mask->volume.index].masks = true;
    job->usages[mask->volume.index].masks_by_label |= mask->labels.is_given;
}

static void use_for_drawing(const load_job *job, size_t v) {
    const mv_scene_volume *volume = &job->scene->volumes[v];
    job->usages[v].is_drawn = true;
    job->usages[v].is_measured |= volume->hides_padding;
    job->usages[v].is_measured |= volume->mode == MV_MODE_ISOSURFACE
                                      ? mv_isovalues_need_data(&volume->isovalues)
                                      : mv_range_needs_data(&volume->transfer);
}

static void use_for_colors(const load_job *job, const mv_reference *source) {
    if (!source->name)
        return;
    use_for_drawing(job, source->index);
    job->usages[source->index].gives_colors = true;
}

static void find_usages(const load_job *job) {
    const mv_scene *scene = job->scene;
    for (size_t v = 0; v < scene->volume_count; v++) {
        const mv_scene_volume *volume = &scene->volumes[v];
        if (!volume->is_visible)
            continue;
        use_for_drawing(job, v);
        use_as_mask(job, &volume->clipping.mask);
        use_for_colors(job, &volume->color_by.volume);
    }
    for (size_t g = 0; g < scene->geometry_count; g++)
        if (scene->geometry[g].is_visible)
            use_for_colors(job, &scene->geometry[g].color_by.volume);
    for (size_t s = 0; s < scene->slice_count; s++) {
        job->usages[scene->slices[s].volume.index].is_drawn = true;
        job->usages[scene->slices[s].volume.index].is_measured |=
            mv_range_needs_data(&scene->slices[s].transfer);
        use_as_mask(job, &scene->slices[s].clipping.mask);
    }
}

static bool check_colors(const mv_asset *asset, mv_error *error) {
    size_t channels = mv_pickable_channels(&asset->dataset->header);
    if (asset->mode != MV_MODE_RGB ||
        (asset->pick.channel + 3 <= channels && !asset->pick.is_magnitude))
        return true;
    if (channels < 3)
        return mv_fail(error,
                       "mode rgb needs three channels, and the file has %zu; use another mode",
                       channels);
    return mv_fail(error, "in mode rgb, channel is the first of three: give one from 0 to %zu",
                   channels - 3);
}

bool mv_asset_open(mv_asset *asset, const mv_scene *scene, size_t v, mv_cache_lease *lease,
                   mv_error *error) {
    const mv_scene_volume *volume = &scene->volumes[v];
    asset->path = volume->file;
    asset->mode = volume->mode;
    mv_read_options options = volume->read_options;
    options.unit_mm = scene->unit_mm;
    asset->dataset = mv_cache_acquire_dataset(lease, volume->file, &options, error);
    if (!asset->dataset && error->fault == MV_BAD_INPUT && !options.is_raw &&
        mv_is_geometry_file(mv_lease_context(lease), volume->file))
        return mv_fail(
            error, "it holds a mesh, lines or points, and no volume; list it under \"geometry\"");
    const mv_header *header = asset->dataset ? &asset->dataset->header : NULL;
    asset->title = header && header->title && !volume->has_name ? header->title : volume->name;
    if (!header ||
        !mv_place_box(header, &volume->placement, scene->unit_mm, &asset->box_to_world, error) ||
        !mv_resolve_pick(header, &volume->selection, &asset->pick, error))
        return false;
    size_t size[3];
    mv_header_size(header, size);
    asset->size = mv_vec_of_size(size);
    mv_choose_overview(asset, scene, v);
    return check_colors(asset, error);
}

static bool open_volume(void *user, size_t v, int worker, mv_error *error) {
    (void)worker;
    const load_job *job = user;
    return mv_asset_open(&job->assets->volumes[v], job->scene, v, job->assets->lease, error) ||
           mv_volume_error_context(job->scene, v, error);
}

/* Small files divide the threads between them. A large file may use them all, or it would be left
 * to finish on a few. */
static int threads_for(const load_job *job, const mv_asset *asset) {
    enum { LARGE = 16 << 20 };
    size_t sharers = mv_dataset_bytes(asset->dataset) < LARGE ? job->file_count : 1;
    return (int)mv_divide_up((size_t)job->context->threads, sharers);
}

static const mv_grid_set *acquire_measured(const load_job *job, const mv_asset *asset,
                                           mv_grid_form form, mv_error *error) {
    return mv_cache_acquire_grids(job->assets->lease, asset->dataset, asset->pick, form,
                                  MV_WITH_THREADS(job->context, threads_for(job, asset)), error);
}

static bool is_drawn_from_blocks(const mv_asset *asset) {
    const mv_multiblock *multiblock = asset->dataset->multiblock;
    return asset->detail || (multiblock && !multiblock->is_uniform);
}

static const mv_grid_set *acquire_sampled(const load_job *job, const mv_asset *asset,
                                          mv_grid_form form, mv_error *error) {
    if (!is_drawn_from_blocks(asset))
        return acquire_measured(job, asset, form, error);
    if (asset->detail)
        return mv_acquire_detail(job->assets->lease, asset->dataset, asset->pick, form,
                                 asset->detail, job->context, error);
    mv_pick pick = asset->pick;
    pick.keeps_blocks = true;
    return mv_cache_acquire_grids(job->assets->lease, asset->dataset, pick, form, job->context,
                                  error);
}

/* The true values that are no padding. Blocks may have values beyond those of their overview, so
 * for them the limit lies half way to any padding. */
static mv_value_range values_to_keep(const mv_grid *measured, bool is_for_blocks) {
    mv_value_range all = mv_grid_range(measured), rest = mv_grid_unpadded_range(measured);
    if (!is_for_blocks)
        return rest;
    return (mv_value_range){all.low < rest.low ? all.low / 2 + rest.low / 2 : -INFINITY,
                            all.high > rest.high ? all.high / 2 + rest.high / 2 : INFINITY};
}

/* Whether padding must be replaced by NaN. Padding below a dark background, such as a CT's air,
 * looks the same as that background and is much quicker to draw than NaN, so it stays. A huge value
 * cannot stay, because it would overflow the kernel's floats. */
static bool padding_would_show(const mv_grid *grid, mv_mode mode) {
    mv_value_range all = mv_grid_range(grid), rest = mv_grid_unpadded_range(grid);
    bool is_dark =
        rest.low < rest.high && (rest.low >= 0 || (rest.low >= -1100 && rest.low < -900));
    return all.high > rest.high ||
           (all.low < rest.low &&
            (!is_dark || all.low <= -1e19 || mode == MV_MODE_MINIP || mode == MV_MODE_AVERAGE));
}

static const mv_grid_set *derive(const load_job *job, const mv_asset *asset, const mv_grid_set *set,
                                 mv_derivation derivation, mv_error *error) {
    return mv_cache_acquire_derived(job->assets->lease, set, derivation,
                                    MV_WITH_THREADS(job->context, threads_for(job, asset)), error);
}

/* The standard deviation that a volume's `smooth` stands for, in world units; 0 for none. */
static double smoothing_length(const mv_scene_volume *volume, const mv_asset *asset) {
    if (!isnan(volume->smooth))
        return volume->smooth;
    /* Enough to remove the staircase of cubic voxels, and the terraces between thick slices. A lone
     * surface shows them most, and has no small neighbours to lose. */
    double finest = INFINITY, coarsest = 0;
    for (int a = 0; a < 3; a++) {
        if (asset->size.at[a] == 1 && (a || asset->size.y * asset->size.z > 1))
            continue;
        finest = fmin(finest, mv_length(asset->box_to_world.axis[a]));
        coarsest = fmax(coarsest, mv_length(asset->box_to_world.axis[a]));
    }
    bool is_mask = asset->as_read->count == 1 && asset->as_read->grids->label_count <= 2;
    return fmax((is_mask ? 1.3 : 0.75) * finest, 0.4 * coarsest);
}

static const mv_grid_set *acquire_smoothed(const load_job *job, const mv_scene_volume *volume,
                                           const mv_asset *asset, const mv_grid_set *set,
                                           mv_error *error) {
    if (set->grids->blocks) {
        mv_error_set(error, MV_BAD_INPUT,
                     "smooth: this needs blocks that fill one lattice, without gaps or refinement");
        return NULL;
    }
    if (!set->grids->labels &&
        (set->count > 1 || !mv_grid_is_binary(set->grids) ||
         (mv_grid_range(set->grids).low != 0 && mv_grid_range(set->grids).high != 0))) {
        mv_error_set(error, MV_BAD_INPUT,
                     "smooth: this needs \"mode\": \"labels\", or a mask of 0 and one other "
                     "value; for other data try \"interpolation\": \"cubic\"");
        return NULL;
    }
    mv_derivation smoothing = {MV_SMOOTH_OUTLINES, .sigma = {0}};
    for (int a = 0; a < 3; a++)
        smoothing.sigma[a] =
            smoothing_length(volume, asset) / mv_length(asset->box_to_world.axis[a]);
    return derive(job, asset, set, smoothing, error);
}

static const mv_grid_set *without_padding(const load_job *job, const mv_asset *asset,
                                          const mv_grid_set *set, mv_error *error) {
    mv_derivation unpadding = {MV_UNPADDED,
                               .kept = values_to_keep(asset->as_read->grids, set->grids->blocks)};
    return derive(job, asset, set, unpadding, error);
}

/* Sets `as_read`, and returns the grids to sample. An overview that has averaged a few faint voxels
 * away gives no range, so then the blocks are measured themselves. */
static const mv_grid_set *acquire_both(const load_job *job, mv_asset *asset, mv_grid_form form,
                                       mv_error *error) {
    if (!asset->detail && !(asset->as_read = acquire_measured(job, asset, form, error)))
        return NULL;
    const mv_grid_set *set =
        is_drawn_from_blocks(asset) ? acquire_sampled(job, asset, form, error) : asset->as_read;
    if (set && asset->as_read->count == 1 && mv_grid_is_blank(asset->as_read->grids))
        asset->as_read = set;
    return set;
}

static mv_grid_form drawn_form(mv_mode mode) {
    return mode == MV_MODE_LABELS ? MV_FORM_LABELS
           : mode == MV_MODE_RGB  ? MV_FORM_COLORS
                                  : MV_FORM_VALUES;
}

static bool acquire_drawn(const load_job *job, const mv_scene_volume *volume, bool is_measured,
                          mv_asset *asset, mv_error *error) {
    mv_grid_form form = drawn_form(volume->mode);
    const mv_grid_set *set = acquire_both(job, asset, form, error);
    if (!set)
        return false;
    const mv_grid_set *measured = asset->as_read;
    asset->padded = mv_grid_range(measured->grids);
    asset->grid = set->grids;
    asset->grid_count = form == MV_FORM_COLORS ? 3 : set->count;
    asset->alpha = form == MV_FORM_COLORS && set->count > 3 ? &set->grids[3] : NULL;
    asset->has_unused_alpha = set->has_unused_alpha;
    bool has_labels = set->grids->labels,
         is_smoothed = volume->smooth != 0 && !mv_asset_is_blank(asset);
    if (is_smoothed) {
        measured = set = acquire_smoothed(job, volume, asset, set, error);
    } else if (is_measured && set->count == 1 && !has_labels &&
               padding_would_show(measured->grids, volume->mode)) {
        set = without_padding(job, asset, set, error);
        measured = set && set->grids->blocks ? without_padding(job, asset, measured, error) : set;
    }
    if (!measured)
        return false;
    asset->grid = set->grids;
    asset->measured = measured->grids;
    if (!has_labels)
        return true;

    if (!volume->is_visible || (volume->shading.is_given && !volume->shading.is_on))
        return true;
    if (!is_smoothed &&
        !(set = derive(job, asset, set, (mv_derivation){.kind = MV_NORMALS}, error)))
        return false;
    asset->normals = set->grids + (is_smoothed ? asset->grid_count : 0);
    return true;
}

static mv_grid_form mask_form(volume_usage usage, const mv_asset *asset) {
    return usage.masks_by_label || asset->mode == MV_MODE_LABELS ? MV_FORM_LABELS : MV_FORM_NONZERO;
}

static bool load_volume(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const load_job *job = user;
    size_t v = job->order[index];
    volume_usage wanted = job->usages[v];
    mv_asset *asset = &job->assets->volumes[v];
    asset->is_color_source = wanted.gives_colors;
    bool ok = !wanted.is_drawn ||
              ((asset->detail || mv_narrow_overview(asset, job->scene, v, job->assets->lease,
                                                    job->context, error)) &&
               acquire_drawn(job, &job->scene->volumes[v], wanted.is_measured, asset, error));
    if (ok && wanted.masks) {
        asset->mask = acquire_sampled(job, asset, mask_form(wanted, asset), error);
        ok = asset->mask != NULL;
    }
    return ok || mv_volume_error_context(job->scene, v, error);
}

static int compare_datasets(const void *user, size_t a, size_t b) {
    const mv_asset *volumes = user;
    return MV_COMPARE((uintptr_t)volumes[a].dataset, (uintptr_t)volumes[b].dataset);
}

/* Puts the first volume of each file ahead of the rest, whose threads would only wait for that
 * file. */
static bool order_loading(load_job *job, mv_error *error) {
    size_t count = job->assets->volume_count, placed = 0;
    size_t *first = mv_first_equal(count, compare_datasets, job->assets->volumes, error);
    if (!first)
        return false;
    for (size_t v = 0; v < count; v++)
        if (first[v] == v)
            job->order[placed++] = v;
    job->file_count = placed;
    for (size_t v = 0; v < count; v++)
        if (first[v] != v)
            job->order[placed++] = v;
    free(first);
    return true;
}

static bool counts_voxels(const load_job *job) {
    bool has_length = job->scene->has_units;
    for (size_t v = 0; v < job->assets->volume_count; v++) {
        const mv_scene_volume *volume = &job->scene->volumes[v];
        const mv_header *header = &job->assets->volumes[v].dataset->header;
        has_length |=
            volume->placement.spacing.is_given || header->has_spacing || mv_header_has_unit(header);
        for (int a = 0; a < 3; a++)
            has_length |= fabs(mv_length(volume->placement.transform.axis[a]) - 1) > 1e-6;
    }
    return !has_length && job->assets->volume_count;
}

static bool load(load_job *job, mv_error *error) {
    size_t count = job->assets->volume_count;
    find_usages(job);
    if (!mv_parallel_for(job->context, count, open_volume, job, error) ||
        !order_loading(job, error) ||
        !mv_parallel_for(job->context, count, load_volume, job, error) ||
        !mv_load_geometry(job->assets, job->scene, job->context, error))
        return false;
    mv_lease_release_voxels(job->assets->lease);
    mv_assets_find_bounding_sphere(job->assets);
    job->assets->counts_voxels = counts_voxels(job);
    return true;
}

bool mv_assets_load(mv_assets *assets, const mv_scene *scene, mv_cache_lease *lease,
                    const mv_context *context, mv_error *error) {
    size_t count = scene->volume_count;
    *assets = (mv_assets){mv_alloc(count, sizeof(mv_asset), error), .volume_count = count};
    assets->lease = lease;
    load_job job = {assets, scene, mv_alloc(count, sizeof(volume_usage), error),
                    mv_alloc(count, sizeof(size_t), error), .context = context};
    bool ok = assets->volumes && job.usages && job.order && load(&job, error);
    free(job.usages);
    free(job.order);
    return ok;
}

bool mv_assets_refine(mv_assets *assets, const mv_assets *coarse, const mv_scene *scene,
                      const mv_detail *details, mv_cache_lease *lease, const mv_context *context,
                      mv_error *error) {
    size_t count = scene->volume_count;
    *assets = *coarse;
    assets->lease = lease;
    assets->borrows_geometry = true;
    assets->volumes = mv_alloc(count, sizeof(mv_asset), error);
    load_job job = {assets, scene, mv_alloc(count, sizeof(volume_usage), error), .file_count = 1,
                    .context = context};
    bool ok = assets->volumes && job.usages;
    if (ok) {
        memcpy(assets->volumes, coarse->volumes, count * sizeof(mv_asset));
        find_usages(&job);
    }
    for (size_t v = 0; ok && v < count; v++) {
        if (!details[v].count)
            continue;
        job.order = &v;
        assets->volumes[v].detail = &details[v];
        ok = load_volume(&job, 0, 0, error);
        assets->volumes[v].detail = NULL;
    }
    free(job.usages);
    return ok;
}

bool mv_find_grid_forms(unsigned *forms, const mv_assets *assets, const mv_scene *scene,
                        mv_error *error) {
    load_job job = {.scene = scene,
                    .usages = mv_alloc(scene->volume_count, sizeof(volume_usage), error)};
    if (!job.usages)
        return false;
    find_usages(&job);
    for (size_t v = 0; v < scene->volume_count; v++)
        forms[v] = (unsigned)job.usages[v].is_drawn << drawn_form(assets->volumes[v].mode) |
                   (unsigned)job.usages[v].masks << mask_form(job.usages[v], &assets->volumes[v]);
    free(job.usages);
    return true;
}

void mv_assets_release(mv_assets *assets) {
    mv_lease_close(assets->lease);
    free(assets->volumes);
    if (!assets->borrows_geometry)
        free(assets->geometry);
    *assets = (mv_assets){0};
}
