#include "scene/frames.h"

#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/group.h"
#include "base/hash.h"
#include "base/memory.h"
#include "scene/keyframes.h"

enum { LAST_START = 1000000000, LAST_FRAME = 2000000000 };

static bool is_comment(const cJSON *item) {
    return strcmp(item->string, "//") == 0;
}

static int compare_paths(const void *paths, size_t a, size_t b) {
    return strcmp(((const mv_json *)paths)[a].item->string,
                  ((const mv_json *)paths)[b].item->string);
}

static bool check_no_duplicates(const mv_json *node, mv_error *error) {
    size_t count = (size_t)cJSON_GetArraySize(node->item);
    mv_json *paths = mv_alloc(count, sizeof *paths, error);
    for (mv_json path = mv_json_first(node); paths && path.item; path = mv_json_next(path))
        paths[path.index] = path;
    size_t *first = paths ? mv_first_equal(count, compare_paths, paths, error) : NULL;
    bool ok = first != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = first[i] == i || is_comment(paths[i].item) ||
             mv_json_fail(&paths[i], error, "this key is given twice; remove one");
    free(first);
    free(paths);
    return ok;
}

static MV_KEY_READER(check_keys) {
    if (!cJSON_IsObject(node->item))
        return mv_json_expected(node, "an object such as {\"camera.zoom\": [[0, 1], [9, 2]]}",
                                error);
    if (!mv_check_path_count(node->item, error)) {
        mv_json_locate(node, error);
        return false;
    }
    for (mv_json path = mv_json_first(node); path.item; path = mv_json_next(path))
        if (!is_comment(path.item) && !mv_check_keyframes(&path, error))
            return false;
    return check_no_duplicates(node, error);
}

static cJSON *keys_of(const mv_frames *frames) {
    return cJSON_GetObjectItemCaseSensitive(frames->frames, "keys");
}

static MV_KEY_READER(read_time) {
    static const mv_key keys[] = {
        {"start", mv_read_double, offsetof(mv_frames, time.start), -MV_HUGE, .high = MV_HUGE},
        {"step", mv_read_double, offsetof(mv_frames, time.step), -MV_HUGE, .high = MV_HUGE},
        {"unit", mv_read_string, .offset = offsetof(mv_frames, time.unit)},
    };
    mv_frames *frames = field;
    frames->time.is_given = true;
    frames->time.step = 1;
    return mv_json_object(node, MV_NAMES(keys), frames, error);
}

static const mv_choices easings = {"easing", {"linear", "smooth"}};

/* Removes `frames` from the scene's tree, checks it, and reads all but its `keys`. */
static bool detach_frames(mv_frames *frames, mv_error *error) {
    static const mv_key keys[] = {
        {"count", mv_read_int, offsetof(mv_frames, count), 1, MV_MAX_FRAMES, .is_required = true},
        {"start", mv_read_int, offsetof(mv_frames, start), .high = LAST_START},
        {"step", mv_read_int, offsetof(mv_frames, step), 1, .high = LAST_START},
        {"ease", mv_read_either, .offset = offsetof(mv_frames, is_smooth), .choices = &easings},
        {"time", .read = read_time},
        {"keys", .read = check_keys},
    };
    mv_json root = {.item = frames->tree};
    if (!cJSON_IsObject(root.item))
        return true;
    frames->frames = cJSON_DetachItemFromObjectCaseSensitive(frames->tree, "frames");
    if (mv_json_member(&root, "frames").item)
        return mv_fail(error, "frames: this key is given twice; remove one");
    mv_json node = {.item = frames->frames, .parent = &root};
    return (!node.item || mv_json_object(&node, MV_NAMES(keys), frames, error)) &&
           (frames->start + (double)frames->count * frames->step <= LAST_FRAME ||
            mv_fail(error, "frames: their numbers would pass %d; lower the count or the step",
                    LAST_FRAME));
}

