/* A quick look draws the volumes that are named on the command line, without a scene file. */
#ifndef MV_RENDERER_QUICK_LOOK_H
#define MV_RENDERER_QUICK_LOOK_H

#include <cjson/cJSON.h>

#include "scene/scene.h"
#include "volume/cache.h"

/* Whether an argument is meant as a scene rather than a volume. */
bool mv_is_scene(mv_file_guard *guard, const char *path);

/* Returns the JSON of a scene with a volume for each file, or for each channel of a file that has a
 * few. Free it with cJSON_Delete. With `keeps_headers`, the files' headers stay in the context's
 * cache, so that loading need not read them again. */
cJSON *mv_quick_look(char *const *paths, size_t count, const mv_context *context,
                     bool keeps_headers, mv_error *error);

/* Sets the fields that have no JSON key, `is_quick_look` and `may_be_labels`, in a scene that was
 * read from mv_quick_look's tree. */
void mv_quick_look_mark(mv_scene *scene, const cJSON *tree);

#endif
