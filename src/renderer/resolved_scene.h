/* A scene with every automatic value worked out, for --print-scene. */
#ifndef MV_RENDERER_RESOLVED_SCENE_H
#define MV_RENDERER_RESOLVED_SCENE_H

#include <cjson/cJSON.h>

#include "renderer/figure.h"

/* Writes the automatic values, the fitted camera and the defaults into `tree`, which is the JSON of
 * the figure's scene as read from the file `path`. The tree then gives the same picture from any
 * folder. Returns the tree as text, which the caller frees. */
char *mv_resolve_scene(cJSON *tree, const char *path, const mv_figure *figure, mv_error *error);

#endif
