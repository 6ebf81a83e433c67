#include "scene/overrides.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum { MAX_PARTS = 16, MAX_PATHS = 1 << 16 };

static bool fail_memory(mv_error *error) {
    return mv_fail_machine(error, "out of memory while changing the scene");
}

bool mv_overrides_add(cJSON **values, const char *assignment, mv_error *error) {
    const char *sign = strchr(assignment, '=');
    if (!sign || sign == assignment)
        return mv_fail(error, "expected PATH=VALUE, such as camera.azimuth=40, found '%s'",
                       assignment);
    if (!*values)
        *values = cJSON_CreateObject();
    errno = 0;
    cJSON *value = cJSON_ParseWithOpts(sign + 1, NULL, true);
    if (!value && errno != ENOMEM)
        value = cJSON_CreateString(sign + 1);
    char *path = mv_format(error, "%.*s", (int)(sign - assignment), assignment);
    bool ok = cJSON_AddItemToObject(*values, path, value) || fail_memory(error);
    if (!ok)
        cJSON_Delete(value);
    free(path);
    return ok;
}

/* The first component of a path: its length, and the item that it names in a list or an object. */
typedef struct {
    size_t length;
    cJSON *item; /* NULL if there is none yet */
} path_step;

static bool is_index(const char *path) {
    size_t digits = strspn(path, "0123456789");
    return digits && digits == strcspn(path, ".");
}

static bool starts_with_part(const char *path, const char *part) {
    size_t length = strlen(part);
    return length && strncmp(path, part, length) == 0 && (!path[length] || path[length] == '.');
}

static const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

/* A volume's `name`, or else its file's stem. The caller frees it. */
static char *name_of(const cJSON *volume, mv_error *error) {
    const char *name = text_of(volume, "name"), *file = text_of(volume, "file");
    return name || !file ? mv_format(error, "%s", name ? name : "") : mv_path_stem(file, error);
}

/* Finds the volume whose name starts the path. A name may contain dots, so the longest match
 * wins. */
static bool find_by_name(const cJSON *list, const char *path, path_step *found, mv_error *error) {
    int duplicates = 0;
    for (cJSON *item = list->child; item; item = item->next) {
        char *name = name_of(item, error);
        if (!name)
            return false;
        size_t length = starts_with_part(path, name) ? strlen(name) : 0;
        free(name);
        duplicates = length > found->length ? 0 : duplicates + (length == found->length);
        if (length > found->length)
            *found = (path_step){length, item};
    }
    if (!found->item)
        return mv_fail(error,
                       "nothing in that list is named '%.*s'; give a name or an index from 0",
                       (int)strcspn(path, "."), path);
    return !duplicates || mv_fail(error, "%d volumes are named '%.*s'; give an index from 0",
                                  duplicates + 1, (int)found->length, path);
}

static bool find(const cJSON *parent, const char *path, path_step *found, mv_error *error) {
    *found = (path_step){0};
    if (!*path || *path == '.')
        return mv_fail(error, "a part of the path is empty");
    if (cJSON_IsArray(parent) && !is_index(path))
        return find_by_name(parent, path, found, error);
    found->length = strcspn(path, ".");
    if (cJSON_IsArray(parent)) {
        long index = strtol(path, NULL, 10), passed = 0;
        for (found->item = parent->child; found->item && passed < index; passed++)
            found->item = found->item->next;
        return passed == index ||
               mv_fail(error, "there is no item %.*s in a list of %ld; they count from 0",
                       (int)found->length, path, passed);
    }
    for (cJSON *item = parent->child; item && !found->item; item = item->next)
        if (strlen(item->string) == found->length && starts_with_part(path, item->string))
            found->item = item;
    return memchr(path, '[', found->length) == NULL ||
           mv_fail(error, "an index follows a dot, as in volumes.0.file");
}

/* Replaces the item at `at` by `value`, or appends `value` if there is none. Takes ownership of
 * `value`. */
static bool put(cJSON *parent, const char *path, path_step at, cJSON *value, mv_error *error) {
    bool ok = value != NULL;
    if (ok) {
        cJSON_free(value->string);
        value->string = cJSON_IsObject(parent) ? strndup(path, at.length) : NULL;
        ok = value->string || cJSON_IsArray(parent);
    }
    if (ok && (at.item ? cJSON_ReplaceItemViaPointer(parent, at.item, value)
                       : cJSON_AddItemToArray(parent, value)))
        return true;
    cJSON_Delete(value);
    return fail_memory(error);
}

