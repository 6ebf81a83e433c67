/* The looks of volumes in a slice panel, whose scene is called flat. A base volume is one with no
 * earlier volume under it. It is shown opaque, and later volumes are laid over it. */
#ifndef MV_PLAN_FLAT_SCENE_H
#define MV_PLAN_FLAT_SCENE_H

#include "plan/appearance.h"

/* Finds the base volumes, and removes the keys that apply only in three dimensions. Call this after
 * any guess, and before the assets are loaded. */
bool mv_flatten_scene(mv_scene *scene, mv_cache_lease *lease, mv_error *error);

/* Turns the opacities of a resolved appearance, which are per unit of thickness, into alphas. */
void mv_flatten_appearance(mv_appearance *appearance, const mv_scene_volume *volume);

#endif
