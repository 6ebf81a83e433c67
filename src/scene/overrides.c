#include "scene/overrides.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/relative_path.h"
#include "base/text.h"
#include "scene/variables.h"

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
    size_t slot; /* the item's slot, if the list has an index */
} path_step;

static bool is_index(const char *path) {
    size_t digits = strspn(path, "0123456789");
    return digits && digits == strcspn(path, ".");
}

static bool starts_with_part(const char *path, const char *part) {
    size_t length = strlen(part);
    return length && strncmp(path, part, length) == 0 && (!path[length] || path[length] == '.');
}

/* Finds the item whose name starts the path. A name may contain dots, so the longest match wins. */
static bool find_by_name(const mv_list_index *index, const char *path, path_step *found,
                         mv_error *error) {
    for (const char *end = path + strlen(path); end; end = memrchr(path, '.', found->length)) {
        found->length = (size_t)(end - path);
        size_t count = mv_list_index_named(index, path, found->length, &found->slot);
        if (count > 1)
            return mv_fail(error, "%zu items are named '%.*s'; give an index from 0", count,
                           (int)found->length, path);
        if (count) {
            found->item = index->slots[found->slot].item;
            return true;
        }
    }
    return mv_fail(error, "nothing in that list is named '%.*s'; give a name or an index from 0",
                   (int)strcspn(path, "."), path);
}

/* `index` is the list's index, or NULL if it has none. */
static bool find_by_position(const cJSON *list, const mv_list_index *index, const char *path,
                             path_step *found, mv_error *error) {
    size_t position = strtoul(path, NULL, 10), count = index ? index->item_count : 0;
    if (index) {
        found->slot = mv_list_index_at(index, position);
        found->item = position < count ? index->slots[found->slot].item : NULL;
    } else {
        for (found->item = list->child; found->item && count < position; count++)
            found->item = found->item->next;
    }
    return position <= count ||
           mv_fail(error, "there is no item %.*s in a list of %zu; they count from 0",
                   (int)found->length, path, count);
}

