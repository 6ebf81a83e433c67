#include "render/resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

/* Several views have no one position, so theirs stay automatic. */
static bool resolve_camera(mv_scene *scene, const mv_fit *fit, mv_error *error) {
    mv_panel panel;
    if (mv_panel_count(scene) > 1)
        return true;
    if (!mv_panels_resolve(&panel, scene, fit, 0, error))
        return false;
    mv_camera placed = panel.camera;
    mv_scene_camera *camera = &scene->camera;
    /* The orbit's own up is the better one to edit, unless the camera has gone over the top. */
    bool is_upright = mv_dot(placed.up, placed.down) < -1e-6;
    camera->position = (mv_optional_vec){true, placed.position};
    camera->target = (mv_optional_vec){true, placed.target};
    camera->up = (mv_optional_vec){true, is_upright ? placed.up : mv_scale(placed.down, -1)};
    camera->view_count = 0;
    camera->fits_content = false;
    camera->azimuth = camera->elevation = 0;
    camera->height = placed.pixel_size * scene->image.size[1] * camera->zoom;
    return true;
}

/* One colour, one opacity and a colour map are clearer as they are. */
static void adopt(mv_curve *curve, mv_curve *resolved) {
    if ((curve->count == 1 && curve->is_relative) || curve->map)
        return;
    mv_curve old = *curve;
    *curve = *resolved;
    *resolved = old;
}

static void resolve_transfer(mv_transfer *transfer, mv_look *look) {
    transfer->is_given = true;
    transfer->distance = look->distance;
    transfer->measure = MV_IN_UNITS;
    if (look->mode == MV_MODE_LABELS)
        return;
    if (look->mode != MV_MODE_RGB)
        adopt(&transfer->color, &look->color);
    adopt(&transfer->opacity, &look->opacity);
    adopt(&transfer->gradient_opacity, &look->gradient_opacity);
    transfer->is_gradient_per_voxel = false;
    transfer->range = (mv_range){true, look->range.low, .high = look->range.high};
}

static void resolve_clip(mv_clip *clip, mv_vec centre) {
    for (size_t i = 0; i < clip->count; i++)
        if (!clip->planes[i].point.is_given)
            clip->planes[i].point = (mv_optional_vec){true, centre};
}

static bool make_absolute(char **path, const char *folder, mv_error *error) {
    if (!*path || **path == '/')
        return true;
    char *absolute = mv_format(error, "%s/%s", folder, *path);
    free(*path);
    *path = absolute;
    return absolute != NULL;
}

static void resolve_volume(mv_scene_volume *volume, const mv_assets *assets, const mv_asset *asset,
                           mv_look *look) {
    if (!volume->spacing.is_given && !assets->counts_voxels)
        volume->spacing = (mv_optional_vec){true, asset->spacing};
    if (asset->dataset->header.entry_count > 1) {
        volume->reading.has_series = true;
        volume->reading.series = asset->dataset->header.series;
    }
    volume->origin = (mv_optional_vec){true, asset->origin};
    volume->selection.has_channel |= !volume->selection.has_time && !asset->pick.is_all_layers &&
                                     mv_header_channels(&asset->dataset->header) > 1;
    volume->mode = asset->mode;
    if (!volume->is_visible && !asset->paints)
        return;
    resolve_transfer(&volume->transfer, look);
    volume->shading = look->shading;
    volume->shading.is_given = true;
    if (look->mode == MV_MODE_ISOSURFACE)
        volume->isovalue = look->isovalue;
}

bool mv_scene_resolve(mv_scene *scene, mv_plan *plan, const mv_fit *fit, mv_error *error) {
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return mv_fail_errno(error, errno, "cannot find the working directory");
    bool ok = resolve_camera(scene, fit, error);
    scene->has_units = !plan->assets->counts_voxels;
    resolve_clip(&scene->clip, plan->centre);
    for (size_t v = 0; ok && v < scene->volume_count; v++) {
        mv_scene_volume *volume = &scene->volumes[v];
        resolve_volume(volume, plan->assets, &plan->assets->volumes[v], &plan->looks[v]);
        resolve_clip(&volume->cuts.clip, plan->centre);
        ok = make_absolute(&volume->file, folder, error) &&
             make_absolute(&volume->labels.table, folder, error) &&
             make_absolute(&volume->transfer.file, folder, error);
    }
    for (size_t i = 0; i < plan->layer_count; i++) {
        if (!plan->layers[i].slice)
            continue;
        size_t s = (size_t)(plan->layers[i].slice - scene->slices);
        scene->slices[s].plane.point = (mv_optional_vec){true, plan->layers[i].slice_point};
    }
    for (size_t s = 0; s < scene->slice_count; s++) {
        mv_look *look = &plan->looks[scene->volume_count + s];
        resolve_clip(&scene->slices[s].cuts.clip, plan->centre);
        if (look->mode != MV_MODE_LABELS)
            resolve_transfer(&scene->slices[s].transfer, look);
    }
    free(folder);
    return ok;
}
