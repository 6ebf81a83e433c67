#include "batch/regress_baseline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "scene/keys.h"
#include "json/text.h"

/* Bounds on what a baseline may hold, since a reference may be damaged or come from a stranger. */
#define MAX_LENGTH 1e100

/* cJSON may print a number one unit in the last place off, which could change a pixel. */
static void put_list(FILE *to, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(to, "%c%.17g", i ? ',' : '[',
                mv_clamp(numbers[i], -MV_LARGEST_VALUE, MV_LARGEST_VALUE));
    fputc(']', to);
}

static void put_numbers(FILE *to, const char *key, const double *numbers, size_t count) {
    fprintf(to, ",\"%s\":", key);
    put_list(to, numbers, count);
}

static const mv_transfer *transfer_of(const mv_scene *scene, size_t appearance) {
    return appearance < scene->volume_count ? &scene->volumes[appearance].transfer
           : mv_geometry_at(scene, appearance)
               ? &mv_geometry_at(scene, appearance)->transfer
               : &scene->slices[appearance - mv_first_slice_number(scene)].transfer;
}

/* A flat scene loses its `slices`. */
static size_t appearance_count(const mv_scene *scene) {
    return mv_first_slice_number(scene) + (scene->view.planes.is_given ? 0 : scene->slice_count);
}

/* Writes the keys that reach the picture only through an automatic choice. If a stored choice were
 * kept after one of them had been edited, the edit would not show. */
static void put_request(FILE *to, const mv_scene *scene) {
    const mv_scene_camera *camera = &scene->view.camera;
    fprintf(to, "fit %d %d %zu %.9g %.9g", camera->fits_content, camera->is_orthographic,
            mv_panel_count(&scene->view), camera->fov,
            scene->view.image.size[0] / (double)scene->view.image.size[1]);
    if (scene->view.planes.is_given)
        fprintf(to, " slice %d %d", scene->view.planes.axis, scene->view.planes.outlines_labels);
    for (size_t i = 0; i < appearance_count(scene); i++) {
        const mv_transfer *transfer = transfer_of(scene, i);
        bool is_volume = i < scene->volume_count;
        const mv_scene_volume *volume = is_volume ? &scene->volumes[i] : NULL;
        fprintf(to, "; %s%s%s%s%s",
                is_volume                  ? mv_mode_name(volume->mode)
                : mv_geometry_at(scene, i) ? "geometry"
                                           : "slice",
                is_volume && !volume->is_visible ? " hidden" : "",
                is_volume && volume->blend == MV_BLENDING_OVER ? " over" : "",
                transfer->is_given ? " transfer" : "",
                transfer->scale.kind == MV_SCALE_LOG      ? " log"
                : transfer->scale.kind == MV_SCALE_SYMLOG ? " symlog"
                                                          : "");
        if (is_volume && volume->is_signed)
            fputs(" signed", to);
        if (is_volume && volume->is_contour && scene->view.planes.is_given)
            fputs(" contour", to);
        const mv_range *range = &transfer->range;
        if (range->is_given)
            fprintf(to, " %.9g%s %.9g%s", range->low, range->is_percentile[0] ? "%" : "",
                    range->high, range->is_percentile[1] ? "%" : "");
        for (size_t k = 0; is_volume && k < volume->isovalues.count; k++) {
            fputs(" isovalue", to);
            if (volume->isovalues.is_percentile[k] || volume->isovalues.count > 1)
                fprintf(to, " %.9g%s", volume->isovalues.values[k],
                        volume->isovalues.is_percentile[k] ? "%" : "");
        }
    }
}

static void put_appearance(FILE *to, const mv_appearance *appearance) {
    if (!appearance->is_measured || !appearance->color.count || appearance->is_blank) {
        fputs("null", to);
        return;
    }
    fprintf(to, "{\"mode\":[%d]", appearance->mode);
    put_numbers(to, "range", (double[]){appearance->range.low, appearance->range.high}, 2);
    if (appearance->isovalue_count)
        put_numbers(to, "isovalue", appearance->isovalues, appearance->isovalue_count);
    put_numbers(to, "distance", &appearance->distance, 1);
    fputs(appearance->has_stated_distance ? ",\"has_stated_distance\":true" : "", to);
    fputc('}', to);
}

/* Counts a grid's NaN and its infinite values, into two doubles. */
static bool count_nonfinite(const void *user, void *result, mv_error *error) {
    (void)error;
    const mv_grid *grid = user;
    double *counts = result;
    for (size_t i = 0, count = grid->blocks ? 0 : mv_grid_count(grid); i < count; i++) {
        double value = mv_voxel_at(grid->voxels, grid->type, i);
        if (!isfinite(value))
            counts[!isnan(value)]++;
    }
    return true;
}

