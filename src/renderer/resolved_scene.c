#include "renderer/resolved_scene.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "guess/guess.h"
#include "plan/geometry_layer.h"
#include "scene/complete.h"
#include "scene/defaults.h"
#include "scene/keys.h"
#include "scene/overrides.h"
#include "json/print.h"

/* The state of a series of edits to a JSON tree. After a failure further edits are dropped, so `ok`
 * need be checked only at the end. */
typedef struct {
    bool ok;
    mv_error *error;
    bool fixes_places; /* the fitted camera and the points of planes are written too */
} editor;

/* Sets the key at `path`, takes ownership of `value`, and returns it; NULL on failure. A NULL
 * `value` counts as a failed allocation. */
static cJSON *set(editor *edit, cJSON *object, const char *path, cJSON *value) {
    if (!edit->ok)
        cJSON_Delete(value);
    edit->ok = edit->ok && mv_override(object, path, value, edit->error);
    return edit->ok ? value : NULL;
}

static cJSON *append(editor *edit, cJSON *list, cJSON *item) {
    edit->ok = edit->ok && (cJSON_AddItemToArray(list, item) || mv_fail_memory(edit->error, 0));
    if (!edit->ok)
        cJSON_Delete(item);
    return edit->ok ? item : NULL;
}

static void set_number(editor *edit, cJSON *object, const char *path, double number) {
    set(edit, object, path, cJSON_CreateNumber(number));
}

static void set_text(editor *edit, cJSON *object, const char *path, const char *text) {
    set(edit, object, path, cJSON_CreateString(text));
}

static void set_vec(editor *edit, cJSON *object, const char *path, mv_vec vec) {
    set(edit, object, path, cJSON_CreateDoubleArray(vec.at, 3));
}

static cJSON *object_at(editor *edit, cJSON *object, const char *key) {
    return mv_member(object, key) ? mv_member(object, key)
                                  : set(edit, object, key, cJSON_CreateObject());
}

/* Writes the placed camera. Several views have no single position, so their camera stays
 * automatic. */
static void resolve_camera(editor *edit, cJSON *camera, const mv_subfigure *figure) {
    if (mv_panel_count(&figure->view) > 1) {
        const char *names[MV_MAX_VIEWS];
        for (size_t i = 0; i < figure->view.camera.view_count; i++)
            names[i] = mv_view_name(figure->view.camera.views[i]);
        set(edit, camera, "views",
            cJSON_CreateStringArray(names, (int)figure->view.camera.view_count));
        return;
    }
    if (!edit->fixes_places)
        return;
    const mv_camera *placed = &figure->panels->camera;
    static const char *const replaced[] = {"view",    "views",     "fit",
                                           "azimuth", "elevation", "height"};
    for (size_t i = 0; i < MV_COUNT(replaced); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(camera, replaced[i]);
    /* The orbit's axis is the easier `up` to edit, unless the camera has passed over the pole. */
    bool is_upright = mv_dot(placed->up, placed->down) < -1e-6;
    set_vec(edit, camera, "position", placed->position);
    set_vec(edit, camera, "target", placed->target);
    set_vec(edit, camera, "up", is_upright ? placed->up : mv_scale(placed->down, -1));
    if (placed->pixel_size > 0)
        set_number(edit, camera, "height",
                   placed->pixel_size * figure->panels->height * figure->view.camera.zoom);
}

/* Gives a point to each plane of a `clip` that has none. */
// NOLINTNEXTLINE(misc-no-recursion): a wedge holds only planes
static void resolve_clip(editor *edit, cJSON *clip, mv_vec centre) {
    if (cJSON_IsArray(clip))
        for (cJSON *item = clip->child; item; item = item->next)
            resolve_clip(edit, item, centre);
    else if (mv_member(clip, "all"))
        resolve_clip(edit, mv_member(clip, "all"), centre);
    else if (clip && edit->fixes_places && !mv_member(clip, "point"))
        set_vec(edit, clip, "point", centre);
}

/* Resolves an object's `clip`. A lone plane or wedge becomes a list of one. */
static void resolve_clip_in(editor *edit, cJSON *owner, mv_vec centre) {
    if (cJSON_IsObject(mv_member(owner, "clip"))) {
        cJSON *lone = cJSON_DetachItemFromObjectCaseSensitive(owner, "clip");
        set(edit, owner, "clip.0", lone);
    }
    resolve_clip(edit, mv_member(owner, "clip"), centre);
}

static cJSON *stop_to_json(const mv_stop *stop, bool is_color) {
    return is_color ? mv_color_to_json(stop->color) : cJSON_CreateNumber(stop->color[3]);
}

/* Writes a curve. A single colour, a single opacity or a colour map is clearer as the scene
 * `stated` it than as resolved points. */
static void set_curve(editor *edit, cJSON *transfer, const char *key, const mv_curve *stated,
                      const mv_curve *resolved, bool is_color) {
    if (stated->map) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", stated->map, stated->is_reversed ? "_r" : "");
        set_text(edit, transfer, key, name);
    } else if (stated->count == 1 && stated->is_relative) {
        set(edit, transfer, key, stop_to_json(stated->stops, is_color));
    } else if (resolved->count) {
        cJSON *points = set(edit, transfer, key, cJSON_CreateArray());
        for (size_t i = 0; edit->ok && i < resolved->count; i++) {
            cJSON *point =
                append(edit, points, cJSON_CreateDoubleArray(&resolved->stops[i].value, 1));
            append(edit, point, stop_to_json(&resolved->stops[i], is_color));
        }
    }
}

