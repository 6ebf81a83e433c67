/* Changes to a scene's JSON before it is read: --set, a job's `set`, and keyframes.
 *
 * A path is keys and list indices joined by dots; a volume's name may replace its index, and *
 * stands for every item of a list. Objects and lists that are missing along the path are created,
 * and a value of null removes the item. */
#ifndef MV_SCENE_OVERRIDES_H
#define MV_SCENE_OVERRIDES_H

#include <cjson/cJSON.h>

#include "scene/list_index.h"

typedef struct {
    const cJSON *values; /* an object from paths to values, applied in order; or NULL */
    const char *origin;  /* the file that the overrides were written in; "" for the command line */
    const char *label;   /* what messages call these overrides */
} mv_overrides;

/* Adds "PATH=VALUE" to the object *values, which is created if it is NULL. A VALUE that is not JSON
 * is taken as a string. */
bool mv_overrides_add(cJSON **values, const char *assignment, mv_error *error);

/* Applies the overrides to `tree`, which was read from the file `path`. File names in the values
 * stay relative to the overrides' `origin`. */
bool mv_overrides_apply(const mv_overrides *overrides, cJSON *tree, const char *path,
                        mv_error *error);

/* Fails if the object has too many paths. There is a limit because a path may cost a search of a
 * list or an object. */
bool mv_check_path_count(const cJSON *paths, mv_error *error);

/* Sets one path. Takes ownership of `value`, even on failure. A NULL `value` is reported as a
 * failed allocation. */
bool mv_override(cJSON *tree, const char *path, cJSON *value, mv_error *error);

/* Sets many paths in one tree, without a search through its volumes for each. Start from the tree
 * and zeros. Nothing else may change the tree until the editor is released. */
typedef struct {
    cJSON *tree;
    mv_list_index volumes, geometry;
} mv_scene_editor;

/* As mv_override. After a failure, the editor can only be released. */
bool mv_scene_editor_set(mv_scene_editor *editor, const char *path, cJSON *value, mv_error *error);
void mv_scene_editor_release(mv_scene_editor *editor);

/* These give the object `to` a copy of another object's member, which may be NULL, or of all its
 * members, as far as `to` lacks them. Objects that both have are filled in the same way. */
bool mv_fill_absent_key(cJSON *to, const cJSON *item, mv_error *error);
bool mv_fill_absent_keys(cJSON *to, const cJSON *from, mv_error *error);

/* The rest of a path after its first part, if that is `part`; else NULL. The path may be NULL. */
const char *mv_path_below(const char *path, const char *part);

/* Whether this item of a scene is a file's name, or a pattern of names. `parent` may be NULL. */
bool mv_names_file(const cJSON *item, const cJSON *parent);

/* Calls `visit` for each such item of the tree, until one returns false. */
typedef bool mv_file_name_fn(const void *user, cJSON *item, const cJSON *parent, mv_error *error);
bool mv_visit_file_names(cJSON *tree, mv_file_name_fn *visit, const void *user, mv_error *error);

/* Whether a file's name starts with the variable {path}, which already leads to its folder. */
bool mv_starts_with_path_variable(const char *file);

/* Returns the new name for a file, which the caller frees. */
typedef char *mv_rename_fn(const char *file, const void *user, mv_error *error);
mv_rename_fn mv_absolute_path; /* `user` is the path of the file that contains the name */
mv_rename_fn mv_relative_name; /* of an absolute path; `user` is the real path of a folder */
/* Replaces each file name in the tree by the result of `rename`. */
bool mv_rename_files(cJSON *tree, mv_rename_fn *rename, const void *user, mv_error *error);

#endif
