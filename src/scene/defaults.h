/* A scene's `defaults`: keys for all its volumes. */
#ifndef MV_SCENE_DEFAULTS_H
#define MV_SCENE_DEFAULTS_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* Removes a scene's `defaults`, and gives its keys to each volume that lacks them. A volume that
 * names its own data gets no other, and one that states its own mode gets no key that is only for
 * other modes. */
bool mv_apply_defaults(cJSON *tree, mv_error *error);

#endif
