#include "render/resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "render/camera.h"
#include "render/look.h"

static bool resolve_camera(mv_scene *scene, const mv_assets *assets, mv_error *error) {
    mv_camera placed;
    if (!mv_camera_resolve(&placed, scene, assets, 0, error))
        return false;
    mv_scene_camera *camera = &scene->camera;
    /* The orbit's own up is the better one to edit, unless the camera has gone over the top. */
    bool is_upright = mv_dot(placed.up, placed.down) < -1e-6;
    camera->position = (mv_optional_vec){true, placed.position};
    camera->target = (mv_optional_vec){true, placed.target};
    camera->up = (mv_optional_vec){true, is_upright ? placed.up : mv_scale(placed.down, -1)};
    camera->view_count = 0;
    camera->azimuth = camera->elevation = 0;
    camera->height = placed.pixel_size * scene->image.size[1] * camera->zoom;
    return true;
}

/* One colour, one opacity and a colour map are clearer as they are. */
static void adopt(mv_curve *curve, mv_curve *resolved) {
    if (curve->count == 1 || curve->map)
        return;
    mv_curve old = *curve;
    *curve = *resolved;
    *resolved = old;
}

static bool resolve_look(mv_scene_volume *volume, const mv_asset *asset, mv_company company,
                         mv_error *error) {
    mv_transfer *transfer = &volume->transfer;
    mv_look look;
    bool ok = mv_look_resolve(&look, volume, asset, company, error);
    if (ok) {
        adopt(&transfer->color, &look.color);
        adopt(&transfer->opacity, &look.opacity);
        transfer->is_given = true;
        transfer->range = (mv_range){true, look.range.low, .high = look.range.high};
        transfer->measure = MV_IN_UNITS;
        transfer->distance = look.distance;
        volume->shading = look.shading;
    }
    mv_look_release(&look);
    return ok;
}

static bool make_absolute(char **path, const char *folder, mv_error *error) {
    if (**path == '/')
        return true;
    char *absolute = mv_format(error, "%s/%s", folder, *path);
    free(*path);
    *path = absolute;
    return absolute != NULL;
}

bool mv_scene_resolve(mv_scene *scene, const mv_assets *assets, int threads, mv_error *error) {
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return mv_fail_errno(error, errno, "cannot find the working directory");
    mv_company *companies = mv_companies(scene, assets, threads, error);
    bool ok = companies && resolve_camera(scene, assets, error);
    for (size_t v = 0; ok && v < scene->volume_count; v++) {
        mv_scene_volume *volume = &scene->volumes[v];
        const mv_asset *asset = &assets->volumes[v];
        if (!volume->spacing.is_given)
            volume->spacing = (mv_optional_vec){true, asset->spacing};
        volume->origin = (mv_optional_vec){true, asset->origin};
        volume->selection.has_channel |=
            !volume->selection.has_time && mv_header_channels(&asset->dataset->header) > 1;
        ok = make_absolute(&volume->file, folder, error) &&
             (!asset->grid || resolve_look(volume, asset, companies[v], error));
    }
    free(companies);
    free(folder);
    return ok;
}