static bool put_values(FILE *to, const mv_grid_set *set, mv_cache_lease *lease, mv_error *error) {
    double range[2] = {INFINITY, -INFINITY}, nonfinite[2] = {0};
    for (const mv_grid *grid = set->grids; grid < set->grids + set->count; grid++) {
        mv_value_range own =
            grid->labels ? (mv_value_range){INFINITY, -INFINITY} : mv_grid_range(grid);
        for (size_t i = 0; grid->labels && i < grid->label_count; i++)
            own = (mv_value_range){fmin(own.low, (double)grid->labels[i]),
                                   fmax(own.high, (double)grid->labels[i])};
        range[0] = fmin(range[0], own.low);
        range[1] = fmax(range[1], own.high);
        if (!grid->has_nan && !grid->has_infinity)
            continue;
        mv_computation wanted = {count_nonfinite, grid, sizeof nonfinite,
                                 .input_hash = grid->serial};
        const double *counts = mv_cache_compute(lease, &wanted, NULL, error);
        if (!counts)
            return false;
        nonfinite[0] += counts[0];
        nonfinite[1] += counts[1];
    }
    put_numbers(to, "values", range, 2);
    put_numbers(to, "nan", &nonfinite[0], 1);
    put_numbers(to, "infinite", &nonfinite[1], 1);
    return true;
}

/* A volume that is hidden and unused is not loaded, and has no figures of its values. */
static bool put_volume(FILE *to, const mv_asset *asset, mv_cache_lease *lease, mv_error *error) {
    const mv_affine *box = &asset->box_to_world;
    double axes[9];
    for (int i = 0; i < 9; i++)
        axes[i] = box->axis[i / 3].at[i % 3];
    fputs("{\"size\":", to);
    put_list(to, asset->size.at, 3);
    put_numbers(to, "centre", mv_map_point(box, mv_scale(asset->size, 0.5)).at, 3);
    put_numbers(to, "axes", axes, 9);
    const mv_grid_set scalars = {.grids = (mv_grid *)asset->grid, .count = 1};
    const mv_grid_set *set = asset->as_read ? asset->as_read : asset->grid ? &scalars : asset->mask;
    bool ok = !set || put_values(to, set, lease, error);
    fputc('}', to);
    return ok;
}

static bool put_subfigure(FILE *to, const mv_subfigure *figure, const mv_scene *stated,
                          mv_error *error) {
    const mv_world *world = figure->world;
    fputs("{\"request\":\"", to);
    put_request(to, stated);
    fputc('"', to);
    put_numbers(to, "centre", world->plan.centre.at, 3);
    put_numbers(to, "distance", &figure->fit.distance, 1);
    put_numbers(to, "height", &figure->fit.height, 1);
    for (size_t i = 0; i < mv_panel_count(&figure->view); i++) {
        fputs(i ? "," : ",\"targets\":[", to);
        put_list(to, figure->fit.targets[i].at, 3);
    }
    fputs("],\"appearances\":[", to);
    for (size_t i = 0; i < appearance_count(stated); i++) {
        fputs(i ? "," : "", to);
        put_appearance(to, &world->plan.appearances[i]);
    }
    char *guess = world->scene.guess ? cJSON_PrintUnformatted(world->scene.guess) : NULL;
    bool ok = guess || !world->scene.guess || mv_fail_memory(error, 0);
    fprintf(to, "],\"guess\":%s,\"volumes\":[", guess ? guess : "null");
    free(guess);
    for (size_t v = 0; ok && v < mv_first_slice_number(stated); v++) {
        fputs(v ? "," : "", to);
        ok = put_volume(to, mv_asset_at(&world->assets, v), world->assets.lease, error);
    }
    fputs("]}", to);
    return ok;
}

char *mv_baseline_of(const mv_figure *figure, const mv_scene *stated, mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < figure->count; i++) {
        fputs(i ? "," : figure->has_grid ? "{\"panels\":[" : "", builder.stream);
        ok = put_subfigure(builder.stream, &figure->subfigures[i], &stated[i], error);
    }
    fputs(figure->has_grid ? "]}" : "", builder.stream);
    char *text = mv_string_builder_close(&builder, error);
    if (!ok)
        free(text);
    return ok ? text : NULL;
}

const cJSON *mv_baseline_part(const cJSON *baseline, size_t subfigure) {
    const cJSON *panels = mv_member(baseline, "panels");
    return cJSON_GetArraySize(panels) ? cJSON_GetArrayItem(panels, (int)subfigure)
           : subfigure                ? NULL
                                      : baseline;
}