/* Whether a light may have "space": "camera". Its shadows then turn with the camera. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool has_camera_space(const cJSON *tree) {
    if (!tree)
        return false;
    bool has_one = cJSON_IsString(tree) && strcasecmp(tree->valuestring, "camera") == 0;
    for (const cJSON *item = tree->child; item && !has_one; item = item->next)
        has_one = has_camera_space(item);
    return has_one;
}

static bool mentions(const mv_frames *frames, const char *name) {
    return mv_mentions_variable(frames->tree, name) || mv_mentions_variable(frames->frames, name);
}

/* Removes the keyframes of each path that an override sets. */
static bool remove_overridden_keys(cJSON *keys, const mv_overrides *overrides, size_t count,
                                   mv_error *error) {
    mv_hash_set paths = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        const cJSON *values = overrides[i].values;
        for (const cJSON *item = values ? values->child : NULL; ok && item; item = item->next)
            ok = mv_hash_set_add(&paths, mv_hash_text(item->string), error);
    }
    for (cJSON *key = keys->child, *next; ok && key; key = next) {
        next = key->next;
        if (mv_hash_set_has(&paths, mv_hash_text(key->string)))
            cJSON_Delete(cJSON_DetachItemViaPointer(keys, key));
    }
    mv_hash_set_release(&paths);
    return ok;
}

bool mv_override_film(cJSON *tree, const char *path, const mv_overrides *overrides, size_t count,
                      mv_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!mv_overrides_apply(&overrides[i], tree, path, error))
            return false;
    cJSON *keys = mv_member(mv_member(tree, "frames"), "keys");
    return !cJSON_IsObject(keys) || remove_overridden_keys(keys, overrides, count, error);
}

bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error) {
    *frames =
        (mv_frames){.tree = tree, .path = path, .step = 1, .count = 1, .variables.input = path};
    if (!mv_override_film(tree, path, overrides, override_count, error) ||
        !detach_frames(frames, error))
        return false;
    frames->has_braces = mentions(frames, "");
    frames->has_own_worlds = mentions(frames, "frame") || mentions(frames, "time") ||
                             mentions(frames, "index") || cJSON_HasObjectItem(tree, "panels") ||
                             has_camera_space(cJSON_GetObjectItemCaseSensitive(tree, "lights")) ||
                             has_camera_space(keys_of(frames));
    return true;
}

/* The fewest decimals that show a number to 12 significant digits. */
static int decimals_of(double number) {
    int decimals = 0;
    for (; decimals < 30 && fabs(number - round(number)) > 1e-12 * fabs(number); decimals++)
        number *= 10;
    return decimals;
}

/* All frames show their time with the same decimals, so that a caption holds still. */
mv_variables mv_frames_variables(const mv_frames *frames, int frame, char time[MV_TIME_BYTES]) {
    MV_USE_C_LOCALE();
    mv_variables variables = frames->variables;
    int position = mv_position_of_frame(frames, frame);
    variables.index += position;
    variables.frame = frame;
    if (!frames->time.is_given)
        return variables;
    double start = frames->time.start, step = frames->time.step, now = start + position * step;
    snprintf(time, MV_TIME_BYTES, "%.*f%s%s", (int)fmax(decimals_of(start), decimals_of(step)),
             fabs(now) < 1e-12 * fabs(start) ? 0 : now, frames->time.unit ? " " : "",
             frames->time.unit ? frames->time.unit : "");
    variables.time = time;
    return variables;
}

mv_orbit mv_frames_orbit(const mv_frames *frames) {
    mv_orbit orbit = MV_ORBIT_NONE;
    const cJSON *key;
    cJSON_ArrayForEach(key, keys_of(frames)) {
        if (mv_ends_with(key->string, "camera.elevation") ||
            mv_ends_with(key->string, "camera.view"))
            return MV_ORBIT_ANYWHERE;
        if (mv_ends_with(key->string, "camera.azimuth"))
            orbit = MV_ORBIT_AROUND_UP;
    }
    return orbit;
}

static bool is_under_key(const char *path, const char *key) {
    size_t length = strlen(key);
    return strncmp(path, key, length) == 0 && (!path[length] || path[length] == '.');
}

