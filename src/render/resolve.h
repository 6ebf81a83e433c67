/* Putting what is automatic into the scene itself, for the user to see and edit. */
#ifndef MV_RENDER_RESOLVE_H
#define MV_RENDER_RESOLVE_H

#include "render/assets.h"

/* Afterwards the scene draws the same picture without a fit or an automatic look, from any folder.
 */
bool mv_scene_resolve(mv_scene *scene, const mv_assets *assets, int threads, mv_error *error);

#endif
