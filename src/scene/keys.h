/* The readers of a scene's parts. Each names the type of its field. */
#ifndef MV_SCENE_KEYS_H
#define MV_SCENE_KEYS_H

#include "scene/json.h"
#include "scene/scene.h"

MV_KEY_READER(mv_read_color);     /* double[4] */
MV_KEY_READER(mv_read_camera);    /* mv_scene_camera */
MV_KEY_READER(mv_read_volume);    /* mv_scene_volume */
MV_KEY_READER(mv_read_transform); /* mv_affine */
MV_KEY_READER(mv_read_transfer);  /* mv_transfer */
MV_KEY_READER(mv_read_overlays);  /* mv_scene_overlays */

extern const mv_scene_volume mv_default_volume;

/* One colour or a colour map, as a relative curve. */
bool mv_read_color_or_map(const mv_json *node, mv_curve *curve, mv_error *error);

#endif
