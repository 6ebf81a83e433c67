/* Slice queries: what a layer of a flat scene shows at a point. They run on the CPU, whichever back
 * end draws the figure's other panels. */
#ifndef MV_KERNEL_SLICE_QUERY_H
#define MV_KERNEL_SLICE_QUERY_H

#include "kernel/opacity_query.h"

/* The colour at the query's points with the numbers `index`. Labels and isosurfaces give a region
 * as the alpha instead: 1 plus the label's index, or 1 below the isovalue and 2 above it. All give
 * 0 where the layer does not show. */
MV_INLINE mv_rgba mv_slice_at_points(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_opacity_query *query, lane_f index) {
    mv_point point;
    for (int a = 0; a < 3; a++)
        point.at[a] = query->first[a] + index * query->sides[0][a];
    mv_rgba rgba = mv_transparent();
    lane_mask active = mv_is_in_box(&layer->sampler, point);
    lane_i macrocell[3];
    lane_f normal[3];
    if (lane_any(active) && !MV_HAS(layer, MV_ISOSURFACE | MV_NAN_COLOR))
        active = active & (mv_skip_distance_at(params, layer, point, 0, macrocell) < 1.0f);
    if (!lane_any(active))
        return rgba;
    active = active & (mv_depth_behind_clip(params, layer, point, normal) >= 0.0f);
    if (MV_HAS(layer, MV_MASKED))
        active = active & mv_is_unmasked(params, layer, point);
    if (MV_HAS(layer, MV_LABELS)) {
        rgba.alpha = 1.0f + mv_label_at(params, &layer->sampler, point);
    } else if (MV_HAS(layer, MV_ISOSURFACE)) {
        lane_f inside = mv_signed_inside(layer, mv_tf_coord_at(params, &layer->sampler, point));
        rgba.alpha = lane_select(inside >= 0.0f, lane_of(2.0f), lane_of(1.0f));
    } else {
        rgba = mv_rgba_at(params, &layer->sampler, &layer->tf, point);
    }
    return mv_scale_rgba(rgba, lane_keep(active, lane_of(1.0f)));
}

#endif
