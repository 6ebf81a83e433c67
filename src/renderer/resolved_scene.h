/* A scene with every automatic value worked out, for --print-scene. */
#ifndef MV_RENDERER_RESOLVED_SCENE_H
#define MV_RENDERER_RESOLVED_SCENE_H

#include <cjson/cJSON.h>

#include "renderer/figure.h"

/* Writes what was left to the data, the fit and the defaults into `tree`, which is the JSON that
 * the figure's scene was read from, in the file `path`. The tree then draws the same picture from
 * any folder. Returns its text, for free(). */
char *mv_resolve_scene(cJSON *tree, const char *path, const mv_figure *figure, mv_error *error);

#endif
