/* A scene with every automatic value worked out, for --print-scene. */
#ifndef MV_RENDERER_RESOLVED_SCENE_H
#define MV_RENDERER_RESOLVED_SCENE_H

#include <cjson/cJSON.h>

#include "renderer/figure.h"

/* Writes the automatic values, the fitted camera and the defaults into `tree`, which is the JSON of
 * the figure's scene as read from the file `path`. The tree then gives the same picture. Its paths
 * are relative to `folder`, a real path, or absolute if that is NULL. Returns the tree as text,
 * which the caller frees.
 *
 * Nothing that a volume's file states is repeated. A quick look is printed as a start for other
 * files too, so its camera and planes go on following the data. In a scene with panels, whose
 * automatic values differ from one to the next, only the paths change. */
char *mv_resolve_scene(cJSON *tree, const char *path, const char *folder, const mv_figure *figure,
                       mv_error *error);

/* Writes just one volume's mode, isovalue, transfer function and shading into the object `item`. */
bool mv_resolve_look(cJSON *item, const mv_world *world, size_t volume, mv_error *error);

#endif
