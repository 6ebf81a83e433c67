/* Volumes named on the command line, without a scene. */
#ifndef MV_RENDERER_QUICK_LOOK_H
#define MV_RENDERER_QUICK_LOOK_H

#include <cjson/cJSON.h>

#include "scene/scene.h"
#include "volume/cache.h"

/* Whether an argument is meant as a scene rather than a volume. */
bool mv_is_scene(mv_file_guard *guard, const char *path);

/* The JSON of a scene with each file in it, or each channel of a file that has a few; for
 * cJSON_Delete. With `keeps_headers`, the files' headers stay in the context's cache for loading.
 */
cJSON *mv_quick_look(char *const *paths, size_t count, const mv_context *context,
                     bool keeps_headers, mv_error *error);

/* Tells a scene that was read from such a tree what JSON cannot say. */
void mv_quick_look_mark(mv_scene *scene, const cJSON *tree);

#endif