static void resolve_transfer(editor *edit, cJSON *owner, const mv_transfer *stated,
                             const mv_appearance *appearance, bool is_image) {
    cJSON *transfer = set(edit, owner, "transfer", cJSON_CreateObject());
    set_text(edit, transfer, "scale", mv_scale_name(stated->scale.kind));
    if (appearance->color.count) {
        if (appearance->scale.linear_width)
            set_number(edit, transfer, "linear_width", appearance->scale.linear_width);
        if (appearance->gamma)
            set_number(edit, transfer, "gamma", appearance->gamma);
        if (appearance->threshold)
            set_number(edit, transfer, "threshold", appearance->threshold);
        if (appearance->nan_color[3])
            set(edit, transfer, "nan", mv_color_to_json(appearance->nan_color));
        set_curve(edit, transfer, "color", &stated->color,
                  appearance->mode == MV_MODE_RGB ? &stated->color : &appearance->color, true);
        set_curve(edit, transfer, "opacity", &stated->opacity, &appearance->opacity, false);
        set_curve(edit, transfer, "gradient_opacity", &stated->gradient_opacity,
                  &appearance->gradient_opacity, false);
        set(edit, transfer, "range",
            cJSON_CreateDoubleArray((double[]){appearance->range.low, appearance->range.high}, 2));
    }
    if (!is_image)
        set_number(edit, transfer, "distance", appearance->distance);
}

static void resolve_shading(editor *edit, cJSON *item, const mv_shading *shading) {
    set(edit, item, "shading", cJSON_CreateFalse());
    if (!shading->is_on)
        return;
    set_number(edit, item, "shading.ambient", shading->ambient);
    set_number(edit, item, "shading.diffuse", shading->diffuse);
    set_number(edit, item, "shading.specular", shading->specular);
    set_number(edit, item, "shading.shininess", shading->shininess);
}

/* Writes which of the file's voxels the volume uses, and its transform. Spacing and origin are left
 * to the file, so that the scene suits other files. */
static void resolve_source(editor *edit, cJSON *item, const mv_world *world, size_t v) {
    const mv_scene_volume *volume = &world->scene.volumes[v];
    const mv_asset *asset = &world->assets.volumes[v];
    const mv_header *header = &asset->dataset->header;
    cJSON_DeleteItemFromObjectCaseSensitive(item, "as");
    if (*volume->name && !header->title)
        set_text(edit, item, "name", volume->name);
    if (header->entry_count > 1 && !asset->dataset->multiblock)
        set_number(edit, item, "series", (double)header->series);
    if (!volume->selection.has_channel && !volume->selection.has_time &&
        !asset->pick.is_all_layers && mv_header_channels(header) > 1)
        set_number(edit, item, "channel", 0);
    if (!mv_member(item, "transform"))
        return;
    const mv_affine *map = &volume->placement.transform;
    cJSON *rows = set(edit, set(edit, item, "transform", cJSON_CreateObject()), "matrix",
                      cJSON_CreateArray());
    for (int r = 0; r < 3; r++) {
        const double row[4] = {map->axis[0].at[r], map->axis[1].at[r], map->axis[2].at[r],
                               map->origin.at[r]};
        append(edit, rows, cJSON_CreateDoubleArray(row, 4));
    }
    append(edit, rows, cJSON_CreateDoubleArray((double[]){0, 0, 0, 1}, 4));
}

static void resolve_look(editor *edit, cJSON *item, const mv_world *world, size_t v) {
    const mv_scene_volume *volume = &world->scene.volumes[v];
    const mv_asset *asset = &world->assets.volumes[v];
    const mv_appearance *appearance = &world->plan.appearances[v];
    bool projects = mv_mode_projects(asset->mode);
    set_text(edit, item, "mode", mv_mode_name(asset->mode));
    if (projects && !mv_member(item, "blend"))
        set_text(edit, item, "blend", "add");
    if (asset->mode == MV_MODE_LABELS)
        object_at(edit, item, "labels");
    if (!volume->is_visible && !asset->is_color_source)
        return;
    if (asset->mode == MV_MODE_ISOSURFACE)
        set(edit, item, "isovalue",
            appearance->isovalue_count == 1
                ? cJSON_CreateNumber(appearance->isovalues[0])
                : cJSON_CreateDoubleArray(appearance->isovalues, (int)appearance->isovalue_count));
    /* The interpolation may have come from a preset or file, which the resolved curves replace. */
    if (volume->interpolation == MV_INTERPOLATE_NEAREST)
        set_text(edit, item, "interpolation", "nearest");
    if (asset->measured != asset->as_read->grids && volume->smooth == 0)
        set(edit, item, "hide_padding", cJSON_CreateTrue());
    resolve_transfer(edit, item, &volume->transfer, appearance, projects);
    if (!projects)
        resolve_shading(edit, item, &appearance->shading);
}

