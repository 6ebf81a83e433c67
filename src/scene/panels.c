#include "scene/panels.h"

#include "base/memory.h"
#include "scene/keys.h"
#include "scene/overrides.h"

static void remove_keys(cJSON *object, mv_names keys) {
    for (size_t i = 0; i < keys.count; i++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, mv_name_at(keys, i));
}

/* Puts the members of the panel's object `key` on top of the scene's. */
static bool put_on_top(cJSON *tree, const cJSON *panel, const char *key, mv_error *error) {
    const cJSON *own = mv_member(panel, key);
    if (own && (!cJSON_IsObject(own) || !cJSON_IsObject(mv_member(tree, key))) &&
        !mv_override(tree, key, cJSON_Duplicate(own, false), error))
        return false;
    for (const cJSON *item = own ? own->child : NULL; item; item = item->next)
        if (!mv_override(mv_member(tree, key), item->string, cJSON_Duplicate(item, true), error))
            return false;
    return true;
}

/* The overlays that depend on a camera stay, for each panel to draw. The others are the figure's.
 */
static bool apply_panel(cJSON *tree, const cJSON *panel, const char *path, mv_error *error) {
    static const char *const of_figure[] = {"colorbar", "legend", "caption", "text_size"},
                             *const positions[] = {"position", "view", "views"};
    cJSON_DeleteItemFromObjectCaseSensitive(tree, "panels");
    cJSON_DeleteItemFromObjectCaseSensitive(tree, "layout");
    cJSON *overlays = mv_member(tree, "overlays");
    remove_keys(overlays, MV_NAMES(of_figure));
    if (cJSON_IsObject(overlays) && !overlays->child)
        cJSON_DeleteItemFromObjectCaseSensitive(tree, "overlays");
    if (!mv_overrides_apply(&(mv_overrides){mv_member(panel, "set"), path, "set"}, tree, path,
                            error))
        return false;
    for (size_t i = 0; i < MV_COUNT(positions); i++)
        if (mv_member(mv_member(panel, "camera"), positions[i]))
            remove_keys(mv_member(tree, "camera"), MV_NAMES(positions));
    if (mv_member(tree, "panels") || mv_member(tree, "frames"))
        return mv_fail(error, "set: a panel cannot have panels or frames of its own");
    return put_on_top(tree, panel, "camera", error) && put_on_top(tree, panel, "overlays", error);
}

bool mv_subfigure_scene(mv_scene *subfigure, mv_scene *scene, size_t index, mv_file_guard *guard,
                        mv_error *error) {
    *subfigure = scene->panel_count ? (mv_scene){0} : *scene;
    if (!scene->panel_count) {
        *scene = (mv_scene){0};
        return true;
    }
    const mv_scene_planes *planes = &scene->panels[index].planes;
    const cJSON *panel = cJSON_GetArrayItem(mv_member(scene->tree, "panels"), (int)index);
    mv_json_source source = {guard, scene->path, .is_for_slices = planes->is_given};
    cJSON *tree = cJSON_Duplicate(scene->tree, true);
    bool ok = (tree || mv_fail_memory(error, sizeof *tree)) &&
              apply_panel(tree, panel, scene->path, error) &&
              mv_scene_from_json(subfigure, tree, &source, error);
    cJSON_Delete(tree);
    mv_scene_inherit(subfigure, scene);
    if (planes->is_given)
        subfigure->view.planes = *planes;
    subfigure->view.planes.is_radiological = scene->layout.is_radiological;
    return ok || mv_subfigure_error_context(scene, index, error);
}

bool mv_subfigure_error_context(const mv_scene *scene, size_t index, mv_error *error) {
    return scene->panel_count && mv_error_context(error, "panels[%zu]", index);
}

#define SHEET_ROW(plane)                                                                           \
    ", {\"slice\": \"" plane                                                                       \
    "\", \"count\": 7, \"contour\": true, \"set\": {\"render.quality\": \"fine\"},"                \
    " \"camera\": {\"fit\": \"content\", \"zoom\": 1, \"height\": null, \"target\": null}}"

static const char sheet_keys[] =
    "{\"image.size\": [2000, 600], \"layout.columns\": 10, \"panels\": [{\"span\": [3, "
    "3]}" SHEET_ROW("axial") SHEET_ROW("coronal") SHEET_ROW("sagittal") "]}";

/* Sheets come by the hundred, so the 3D view is `fast` unless the scene states its quality. */
bool mv_make_sheet(cJSON *tree, mv_error *error) {
    if (!cJSON_IsObject(tree))
        return true; /* the scene's reader will report that */
    cJSON *keys = cJSON_Parse(sheet_keys);
    bool ok = (keys || mv_fail_memory(error, sizeof *keys)) &&
              mv_overrides_apply(&(mv_overrides){keys, "", "--sheet"}, tree, "", error) &&
              (mv_member(mv_member(tree, "render"), "quality") ||
               mv_override(tree, "render.quality", cJSON_CreateString("fast"), error));
    cJSON_Delete(keys);
    return ok;
}
