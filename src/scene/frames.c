#include "scene/frames.h"

#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "scene/json.h"

enum { LAST_START = 1000000000 };

/* Paths that end so, but for indices, take whole numbers only. */
static const char *const whole_keys[] = {
    ".time",       ".channel", ".crop",      ".show",    ".mask.labels",
    ".resolution", ".offset",  "image.size", "raw.size", ".supersample",
};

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

static bool check_each_is_once(const mv_json *node, mv_error *error) {
    size_t count = (size_t)cJSON_GetArraySize(node->item);
    mv_json *paths = mv_alloc(count, sizeof *paths, error);
    for (mv_json path = mv_json_first(node); paths && path.item; path = mv_json_next(path))
        paths[path.index] = path;
    size_t *first = paths ? mv_first_alike(count, compare_paths, paths, error) : NULL;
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
    return check_each_is_once(node, error);
}

static cJSON *keys_of(const mv_frames *frames) {
    return cJSON_GetObjectItemCaseSensitive(frames->frames, "keys");
}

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

bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error) {
    *frames = (mv_frames){.tree = tree, .path = path, .count = 1};
    for (size_t i = 0; i < override_count; i++)
        if (!mv_overrides_apply(&overrides[i], tree, path, error))
            return false;
    if (!detach_frames(frames, error))
        return false;
    for (size_t i = 0; i < override_count; i++) {
        const cJSON *values = overrides[i].values;
        for (const cJSON *item = values ? values->child : NULL; item; item = item->next)
            cJSON_DeleteItemFromObjectCaseSensitive(keys_of(frames), item->string);
    }
    return true;
}

static bool takes_whole_numbers(const char *path) {
    size_t length = strlen(path);
    while (length && strchr(".0123456789", path[length - 1]))
        length--;
    for (size_t i = 0; i < MV_COUNT(whole_keys); i++) {
        size_t ending = strlen(whole_keys[i]);
        if (length >= ending && strncmp(path + length - ending, whole_keys[i], ending) == 0)
            return true;
    }
    return false;
}

typedef struct {
    double gone, span; /* in frames; apart, so that a whole step a frame comes out exact */
    bool is_whole;
} progress;

/* Moves the numbers in `value` towards those at the same places in `goal`. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void blend(cJSON *value, const cJSON *goal, progress by) {
    if (cJSON_IsNumber(value) && cJSON_IsNumber(goal)) {
        double number =
            value->valuedouble + (goal->valuedouble - value->valuedouble) * by.gone / by.span;
        cJSON_SetNumberHelper(value, by.is_whole ? floor(number + 0.5) : number);
    } else if (cJSON_IsArray(value) && cJSON_IsArray(goal) &&
               cJSON_GetArraySize(value) == cJSON_GetArraySize(goal)) {
        for (value = value->child, goal = goal->child; value && goal;
             value = value->next, goal = goal->next)
            blend(value, goal, by);
    }
}

static double frame_of(const cJSON *point) {
    return point->child->valuedouble;
}

static cJSON *value_at(const cJSON *key, int frame) {
    const cJSON *point = key->child;
    while (point->next && frame_of(point->next) <= frame)
        point = point->next;
    cJSON *value = cJSON_Duplicate(point->child->next, true);
    const cJSON *goal = point;
    progress by = {0, 1, takes_whole_numbers(key->string)};
    if (point->next && frame > frame_of(point)) {
        goal = point->next;
        by.gone = frame - frame_of(point);
        by.span = frame_of(goal) - frame_of(point);
    }
    blend(value, goal->child->next, by);
    return value;
}

/* The length of the {frame} or {frame:N} that starts at `text`, or 0. */
static size_t frame_field(const char *text, int *digits) {
    *digits = 4;
    if (strncmp(text, "{frame", 6) != 0)
        return 0;
    char *end = (char *)text + 6;
    long given = *end == ':' ? strtol(end + 1, &end, 10) : *digits;
    *digits = (int)given;
    return *end == '}' && given >= 1 && given <= 20 ? (size_t)(end + 1 - text) : 0;
}

static char *number_file(const char *file, const void *frame, mv_error *error) {
    mv_printer name;
    if (!mv_printer_open(&name, error))
        return NULL;
    while (*file) {
        int digits;
        size_t length = frame_field(file, &digits);
        if (length)
            fprintf(name.stream, "%0*d", digits, *(const int *)frame);
        else
            fputc(*file, name.stream);
        file += length ? length : 1;
    }
    return mv_printer_close(&name, error);
}

static bool pose(cJSON *tree, const cJSON *keys, int frame, mv_error *error) {
    for (const cJSON *key = keys ? keys->child : NULL; key; key = key->next)
        if (!is_comment(key) && !mv_override(tree, key->string, value_at(key, frame), error))
            return mv_context(error, "frames.keys: %s", key->string);
    return mv_rename_files(tree, number_file, &frame, error);
}

cJSON *mv_frames_tree(const mv_frames *frames, int frame, mv_error *error) {
    cJSON *tree = cJSON_Duplicate(frames->tree, true);
    if ((tree || mv_fail_machine(error, "out of memory while reading the scene")) &&
        (!frames->frames || pose(tree, keys_of(frames), frame, error)))
        return tree;
    cJSON_Delete(tree);
    return NULL;
}

bool mv_frames_scene(const mv_frames *frames, int frame, mv_scene *scene, mv_error *error) {
    if (!frames->frames)
        return mv_scene_from_json(scene, frames->tree, frames->path, error);
    *scene = (mv_scene){0};
    cJSON *tree = mv_frames_tree(frames, frame, error);
    bool ok = tree && mv_scene_from_json(scene, tree, frames->path, error);
    cJSON_Delete(tree);
    return ok;
}

void mv_frames_release(mv_frames *frames) {
    cJSON_Delete(frames->tree);
    cJSON_Delete(frames->frames);
    *frames = (mv_frames){0};
}
