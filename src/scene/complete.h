/* Writes a scene's fixed defaults into its JSON, using the same key tables that read the scene. */
#ifndef MV_SCENE_COMPLETE_H
#define MV_SCENE_COMPLETE_H

#include "json/json.h"

/* Reads the tree as a scene, and adds to each of its objects the keys that were left to their
 * defaults. Names and colours get their standard spelling. */
bool mv_scene_complete(mv_file_guard *guard, cJSON *tree, mv_error *error);

/* Returns "#rrggbb" or "#rrggbbaa" if that is exact, and otherwise a list of numbers. Returns NULL
 * if memory runs out. */
cJSON *mv_color_to_json(const double color[4]);

#endif