static bool read_list(const cJSON *list, double *numbers, int count, double low, double high) {
    const cJSON *item = cJSON_IsArray(list) ? list->child : NULL;
    for (int i = 0; i < count; i++, item = item->next) {
        if (!item || !cJSON_IsNumber(item) ||
            !(item->valuedouble >= low && item->valuedouble <= high))
            return false;
        numbers[i] = item->valuedouble;
    }
    return !item;
}

bool mv_baseline_numbers(const cJSON *object, const char *key, double *numbers, int count) {
    return read_list(mv_member(object, key), numbers, count, -MV_LARGEST_VALUE, MV_LARGEST_VALUE);
}

static bool read_length(const cJSON *object, const char *key, double *length) {
    return read_list(mv_member(object, key), length, 1, 1 / MAX_LENGTH, MAX_LENGTH);
}

bool mv_baseline_fail_damaged(mv_error *error) {
    return mv_fail(error, "its baseline is damaged; --update writes it anew");
}

cJSON *mv_baseline_parse(char *text, mv_error *error) {
    cJSON *tree = mv_json_parse(text, strlen(text), error);
    if (!tree && error->fault == MV_BAD_INPUT)
        mv_baseline_fail_damaged(error);
    return tree;
}

static bool read_appearance(const cJSON *item, const mv_transfer *transfer,
                            mv_appearance *appearance, mv_error *error) {
    if (cJSON_IsNull(item))
        return true;
    int isovalues = cJSON_GetArraySize(mv_member(item, "isovalue"));
    double mode, range[2];
    if (!read_list(mv_member(item, "mode"), &mode, 1, 0, MV_MODE_RGB) ||
        !mv_baseline_numbers(item, "range", range, 2) || range[0] > range[1] ||
        (transfer->scale.kind == MV_SCALE_LOG && range[0] <= 0) || isovalues > MV_MAX_ISOVALUES ||
        !mv_baseline_numbers(item, "isovalue", appearance->isovalues, isovalues) ||
        !read_length(item, "distance", &appearance->distance))
        return mv_baseline_fail_damaged(error);
    appearance->mode = (mv_mode)mode;
    appearance->has_stated_distance = cJSON_IsTrue(mv_member(item, "has_stated_distance"));
    appearance->isovalue_count = (size_t)isovalues;
    appearance->range = (mv_value_range){range[0], range[1]};
    return true;
}

static bool read_fit(const cJSON *baseline, size_t views, mv_auto_choices *choices) {
    bool ok =
        read_list(mv_member(baseline, "centre"), choices->centre.at, 3, -MAX_LENGTH, MAX_LENGTH) &&
        read_length(baseline, "distance", &choices->fit.distance) &&
        read_length(baseline, "height", &choices->fit.height);
    for (size_t i = 0; ok && i < views; i++)
        ok = read_list(cJSON_GetArrayItem(mv_member(baseline, "targets"), (int)i),
                       choices->fit.targets[i].at, 3, -MAX_LENGTH, MAX_LENGTH);
    return ok;
}

bool mv_baseline_choices(const cJSON *baseline, const mv_scene *scene, mv_auto_choices *choices,
                         bool *suit, mv_error *error) {
    *choices = (mv_auto_choices){0};
    const char *stored = cJSON_GetStringValue(mv_member(baseline, "request"));
    mv_string_builder builder;
    if (!stored)
        return mv_baseline_fail_damaged(error);
    if (!mv_string_builder_open(&builder, error))
        return false;
    put_request(builder.stream, scene);
    char *request = mv_string_builder_close(&builder, error);
    if (!request)
        return false;
    *suit = strcmp(request, stored) == 0;
    free(request);
    if (!*suit)
        return true;

    size_t count = appearance_count(scene);
    const cJSON *list = mv_member(baseline, "appearances");
    if (!read_fit(baseline, mv_panel_count(&scene->view), choices) || !cJSON_IsArray(list) ||
        (size_t)cJSON_GetArraySize(list) != count)
        return mv_baseline_fail_damaged(error);
    mv_appearance *appearances = mv_alloc(count, sizeof *appearances, error);
    if (!appearances)
        return false;
    choices->appearances =
        (mv_animation_appearances){appearances, mv_first_slice_number(scene), count};
    choices->guess = mv_member(baseline, "guess");
    size_t index = 0;
    for (const cJSON *item = list->child; item; item = item->next, index++)
        if (!read_appearance(item, transfer_of(scene, index), &appearances[index], error))
            return false;
    return true;
}
