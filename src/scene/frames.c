#include "scene/frames.h"

#include <stdlib.h>
#include <string.h>

#include "base/braces.h"
#include "base/group.h"
#include "base/hash.h"
#include "base/memory.h"
#include "json/json.h"

enum { LAST_START = 1000000000 };

static bool check_points(const mv_json *points, mv_error *error) {
    if (!cJSON_IsArray(points->item) || !points->item->child)
        return mv_json_expected(points, "a list of [frame, value] points", error);
    double last = -MV_HUGE;
    for (mv_json point = mv_json_first(points); point.item; point = mv_json_next(point)) {
        if (!mv_json_list_of(&point, 2, "[frame, value]", error))
            return false;
        mv_json at = mv_json_first(&point);
        double frame;
        if (!mv_json_number(&at, -MV_HUGE, MV_HUGE, &frame, error))
            return false;
        if (frame < last)
            return mv_json_fail(&point, error, "frame %g follows frame %g; put them in order",
                                frame, last);
        last = frame;
    }
    return true;
}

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
        if (!is_comment(path.item) && !check_points(&path, error))
            return false;
    return check_no_duplicates(node, error);
}

static cJSON *keys_of(const mv_frames *frames) {
    return cJSON_GetObjectItemCaseSensitive(frames->frames, "keys");
}

/* Removes `frames` from the scene's tree, checks it, and reads its `count` and `start`. */
static bool detach_frames(mv_frames *frames, mv_error *error) {
    static const mv_key keys[] = {
        {"count", mv_read_int, offsetof(mv_frames, count), 1, MV_MAX_FRAMES, .is_required = true},
        {"start", mv_read_int, offsetof(mv_frames, start), .high = LAST_START},
        {"keys", .read = check_keys},
    };
    mv_json root = {.item = frames->tree};
    if (!cJSON_IsObject(root.item))
        return true;
    frames->frames = cJSON_DetachItemFromObjectCaseSensitive(frames->tree, "frames");
    if (mv_json_member(&root, "frames").item)
        return mv_fail(error, "frames: this key is given twice; remove one");
    mv_json node = {.item = frames->frames, .parent = &root};
    return !node.item || mv_json_object(&node, MV_NAMES(keys), frames, error);
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool has_frame_field(const cJSON *tree) {
    bool has_one = cJSON_IsString(tree) && strstr(tree->valuestring, "{frame");
    for (const cJSON *item = tree->child; item && !has_one; item = item->next)
        has_one = has_frame_field(item);
    return has_one;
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

bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error) {
    *frames = (mv_frames){.tree = tree, .path = path, .count = 1};
    for (size_t i = 0; i < override_count; i++)
        if (!mv_overrides_apply(&overrides[i], tree, path, error))
            return false;
    if (!detach_frames(frames, error))
        return false;
    cJSON *keys = keys_of(frames);
    if (keys && !remove_overridden_keys(keys, overrides, override_count, error))
        return false;
    frames->has_frame_field =
        frames->frames && (has_frame_field(tree) || has_frame_field(frames->frames));
    return true;
}

/* How far a frame lies between two keyframes: elapsed / duration. */
typedef struct {
    double elapsed,
        duration; /* in frames; not yet divided, so that whole steps per frame are exact */
} progress;

/* Interpolates the numbers in `value` linearly towards the corresponding numbers in `goal`. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void interpolate(cJSON *value, const cJSON *goal, progress by) {
    if (cJSON_IsNumber(value) && cJSON_IsNumber(goal)) {
        double number = value->valuedouble +
                        (goal->valuedouble - value->valuedouble) * by.elapsed / by.duration;
        cJSON_SetNumberHelper(value, number);
        value->type |= MV_JSON_INTERPOLATED;
    } else if (cJSON_IsArray(value) && cJSON_IsArray(goal) &&
               cJSON_GetArraySize(value) == cJSON_GetArraySize(goal)) {
        for (value = value->child, goal = goal->child; value && goal;
             value = value->next, goal = goal->next)
            interpolate(value, goal, by);
    }
}

static double frame_of(const cJSON *point) {
    return point->child->valuedouble;
}

/* Returns a new item with the value that a list of keyframes has at this frame. The value is
 * constant before the first keyframe and after the last. */
static cJSON *value_at(const cJSON *key, int frame) {
    const cJSON *point = key->child;
    while (point->next && frame_of(point->next) <= frame)
        point = point->next;
    cJSON *value = cJSON_Duplicate(point->child->next, true);
    const cJSON *goal = point;
    progress by = {0, 1};
    if (point->next && frame > frame_of(point)) {
        goal = point->next;
        by.elapsed = frame - frame_of(point);
        by.duration = frame_of(goal) - frame_of(point);
    }
    interpolate(value, goal->child->next, by);
    return value;
}

static bool frame_number(const void *frame, const char *name, int digits, char **value,
                         mv_error *error) {
    if (strcmp(name, "frame") != 0 || digits == MV_BAD_DIGITS)
        return true;
    *value = mv_format(error, "%0*d", digits ? digits : MV_FRAME_DIGITS, *(const int *)frame);
    return *value != NULL;
}

static char *expand_frame_field(const char *file, const void *frame, mv_error *error) {
    return mv_expand_braces(file, frame_number, frame, error);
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
             mv_scene_editor_set(&editor, key->string, value_at(key, frame), error) ||
             mv_error_context(error, "frames.keys: %s", key->string);
    mv_scene_editor_release(&editor);
    return ok;
}

static char *text_at(const cJSON *key, int frame) {
    cJSON *value = value_at(key, frame);
    char *text = cJSON_PrintUnformatted(value);
    cJSON_Delete(value);
    return text;
}

bool mv_frames_differ_only_in_view(const mv_frames *frames, int a, int b) {
    if (frames->has_frame_field)
        return a == b;
    const cJSON *key;
    cJSON_ArrayForEach(key, keys_of(frames)) {
        const char *path = key->string;
        if (is_comment(key) || (is_in_view(path) && strcmp(path, "image") != 0 &&
                                !is_under_key(path, "image.bit_depth")))
            continue;
        /* The values are compared as text, since cJSON_Compare would take exponential time. */
        char *first = text_at(key, a), *second = text_at(key, b);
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
    cJSON *tree = cJSON_Duplicate(frames->tree, true);
    if ((tree || mv_fail_machine(error, "out of memory while reading the scene")) &&
        (!frames->frames || (apply_keys(tree, frames, frame, false, error) &&
                             mv_rename_files(tree, expand_frame_field, &frame, error))))
        return tree;
    cJSON_Delete(tree);
    return NULL;
}

bool mv_frames_scene(mv_file_guard *guard, const mv_frames *frames, int frame, mv_scene *scene,
                     mv_error *error) {
    mv_json_source source = {guard, .path = frames->path};
    if (!frames->frames)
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
    *frames = (mv_frames){0};
}