static bool is_in_view(const char *path) {
    return is_under_key(path, "camera") || is_under_key(path, "image");
}

/* Sets the keyframed values in the tree: all of them, or only those of `camera` and `image`. */
static bool apply_keys(cJSON *tree, const mv_frames *frames, int frame, bool only_view,
                       mv_error *error) {
    mv_scene_editor editor = {.tree = tree};
    const cJSON *keys = keys_of(frames);
    bool ok = true;
    for (const cJSON *key = keys ? keys->child : NULL; ok && key; key = key->next)
        ok = is_comment(key) || (only_view && !is_in_view(key->string)) ||
             mv_scene_editor_set(&editor, key->string,
                                 mv_keyframes_value(key, frame, frames->is_smooth), error) ||
             mv_error_context(error, "frames.keys: %s", key->string);
    mv_scene_editor_release(&editor);
    return ok;
}

static char *text_at(const mv_frames *frames, const cJSON *key, int frame) {
    cJSON *value = mv_keyframes_value(key, frame, frames->is_smooth);
    char *text = cJSON_PrintUnformatted(value);
    cJSON_Delete(value);
    return text;
}

bool mv_frames_differ_only_in_view(const mv_frames *frames, int a, int b) {
    if (frames->has_own_worlds)
        return a == b;
    const cJSON *key;
    cJSON_ArrayForEach(key, keys_of(frames)) {
        const char *path = key->string;
        if (is_comment(key) ||
            (is_in_view(path) && strcmp(path, "image") != 0 &&
             !is_under_key(path, "image.bit_depth") && !is_under_key(path, "image.dpi")))
            continue;
        /* The values are compared as text, since cJSON_Compare would take exponential time. */
        char *first = text_at(frames, key, a), *second = text_at(frames, key, b);
        bool is_same = first && second && strcmp(first, second) == 0;
        cJSON_free(first);
        cJSON_free(second);
        if (!is_same)
            return false;
    }
    return true;
}

bool mv_frames_view(const mv_frames *frames, int frame, const cJSON *guess, mv_view_params *view,
                    mv_error *error) {
    cJSON *tree = cJSON_CreateObject();
    bool ok = tree || mv_fail_memory(error, sizeof *tree);
    for (const cJSON *item = frames->tree->child; ok && item; item = item->next)
        ok = !(is_in_view(item->string) || strcmp(item->string, "version") == 0) ||
             mv_override(tree, item->string, cJSON_Duplicate(item, true), error);
    ok = ok && apply_keys(tree, frames, frame, true, error) &&
         mv_fill_absent_key(tree, cJSON_GetObjectItemCaseSensitive(guess, "camera"), error) &&
         mv_view_from_json(view, tree, error);
    cJSON_Delete(tree);
    return ok;
}

cJSON *mv_frames_tree(const mv_frames *frames, int frame, mv_error *error) {
    char time[MV_TIME_BYTES];
    mv_variables variables = mv_frames_variables(frames, frame, time);
    cJSON *tree = cJSON_Duplicate(frames->tree, true);
    if ((tree || mv_fail_machine(error, "out of memory while reading the scene")) &&
        apply_keys(tree, frames, frame, false, error) &&
        mv_expand_variables(tree, frames->path, &variables, error))
        return tree;
    cJSON_Delete(tree);
    return NULL;
}

bool mv_frames_scene(mv_file_guard *guard, const mv_frames *frames, int frame, mv_scene *scene,
                     mv_error *error) {
    mv_json_source source = {guard, .path = frames->path};
    if (!frames->frames && !frames->has_braces)
        return mv_scene_from_json(scene, frames->tree, &source, error);
    *scene = (mv_scene){0};
    cJSON *tree = mv_frames_tree(frames, frame, error);
    bool ok = tree && mv_scene_from_json(scene, tree, &source, error);
    cJSON_Delete(tree);
    return ok;
}

void mv_frames_release(mv_frames *frames) {
    cJSON_Delete(frames->tree);
    cJSON_Delete(frames->frames);
    free(frames->time.unit);
    *frames = (mv_frames){0};
}
