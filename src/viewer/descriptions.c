#include "viewer/descriptions.h"

#include "base/memory.h"
#include "base/units.h"
#include "plan/curves.h"
#include "plan/point_values.h"
#include "renderer/resolved_scene.h"
#include "scene/keys.h"
#include "transfer/presets.h"
#include "view/hit.h"
#include "json/build.h"

enum { BINS = 96, HISTOGRAM_SAMPLES = 1 << 17, MOST_READINGS = 32 };

static bool add_vec(cJSON *object, const char *key, mv_vec vec) {
    return mv_json_add_list(object, key, vec.at, 3);
}

bool mv_describe_choices(cJSON *reply, mv_error *error) {
    return (mv_json_add_names(reply, "presets", mv_presets) &&
            mv_json_add_names(reply, "maps", mv_color_maps)) ||
           mv_fail_memory(error, 0);
}

static bool add_camera(cJSON *object, const mv_subfigure *main) {
    const mv_camera *placed = &main->panels->camera;
    const mv_scene_camera *given = &main->view.camera;
    const mv_json_number_field numbers[] = {{"pixel_size", placed->pixel_size},
                                            {"spread", placed->spread},
                                            {"zoom", given->zoom},
                                            {"azimuth", given->azimuth},
                                            {"elevation", given->elevation}};
    return add_vec(object, "position", placed->position) &&
           add_vec(object, "target", placed->target) && add_vec(object, "up", placed->up) &&
           add_vec(object, "down", placed->down) &&
           mv_json_add_numbers(object, numbers, MV_COUNT(numbers));
}

static bool add_items(cJSON *list, const mv_world *world) {
    const mv_scene *scene = &world->scene;
    for (size_t i = 0; i < scene->volume_count + scene->geometry_count; i++) {
        const mv_scene_geometry *geometry = mv_geometry_at(scene, i);
        cJSON *item = mv_json_append_object(list);
        if (!mv_json_add_text(item, "name", mv_asset_at(&world->assets, i)->title) ||
            !mv_json_add_text(item, "mode",
                              geometry ? NULL : mv_mode_name(world->assets.volumes[i].mode)) ||
            !cJSON_AddBoolToObject(item, "visible",
                                   geometry ? geometry->is_visible : scene->volumes[i].is_visible))
            return false;
    }
    return list != NULL;
}

/* Counts a sample of the voxels, which the golden ratio spreads without following rows. */
static void count_values(const mv_grid *grid, mv_value_range range, double counts[BINS]) {
    size_t voxels = mv_grid_count(grid);
    for (size_t i = 0; i < mv_smaller(voxels, HISTOGRAM_SAMPLES); i++) {
        double place = (double)i * 0.6180339887498949;
        size_t index =
            voxels > HISTOGRAM_SAMPLES ? (size_t)((place - floor(place)) * (double)voxels) : i;
        double share = (mv_grid_value(grid, index) - range.low) / (range.high - range.low);
        if (share >= 0 && share <= 1)
            counts[mv_smaller((size_t)(share * BINS), BINS - 1)]++;
    }
}

static bool add_histogram(cJSON *reply, const mv_grid *grid, const mv_appearance *appearance) {
    if (!grid || grid->blocks || grid->labels || !appearance->color.count)
        return true;
    mv_value_range range = mv_grid_unpadded_range(grid);
    double counts[BINS] = {0}, colors[BINS][4], curve[BINS][2];
    count_values(grid, range, counts);
    for (int bin = 0; bin < BINS; bin++) {
        double value = range.low + (range.high - range.low) * (bin + 0.5) / BINS;
        double opacity = mv_appearance_at(appearance, value, colors[bin]);
        colors[bin][3] *= opacity;
    }
    size_t stops = mv_smaller(appearance->opacity.count, BINS);
    for (size_t i = 0; i < stops; i++) {
        const mv_stop *stop = &appearance->opacity.stops[i * appearance->opacity.count / stops];
        curve[i][0] = stop->value;
        curve[i][1] = stop->color[3];
    }
    cJSON *object = cJSON_AddObjectToObject(reply, "histogram");
    return mv_json_add_list(object, "range", (double[]){range.low, range.high}, 2) &&
           mv_json_add_list(object, "counts", counts, BINS) &&
           mv_json_add_list(object, "colors", (double *)colors, 4 * BINS) &&
           mv_json_add_list(object, "opacity", (double *)curve, 2 * (int)stops);
}

