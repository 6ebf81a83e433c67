/* Changes to a scene's JSON before it is read: --set, a job's `set`, and keyframes.
 *
 * A path is keys and list indices joined by dots; a volume may go by its name. What is missing on
 * the way is created, and null removes what is there. */
#ifndef MV_SCENE_OVERRIDES_H
#define MV_SCENE_OVERRIDES_H

#include <cjson/cJSON.h>

#include "base/error.h"

typedef struct {
    const cJSON *values; /* an object from paths to values, applied in order; or NULL */
    const char *origin;  /* the file that they were written in; "" for the command line */
    const char *label;   /* what messages call them */
} mv_overrides;

/* Adds "PATH=VALUE" to the object, which is created if it is NULL. */
bool mv_overrides_add(cJSON **values, const char *assignment, mv_error *error);

/* `tree` is from the file `path`. Files named in the values keep their meaning. */
bool mv_overrides_apply(const mv_overrides *overrides, cJSON *tree, const char *path,
                        mv_error *error);

/* Each path of an object of them is sought in the tree, so there is a limit. */
bool mv_check_path_count(const cJSON *paths, mv_error *error);

/* One change. It takes `value` over, even if it fails; NULL is an allocation that failed. */
bool mv_override(cJSON *tree, const char *path, cJSON *value, mv_error *error);

/* Whether this item of a scene is a file's name. */
bool mv_names_file(const cJSON *item);

/* Replaces each name of a file in the tree by what `rename` makes of it, which is for free(). */
typedef char *mv_rename_fn(const char *file, const void *user, mv_error *error);
mv_rename_fn mv_absolute_path; /* its `user` is the path of the file that the name stands in */
bool mv_rename_files(cJSON *tree, mv_rename_fn *rename, const void *user, mv_error *error);

#endif
