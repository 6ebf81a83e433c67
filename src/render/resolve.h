/* Writing what was automatic back into a scene. */
#ifndef MV_RENDER_RESOLVE_H
#define MV_RENDER_RESOLVE_H

#include "render/camera.h"

/* `scene` is the plan's own. Afterwards it draws the same picture from any folder, and the plan is
 * good only for releasing. */
bool mv_scene_resolve(mv_scene *scene, mv_plan *plan, const mv_fit *fit, mv_error *error);

#endif