static bool find(const cJSON *parent, const mv_list_index *index, const char *path,
                 path_step *found, mv_error *error) {
    *found = (path_step){.length = strcspn(path, ".")};
    if (!found->length)
        return mv_fail(error, "a part of the path is empty");
    if (cJSON_IsArray(parent) && is_index(path))
        return find_by_position(parent, index, path, found, error);
    if (index)
        return find_by_name(index, path, found, error);
    if (cJSON_IsArray(parent)) {
        mv_list_index own;
        bool ok =
            mv_list_index_create(&own, parent, error) && find_by_name(&own, path, found, error);
        mv_list_index_release(&own);
        return ok;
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

bool mv_names_file(const cJSON *item, const cJSON *parent) {
    const char *path = item->string ? item->string : parent ? parent->string : NULL;
    if (!cJSON_IsString(item) || !*item->valuestring || !path)
        return false;
    const char *dot = strrchr(path, '.'), *key = dot ? dot + 1 : path;
    if (strcmp(key, "files") == 0 || !item->string)
        return strcmp(key, "files") == 0;
    return strcmp(key, "file") == 0 || strcmp(key, "table") == 0 || strcmp(key, "grid") == 0 ||
           strcmp(key, "values") == 0 ||
           ((strcmp(key, "transfer") == 0 || strcmp(key, "scalars") == 0) &&
            strpbrk(item->valuestring, "./"));
}

/* Creates the list or object that the path `rest` can continue into. It replaces `old`, which is
 * absent or a shorthand such as `"shading": true`. */
static cJSON *create_container(const cJSON *old, const char *rest) {
    if (starts_with_part(rest, "0"))
        return cJSON_CreateArray();
    cJSON *object = cJSON_CreateObject();
    bool is_short =
        old && old->string && cJSON_IsString(old) && strcmp(old->string, "transfer") == 0;
    if (!is_short || cJSON_AddStringToObject(object, mv_names_file(old, NULL) ? "file" : "preset",
                                             old->valuestring))
        return object;
    cJSON_Delete(object);
    return NULL;
}

static bool set_below(mv_scene_editor *editor, cJSON *parent, const char *path, int depth,
                      cJSON **value, mv_error *error);

/* Sets a path that starts with * in each item of a list. It goes backwards, since null removes. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_PARTS bounds the depth
static bool set_in_each(mv_scene_editor *editor, cJSON *list, const char *path, int depth,
                        const cJSON *value, mv_error *error) {
    bool ok = cJSON_IsArray(list) ||
              mv_fail(error, "* stands for the items of a list, and there is no list here");
    for (int i = cJSON_GetArraySize(list); ok && i-- > 0;) {
        char *own = mv_format(error, "%d%s", i, path + 1);
        cJSON *copy = cJSON_Duplicate(value, true);
        ok = own && set_below(editor, list, own, depth, &copy, error);
        cJSON_Delete(copy);
        free(own);
    }
    return ok;
}

/* The index that serves a list at the top of the scene, if its items have names. */
static mv_list_index *index_for(mv_scene_editor *editor, const cJSON *list) {
    const char *key = list && cJSON_IsArray(list) && list->string ? list->string : "";
    return strcmp(key, "volumes") == 0    ? &editor->volumes
           : strcmp(key, "geometry") == 0 ? &editor->geometry
                                          : NULL;
}

/* Sets `path` below `parent`, creating containers on the way. `depth` parts of the path lie behind.
 * *value becomes NULL once it is handed on. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_PARTS bounds the depth
static bool set_below(mv_scene_editor *editor, cJSON *parent, const char *path, int depth,
                      cJSON **value, mv_error *error) {
    if (starts_with_part(path, "*"))
        return set_in_each(editor, parent, path, depth, *value, error);
    mv_list_index *index = depth == 1 ? index_for(editor, parent) : NULL;
    path_step at;
    if ((index && !index->list && !mv_list_index_create(index, parent, error)) ||
        !find(parent, index, path, &at, error))
        return false;
    cJSON *child = at.item;
    if (path[at.length]) {
        if (depth == MAX_PARTS)
            return mv_fail(error, "the path has too many parts");
        const char *rest = path + at.length + 1;
        if (!child || (!cJSON_IsArray(child) && !cJSON_IsObject(child))) {
            child = create_container(child, rest);
            if (!put(parent, path, at, child, error))
                return false;
        }
        return set_below(editor, child, rest, depth + 1, value, error) &&
               (!index || mv_list_index_update(index, at.slot, child, error));
    }
    if (!depth && index_for(editor, child))
        mv_list_index_release(index_for(editor, child));
    if (cJSON_IsNull(*value)) {
        bool was_there = child != NULL;
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, child));
        return !index || !was_there || mv_list_index_update(index, at.slot, NULL, error);
    }
    child = *value;
    *value = NULL;
    return put(parent, path, at, child, error) &&
           (!index || mv_list_index_update(index, at.slot, child, error));
}

bool mv_scene_editor_set(mv_scene_editor *editor, const char *path, cJSON *value, mv_error *error) {
    bool ok = set_below(editor, editor->tree, path, 0, &value, error);
    cJSON_Delete(value);
    return ok;
}

void mv_scene_editor_release(mv_scene_editor *editor) {
    mv_list_index_release(&editor->volumes);
    mv_list_index_release(&editor->geometry);
}

bool mv_override(cJSON *tree, const char *path, cJSON *value, mv_error *error) {
    mv_scene_editor editor = {.tree = tree};
    bool ok = mv_scene_editor_set(&editor, path, value, error);
    mv_scene_editor_release(&editor);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
bool mv_visit_file_names(cJSON *tree, mv_file_name_fn *visit, const void *user, mv_error *error) {
    for (cJSON *item = tree->child; item; item = item->next)
        if (!(mv_names_file(item, tree) ? visit(user, item, tree, error)
                                        : mv_visit_file_names(item, visit, user, error)))
            return false;
    return true;
}

typedef struct {
    mv_rename_fn *rename;
    const void *user;
} renaming;

static bool rename_file(const void *user, cJSON *item, const cJSON *parent, mv_error *error) {
    (void)parent;
    const renaming *how = user;
    char *name = how->rename(item->valuestring, how->user, error);
    if (!name)
        return false;
    cJSON_free(item->valuestring);
    item->valuestring = name;
    return true;
}

bool mv_rename_files(cJSON *tree, mv_rename_fn *rename, const void *user, mv_error *error) {
    return mv_visit_file_names(tree, rename_file, &(renaming){rename, user}, error);
}

/* A `transfer` with neither a dot nor a slash would be taken for a preset's name. */
char *mv_relative_name(const char *file, const void *folder, mv_error *error) {
    char *name = mv_relative_path(file, folder, error);
    if (!name || strpbrk(name, "./"))
        return name;
    char *marked = mv_format(error, "./%s", name);
    free(name);
    return marked;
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

bool mv_starts_with_path_variable(const char *file) {
    return strncasecmp(file, "{path}", strlen("{path}")) == 0;
}

/* Keeps the file names in a value relative to `origin`. A variable may stand for an absolute path,
 * so a name that has one is left until it has been expanded. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool keep_origin(cJSON *value, const cJSON *parent, const char *origin, mv_error *error) {
    for (cJSON *item = value->child; item; item = item->next)
        if (!keep_origin(item, value, origin, error))
            return false;
    if (!mv_names_file(value, parent))
        return true;
    value->type |= strchr(value->valuestring, '{') ? 0 : MV_JSON_LITERAL;
    if ((value->type & MV_JSON_LITERAL) ||
        (*origin && !mv_starts_with_path_variable(value->valuestring)))
        return rename_file(&(renaming){mv_absolute_path, origin}, value, NULL, error);
    value->type |= MV_JSON_FROM_WORKING_DIRECTORY;
    return true;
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
    mv_scene_editor editor = {.tree = tree};
    bool ok = true;
    for (const cJSON *item = overrides->values->child; ok && item; item = item->next) {
        cJSON *value = cJSON_Duplicate(item, true);
        ok = !value || is_same_folder(overrides->origin, path) ||
             keep_origin(value, NULL, overrides->origin, error);
        if (!ok)
            cJSON_Delete(value);
        else if (!mv_scene_editor_set(&editor, item->string, value, error))
            ok = mv_error_context(error, "%s %s", overrides->label, item->string);
    }
    mv_scene_editor_release(&editor);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
bool mv_fill_absent_key(cJSON *to, const cJSON *item, mv_error *error) {
    if (!item || strcmp(item->string, "//") == 0)
        return true;
    cJSON *own = cJSON_GetObjectItemCaseSensitive(to, item->string);
    if (own)
        return mv_fill_absent_keys(own, item, error);
    cJSON *copy = cJSON_Duplicate(item, true);
    if (cJSON_AddItemToObject(to, item->string, copy))
        return true;
    cJSON_Delete(copy);
    return mv_fail_memory(error, sizeof *copy);
}

// NOLINTNEXTLINE(misc-no-recursion)
bool mv_fill_absent_keys(cJSON *to, const cJSON *from, mv_error *error) {
    bool ok = true;
    for (const cJSON *item = cJSON_IsObject(to) && cJSON_IsObject(from) ? from->child : NULL;
         ok && item; item = item->next)
        ok = mv_fill_absent_key(to, item, error);
    return ok;
}

const char *mv_path_below(const char *path, const char *part) {
    size_t length = strlen(part);
    return path && strncmp(path, part, length) == 0 && path[length] == '.' ? path + length + 1
                                                                           : NULL;
}
