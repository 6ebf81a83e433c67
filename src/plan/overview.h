/* What is read of a chunked file before there is a camera. */
#ifndef MV_PLAN_OVERVIEW_H
#define MV_PLAN_OVERVIEW_H

#include "plan/assets.h"

/* Sets `has_levels` and the pick's part, for the placed asset of volume `v`. A file with levels
 * gets a coarse one. Of a level that is large, only what the scene's crops and slices leave is
 * read. */
void mv_choose_overview(mv_asset *asset, const mv_scene *scene, size_t v);

/* A small specimen in a large, empty pyramid has only a few voxels in the overview, which say
 * little about its values. Then this narrows the overview to the specimen, at a finer level. */
bool mv_narrow_overview(mv_asset *asset, const mv_scene *scene, size_t v, mv_cache_lease *lease,
                        const mv_context *context, mv_error *error);

#endif
