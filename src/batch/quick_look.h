/* Volumes named on the command line, without a scene. */
#ifndef MV_BATCH_QUICK_LOOK_H
#define MV_BATCH_QUICK_LOOK_H

#include "scene/scene.h"

/* Whether an argument is meant as a scene rather than a volume. */
bool mv_is_scene(const char *path);

/* A scene with each file in it, or each channel of a file that has a few. Release the scene whether
 * or not this worked. */
bool mv_quick_look(mv_scene *scene, char *const *paths, size_t count, mv_error *error);

#endif