bool mv_resolve_look(cJSON *item, const mv_world *world, size_t volume, mv_error *error) {
    editor edit = {true, error, false};
    resolve_look(&edit, item, world, volume);
    return edit.ok;
}

static void resolve_volume(editor *edit, cJSON *item, const mv_world *world, size_t v) {
    resolve_source(edit, item, world, v);
    resolve_clip_in(edit, item, world->plan.centre);
    resolve_look(edit, item, world, v);
}

static void resolve_slice(editor *edit, cJSON *item, const mv_world *world, size_t s) {
    const mv_scene_slice *slice = &world->scene.slices[s];
    const mv_appearance *appearance =
        &world->plan.appearances[mv_first_slice_number(&world->scene) + s];
    if (!mv_member(item, "volume"))
        set_number(edit, item, "volume", (double)slice->volume.index);
    if (edit->fixes_places)
        set_vec(edit, item, "point",
                mv_slice_point(slice, &world->assets.volumes[slice->volume.index]));
    resolve_clip_in(edit, item, world->plan.centre);
    if (appearance->mode != MV_MODE_LABELS)
        resolve_transfer(edit, item, &slice->transfer, appearance, true);
}

static void resolve_geometry(editor *edit, cJSON *item, const mv_world *world, size_t g) {
    const mv_scene_geometry *stated = &world->scene.geometry[g];
    const mv_geometry_asset *loaded = &world->assets.geometry[g];
    const mv_appearance *appearance = &world->plan.appearances[world->scene.volume_count + g];
    mv_flags flags = mv_geometry_flags(stated, loaded);
    resolve_clip_in(edit, item, world->plan.centre);
    set_text(edit, item, "name", stated->name);
    if (loaded->radius > 0)
        set_number(edit, item, "radius", loaded->radius);
    if (!stated->is_visible)
        return;
    if (!(flags & MV_VERTEX_COLORS))
        set(edit, item, "color",
            flags & MV_DIRECTION_COLORS ? cJSON_CreateString("direction")
                                        : mv_color_to_json(appearance->surface_color));
    if (flags & MV_VERTEX_SCALARS)
        resolve_transfer(edit, item, &stated->transfer, appearance, true);
    resolve_shading(edit, item, &appearance->shading);
}

static void resolve_settings(editor *edit, cJSON *tree, const mv_subfigure *figure) {
    const mv_world *world = figure->world;
    cJSON_DeleteItemFromObjectCaseSensitive(tree, "$schema"); /* its path may be relative */
    if (!mv_member(tree, "version"))
        set_number(edit, tree, "version", 1);
    if (world->scene.has_units)
        set_text(edit, tree, "units", mv_unit_name(world->scene.unit_mm));
    set(edit, tree, "image.size", cJSON_CreateIntArray(figure->view.image.size, 2));
    if (figure->view.image.dpi > 0)
        set_number(edit, tree, "image.dpi", figure->view.image.dpi);
    set_number(edit, tree, "image.bit_depth", figure->view.image.bit_depth);
    resolve_camera(edit, object_at(edit, tree, "camera"), figure);
    set(edit, tree, "render.exact", cJSON_CreateBool(world->scene.render.is_exact));
    resolve_clip_in(edit, tree, world->plan.centre);
}

static bool resolve_keys(cJSON *tree, const mv_subfigure *figure, mv_error *error) {
    const mv_world *world = figure->world;
    editor edit = {mv_apply_defaults(tree, error) &&
                       mv_apply_guess(tree, world->scene.guess, error),
                   error, .fixes_places = !world->scene.is_quick_look};
    resolve_settings(&edit, tree, figure);
    size_t v = 0, g = 0, s = 0;
    cJSON *item;
    cJSON_ArrayForEach(item, mv_member(tree, "volumes")) {
        resolve_volume(&edit, item, world, v++);
    }
    cJSON_ArrayForEach(item, mv_member(tree, "geometry")) {
        resolve_geometry(&edit, item, world, g++);
    }
    cJSON_ArrayForEach(item, mv_member(tree, "slices")) {
        resolve_slice(&edit, item, world, s++);
    }
    return edit.ok;
}

char *mv_resolve_scene(cJSON *tree, const char *path, const char *folder, const mv_figure *figure,
                       mv_error *error) {
    MV_USE_C_LOCALE();
    const mv_subfigure *first = figure->subfigures;
    bool ok = (figure->has_grid || resolve_keys(tree, first, error)) &&
              mv_rename_files(tree, mv_absolute_path, path, error) &&
              (figure->has_grid ||
               mv_scene_complete(first->world->plan.context.shared.guard, tree, error)) &&
              (!folder || mv_rename_files(tree, mv_relative_name, folder, error));
    return ok ? mv_json_print(tree, error) : NULL;
}
