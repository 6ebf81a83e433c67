/* The range of a transfer function, where the scene leaves it to the data. */
#ifndef MV_PLAN_RANGE_H
#define MV_PLAN_RANGE_H

#include "plan/appearance.h"

/* The range of the asset's true values, without padding. */
mv_value_range mv_data_range(const mv_asset *asset);

/* The range of the values that an appearance colours: those of its labels if they have any, and
 * else mv_data_range. */
mv_value_range mv_value_span(const mv_appearance *appearance, const mv_asset *asset);

/* Sets the isovalues of an isosurface's appearance, and its `is_measured` and `data`. */
bool mv_resolve_isovalues(mv_appearance *appearance, const mv_appearance_source *source,
                          mv_error *error);

/* Sets the appearance's `range`. If an end is a percentile, it also sets `is_measured` and `data`.
 * `defaults` applies if the transfer function gives no range. `color` is the curve that will be
 * spread over the range; a diverging one centres a default range on 0. */
bool mv_resolve_range(mv_appearance *appearance, const mv_transfer *transfer, mv_range defaults,
                      const mv_curve *color, const mv_appearance_source *source, mv_error *error);

/* Fades the appearance's opacity to 0 beyond its `data`, if the asset has padding there that would
 * show. The padding then stays hidden when --print-scene writes the curve into a scene. */
bool mv_hide_padding(mv_appearance *appearance, const mv_asset *asset, mv_error *error);

#endif