bool mv_names_file(const cJSON *item) {
    if (!cJSON_IsString(item) || !*item->valuestring || !item->string)
        return false;
    const char *dot = strrchr(item->string, '.'), *key = dot ? dot + 1 : item->string;
    return strcmp(key, "file") == 0 || strcmp(key, "table") == 0 ||
           (strcmp(key, "transfer") == 0 && strpbrk(item->valuestring, "./"));
}

/* Creates the list or object that the path `rest` can continue into. It replaces `old`, which is
 * absent or a shorthand such as `"shading": true`. */
static cJSON *create_container(const cJSON *old, const char *rest) {
    if (starts_with_part(rest, "0"))
        return cJSON_CreateArray();
    cJSON *object = cJSON_CreateObject();
    bool is_short =
        old && old->string && cJSON_IsString(old) && strcmp(old->string, "transfer") == 0;
    if (!is_short ||
        cJSON_AddStringToObject(object, mv_names_file(old) ? "file" : "preset", old->valuestring))
        return object;
    cJSON_Delete(object);
    return NULL;
}

/* Advances `parent` and `path` to the path's last component, creating containers on the way. */
static bool descend(cJSON **parent, const char **path, path_step *at, mv_error *error) {
    for (int parts = 0; find(*parent, *path, at, error); parts++) {
        if (!(*path)[at->length])
            return true;
        if (parts == MAX_PARTS)
            return mv_fail(error, "the path has too many parts");
        const char *rest = *path + at->length + 1;
        cJSON *child = at->item;
        if (!child || (!cJSON_IsArray(child) && !cJSON_IsObject(child))) {
            child = create_container(child, rest);
            if (!put(*parent, *path, *at, child, error))
                return false;
        }
        *parent = child;
        *path = rest;
    }
    return false;
}

bool mv_override(cJSON *tree, const char *path, cJSON *value, mv_error *error) {
    path_step at;
    bool ok = descend(&tree, &path, &at, error);
    if (ok && !cJSON_IsNull(value))
        return put(tree, path, at, value, error);
    if (ok)
        cJSON_Delete(cJSON_DetachItemViaPointer(tree, at.item));
    cJSON_Delete(value);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
bool mv_rename_files(cJSON *tree, mv_rename_fn *rename, const void *user, mv_error *error) {
    if (mv_names_file(tree)) {
        char *name = rename(tree->valuestring, user, error);
        if (!name)
            return false;
        cJSON_free(tree->valuestring);
        tree->valuestring = name;
    }
    for (cJSON *item = tree->child; item; item = item->next)
        if (!mv_rename_files(item, rename, user, error))
            return false;
    return true;
}

char *mv_absolute_path(const char *file, const void *origin, mv_error *error) {
    char *path = mv_path_beside(origin, file, error);
    if (!path || *path == '/')
        return path;
    char *folder = getcwd(NULL, 0);
    if (!folder)
        mv_error_set_errno(error, errno, "cannot find the working directory");
    char *absolute = folder ? mv_format(error, "%s/%s", folder, path) : NULL;
    free(folder);
    free(path);
    return absolute;
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static bool is_same_folder(const char *a, const char *b) {
    return folder_length(a) == folder_length(b) && strncmp(a, b, folder_length(a)) == 0;
}

bool mv_check_path_count(const cJSON *paths, mv_error *error) {
    return cJSON_GetArraySize(paths) <= MAX_PATHS ||
           mv_fail(error, "this has more than the limit of %d paths", MAX_PATHS);
}

bool mv_overrides_apply(const mv_overrides *overrides, cJSON *tree, const char *path,
                        mv_error *error) {
    /* If the tree is not an object, the scene's reader will report that. */
    if (!overrides->values || !cJSON_IsObject(tree))
        return true;
    if (!mv_check_path_count(overrides->values, error))
        return mv_error_context(error, "%s", overrides->label);
    for (const cJSON *item = overrides->values->child; item; item = item->next) {
        cJSON *value = cJSON_Duplicate(item, true);
        if (value && !is_same_folder(overrides->origin, path) &&
            !mv_rename_files(value, mv_absolute_path, overrides->origin, error)) {
            cJSON_Delete(value);
            return false;
        }
        if (!mv_override(tree, item->string, value, error))
            return mv_error_context(error, "%s %s", overrides->label, item->string);
    }
    return true;
}
