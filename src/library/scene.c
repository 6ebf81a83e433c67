/* Replacing and changing a context's scene. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "library/state.h"
#include "json/json.h"
#include "json/text.h"

static cJSON *parse(const char *json, mv_error *error) {
    char *text = mv_format(error, "%s", json ? json : "");
    cJSON *tree = text ? mv_json_parse(text, strlen(text), error) : NULL;
    free(text);
    return tree;
}

bool mv_replace_scene(mvrender_context *context, cJSON *tree, const char *path, bool is_quick_look,
                      mv_error *error) {
    char *copy = tree ? mv_format(error, "%s", path) : NULL;
    if (!copy) {
        cJSON_Delete(tree);
        return false;
    }
    cJSON_Delete(context->tree);
    free(context->path);
    context->tree = tree;
    context->path = copy;
    context->is_quick_look = is_quick_look;
    context->change = MV_CHANGED_SCENE;
    return true;
}

bool mvrender_set_scene(mvrender_context *context, const char *json, mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    return mv_report(mv_replace_scene(context, parse(json, &error), "", false, &error), &error,
                     reported);
}

static bool open_paths(mvrender_context *context, const char *const *paths, size_t count,
                       mv_error *error) {
    const mv_context_resources *shared = &mv_context_of(context)->shared;
    if (!count)
        return mv_fail(error, "there is nothing to draw; give a scene, or volumes");
    for (size_t i = 0; i < count; i++) {
        if (mv_array_table_find(shared->arrays, paths[i]) || !mv_is_scene(shared->guard, paths[i]))
            continue;
        if (count > 1)
            return mv_fail(error, "%s: give one scene, or only volumes", paths[i]);
        cJSON *tree = mv_json_read_file(shared->guard, paths[i], error);
        return tree ? mv_replace_scene(context, tree, paths[i], false, error)
                    : mv_error_context(error, "%s", paths[i]);
    }
    mv_quick_look_request request = {(char *const *)paths, count, .arrays = shared->arrays};
    return mv_replace_scene(context, mv_quick_look(&request, mv_context_of(context), true, error),
                            "", true, error);
}

bool mvrender_open(mvrender_context *context, const char *const *paths, size_t count,
                   mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    return mv_report(open_paths(context, paths, count, &error), &error, reported);
}

/* Whether setting a path, which turned a top-level item from `before` into `after`, leaves the
 * world as it is. A key that comes or goes does not, since what is guessed depends on which are
 * given. */
static bool changes_only_view(const char *path, const cJSON *before, const cJSON *after) {
    static const char *const of_view[] = {
        "camera.azimuth", "camera.elevation", "camera.zoom", "camera.position",
        "camera.target",  "camera.up",        "camera.view", "camera.projection",
        "camera.fov",     "camera.height",    "image.size",  "image.supersample"};
    for (size_t i = 0; i < MV_COUNT(of_view); i++) {
        if (strcmp(path, of_view[i]) != 0 && !mv_path_below(path, of_view[i]))
            continue;
        const char *key = strchr(of_view[i], '.') + 1;
        return mv_member(before, key) && mv_member(after, key) &&
               !cJSON_IsObject(mv_member(after, key));
    }
    return false;
}

/* Works on a copy of the one top-level item that the path leads into, so that a failure changes
 * nothing, and a new camera costs no more in a large scene. */
static bool apply(mvrender_context *context, const cJSON *values, const char *top,
                  mv_error *error) {
    const char *path = values->child->string;
    cJSON *part = cJSON_CreateObject(), *before = mv_member(context->tree, top);
    bool ok = (part || mv_fail_memory(error, sizeof *part)) &&
              mv_fill_absent_key(part, before, error) &&
              mv_overrides_apply(&(mv_overrides){values, "", "set"}, part, context->path, error);
    if (ok) {
        cJSON *after = cJSON_DetachItemFromObjectCaseSensitive(part, top);
        mv_change change =
            changes_only_view(path, before, after) ? MV_CHANGED_VIEW : MV_CHANGED_SCENE;
        context->change = change > context->change ? change : context->change;
        if (before && after)
            cJSON_ReplaceItemViaPointer(context->tree, before, after);
        else if (after)
            cJSON_AddItemToArray(context->tree, after); /* it has its key already */
        else
            cJSON_Delete(cJSON_DetachItemViaPointer(context->tree, before));
        cJSON_DeleteItemFromObjectCaseSensitive(
            mv_member(mv_member(context->tree, "frames"), "keys"), path);
    }
    cJSON_Delete(part);
    return ok;
}

static bool set_path(mvrender_context *context, const char *path, const char *json,
                     mv_error *error) {
    if (!cJSON_IsObject(context->tree))
        return mv_fail(error, "set %s: there is no scene to change", path);
    cJSON *value = parse(json, error);
    if (!value)
        return mv_error_context(error, "set %s", path);
    cJSON *values = cJSON_CreateObject();
    if (!cJSON_AddItemToObject(values, path, value)) {
        cJSON_Delete(value);
        cJSON_Delete(values);
        return mv_fail_memory(error, sizeof *values);
    }
    char *top = mv_format(error, "%.*s", (int)strcspn(path, "."), path);
    bool ok = top && apply(context, values, top, error);
    free(top);
    cJSON_Delete(values);
    return ok;
}

bool mvrender_set(mvrender_context *context, const char *path, const char *json,
                  mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    return mv_report(set_path(context, path, json, &error), &error, reported);
}
