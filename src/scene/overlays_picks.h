/* The volumes that an overlay names. */
#ifndef MV_SCENE_OVERLAYS_PICKS_H
#define MV_SCENE_OVERLAYS_PICKS_H

#include "scene/json.h"

/* mv_picks, from a volume's name or index, or a list of those. */
MV_KEY_READER(mv_read_picks);

#endif
