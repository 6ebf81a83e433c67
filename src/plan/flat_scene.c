#include "plan/flat_scene.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "scene/keys.h"

/* An opacity that suits a thick medium would hide a slice of it, so it is raised to one of these:
 * the peak of a curve, or a single value. */
#define LEAST_PEAK 0.5
#define LEAST_ALPHA 0.25

/* So many earlier volumes are searched for one that lies under a volume. */
enum { MOST_SEARCHED = 1024 };

/* A scene whose volumes show only in its `slices` gets those slices' looks. */
static void show_sliced_volumes(mv_scene *scene) {
    for (size_t v = 0; v < scene->volume_count; v++)
        if (scene->volumes[v].is_visible)
            return;
    for (mv_scene_slice *slice = scene->slices; slice < scene->slices + scene->slice_count;
         slice++) {
        mv_scene_volume *volume = &scene->volumes[slice->volume.index];
        if (!volume->is_visible && volume->mode != MV_MODE_LABELS) {
            mv_transfer_release(&volume->transfer);
            volume->transfer = slice->transfer;
            slice->transfer = (mv_transfer){0};
            volume->mode = volume->mode == MV_MODE_RGB ? MV_MODE_RGB : MV_MODE_COMPOSITE;
        }
        volume->is_visible = true;
    }
}

static bool find_bases(mv_scene *scene, mv_cache_lease *lease, mv_error *error) {
    mv_bounds *earlier = mv_alloc(MOST_SEARCHED, sizeof *earlier, error);
    bool ok = earlier != NULL;
    for (size_t v = 0, count = 0; ok && v < scene->volume_count; v++) {
        mv_scene_volume *volume = &scene->volumes[v];
        mv_asset asset = {0};
        if (!volume->is_visible)
            continue;
        ok = mv_asset_open(&asset, scene, v, lease, error) ||
             mv_volume_error_context(scene, v, error);
        mv_bounds own = mv_map_bounds(&asset.box_to_world, (mv_bounds){.high = asset.size});
        volume->is_base = true;
        for (size_t i = 0; i < count; i++)
            volume->is_base &= !mv_bounds_hold(earlier[i], mv_bounds_centre(own)) &&
                               !mv_bounds_hold(own, mv_bounds_centre(earlier[i]));
        if (count < MOST_SEARCHED && !volume->is_contour)
            earlier[count++] = own;
    }
    free(earlier);
    return ok;
}

static void flatten_volume(mv_scene_volume *volume, const mv_scene_planes *planes) {
    if (!volume->has_contour)
        volume->is_contour =
            planes->outlines_labels && volume->mode == MV_MODE_LABELS && !volume->is_base;
    if (volume->is_contour && volume->mode != MV_MODE_LABELS) {
        volume->mode = MV_MODE_ISOSURFACE;
    } else if (volume->mode == MV_MODE_ISOSURFACE && volume->is_base) {
        volume->mode = MV_MODE_COMPOSITE;
        mv_transfer_release(&volume->transfer);
        volume->transfer = (mv_transfer){.range = {true, 0.5, 99.5, {true, true}}};
    }
    volume->shading = (mv_shading){.is_given = true};
    volume->clipping.clip.count = 0;
    volume->transfer.gradient_opacity.count = 0;
    free(volume->color_by.volume.name);
    volume->color_by = (mv_scene_color_by){0};
}

bool mv_flatten_scene(mv_scene *scene, mv_cache_lease *lease, mv_error *error) {
    show_sliced_volumes(scene);
    for (; scene->slice_count; scene->slice_count--)
        mv_slice_release(&scene->slices[scene->slice_count - 1]);
    scene->clip.count = 0;
    scene->lights = (mv_scene_lights){.headlight = 1};
    if (!find_bases(scene, lease, error))
        return false;
    for (size_t v = 0; v < scene->volume_count; v++)
        flatten_volume(&scene->volumes[v], &scene->view.planes);
    for (size_t g = 0; g < scene->geometry_count; g++) {
        mv_scene_geometry *item = &scene->geometry[g];
        item->clipping.clip.count = 0;
        free(item->color_by.volume.name);
        item->color_by = (mv_scene_color_by){0};
    }
    return true;
}

static double raised(double alpha, const mv_scene_volume *volume) {
    return alpha <= 0 ? 0 : volume->is_contour ? 1 : fmax(alpha, LEAST_ALPHA);
}

void mv_flatten_appearance(mv_appearance *appearance, const mv_scene_volume *volume) {
    for (size_t i = 0; i < appearance->styles.count; i++)
        appearance->styles.all[i].color[3] = raised(appearance->styles.all[i].color[3], volume);
    mv_curve *opacity = &appearance->opacity;
    double peak = 0;
    for (size_t i = 0; i < opacity->count; i++)
        peak = fmax(peak, opacity->stops[i].color[3]);
    if (peak <= 0 || mv_mode_projects(appearance->mode) || appearance->mode == MV_MODE_LABELS)
        return;
    /* With a single colour, only the opacity tells the values apart. */
    bool is_opaque = volume->is_base && appearance->color.count > 1;
    double wanted = opacity->count == 1 || volume->is_contour ? raised(peak, volume)
                    : volume->is_base                         ? 1
                                                              : fmax(peak, LEAST_PEAK);
    for (mv_stop *stop = opacity->stops; stop < opacity->stops + opacity->count; stop++)
        stop->color[3] = is_opaque && opacity->count > 1 ? 1 : stop->color[3] / peak * wanted;
}
