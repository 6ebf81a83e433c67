/* The range of a transfer function, where the scene leaves it to the data. */
#ifndef MV_PLAN_RANGE_H
#define MV_PLAN_RANGE_H

#include "plan/appearance.h"

/* The span of the asset's values, without padding. */
mv_span mv_data_range(const mv_asset *asset);

/* Gives the look its `range`, and its `data` if that takes a look at them. `defaults` holds where
 * the transfer function has no range. `color` is the curve that will be spread over it. */
bool mv_resolve_range(mv_appearance *appearance, const mv_transfer *transfer, mv_range defaults,
                      const mv_curve *color, const mv_appearance_source *source, mv_error *error);

/* Ends the look's opacity beyond its `data`, where the asset has padding that would show. A scene
 * that states this look then still leaves the padding out. */
bool mv_hide_padding(mv_appearance *appearance, const mv_asset *asset, mv_error *error);

#endif