bool mv_describe_figure(cJSON *reply, const mv_figure *figure, const mv_sequence *sequence,
                        int position, size_t selected, mv_error *error) {
    const mv_subfigure *main = mv_main_subfigure(figure);
    const mv_world *world = main->world;
    mv_bounds bounds = mv_no_bounds;
    for (size_t i = 0; i < world->scene.volume_count + world->scene.geometry_count; i++)
        mv_bounds_join(&bounds, mv_asset_bounds(mv_asset_at(&world->assets, i)));
    int frame = mv_frame_at(&sequence->frames, position);
    const mv_json_number_field numbers[] = {{"width", figure->view.image.size[0]},
                                            {"height", figure->view.image.size[1]},
                                            {"dpi", figure->view.image.dpi},
                                            {"frames", sequence->count},
                                            {"frame_number", frame}};
    bool ok = (mv_json_add_numbers(reply, numbers, MV_COUNT(numbers)) &&
               cJSON_AddBoolToObject(reply, "has_one_camera",
                                     !figure->has_grid && mv_panel_count(&main->view) == 1) &&
               add_camera(cJSON_AddObjectToObject(reply, "camera"), main) &&
               add_vec(reply, "low", bounds.low) && add_vec(reply, "high", bounds.high) &&
               add_vec(reply, "centre", world->plan.centre) &&
               add_items(cJSON_AddArrayToObject(reply, "items"), world)) ||
              mv_fail_memory(error, 0);
    if (!ok || selected >= world->scene.volume_count)
        return ok;
    cJSON *look = cJSON_AddObjectToObject(reply, "look");
    if (world->scene.guess &&
        !cJSON_AddItemReferenceToObject(reply, "guess", (cJSON *)world->scene.guess))
        return mv_fail_memory(error, 0);
    return ((look && add_histogram(reply, world->assets.volumes[selected].measured,
                                   &world->plan.appearances[selected])) ||
            mv_fail_memory(error, 0)) &&
           mv_resolve_look(look, world, selected, error);
}

static bool add_readings(cJSON *reply, const mv_world *world, mv_vec point) {
    cJSON *list = cJSON_AddArrayToObject(reply, "readings");
    mv_point_values found;
    for (size_t v = 0, count = 0; v < world->assets.volume_count && count < MOST_READINGS; v++) {
        if (!mv_find_point_values(&world->plan, v, point, &found))
            continue;
        count++;
        cJSON *item = mv_json_append_object(list);
        if (!mv_json_add_text(item, "name", world->assets.volumes[v].title) ||
            !add_vec(item, "voxel", found.voxel) || !mv_json_add_text(item, "label", found.label) ||
            !mv_json_add_list(item, "values", found.values, found.value_count))
            return false;
    }
    const mv_assets *assets = &world->assets;
    return list && add_vec(reply, "point", point) &&
           mv_json_add_text(reply, "unit",
                            assets->counts_voxels ? ""
                                                  : mv_unit_symbol(world->plan.scene->unit_mm));
}

static bool describe_hit(cJSON *reply, const mv_subfigure *subfigure, const mv_panel *panel,
                         double x, double y, mv_error *error) {
    mv_world *world = mv_world_at_pixel(subfigure, (int)x, (int)y, error);
    mv_vec point;
    bool ok = world && (!mv_find_hit(&world->plan, panel, x, y, &point) ||
                        add_readings(reply, world, point) || mv_fail_memory(error, 0));
    mv_world_release(world);
    return ok;
}

bool mv_describe_point(cJSON *reply, const mv_figure *figure, double x, double y, mv_error *error) {
    for (const mv_subfigure *one = figure->subfigures; one < figure->subfigures + figure->count;
         one++) {
        for (size_t p = 0; p < mv_panel_count(&one->view); p++) {
            const mv_panel *panel = &one->panels[p];
            if (x >= panel->left && x < panel->left + panel->width && y >= panel->top &&
                y < panel->top + panel->height)
                return describe_hit(reply, one, panel, x, y, error);
        }
    }
    return true;
}
