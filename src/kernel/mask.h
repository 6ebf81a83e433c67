/* One volume as a mask on another. Its aides' voxels are labels, and their rows start with 1 for
 * those that are chosen. */
#ifndef MV_KERNEL_MASK_H
#define MV_KERNEL_MASK_H

#include "kernel/labels.h"

MV_INLINE mv_point mv_map(const float map[3][4], mv_point point) {
    mv_point mapped;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        mapped.at[a] = mv_dot_with(map[a], point.at) + map[a][3];
    return mapped;
}

MV_INLINE mv_point mv_point_in(const mv_aide *aide, mv_point point) {
    return mv_map(aide->map, point);
}

/* Whether the layer shows at a point of its box. */
MV_APART lane_mask mv_is_unmasked(const mv_frame *frame, const mv_layer *layer, mv_point point) {
    const mv_aide *masks = &frame->pools.aides[layer->masks.first];
    point = mv_point_in(masks, point);
    lane_f chosen = lane_of(0.0f);
    MV_NO_UNROLL
    for (int i = 0; i < layer->masks.count; i++) {
        lane_f label = mv_nearest(frame, &masks[i].sampler, point);
        chosen = chosen + mv_label_rgba(frame, &masks[i].tf, label).alpha;
    }
    lane_mask is_chosen = (chosen > 0.0f) & mv_is_in_box(&masks->sampler, point);
    return layer->is_mask_inverted ? lane_not(is_chosen) : is_chosen;
}

/* The share of a segment that shows, cut at the faces of the mask's voxels. */
MV_APART lane_f mv_unmasked_share(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                                  lane_f from, lane_f to) {
    const mv_aide *mask = &frame->pools.aides[layer->masks.first];
    mv_path across = *path;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        across.origin[a] = mv_dot_with(mask->map[a], path->origin) + mask->map[a][3];
        across.direction[a] = mv_slope(mv_dot_with(mask->map[a], path->direction));
        across.inverse[a] = 1.0f / across.direction[a];
    }
    lane_f faces[3], shown = lane_of(0.0f), length = lane_max(to - from, lane_of(1e-30f));
    mv_next_faces(&mask->sampler, &across, from, to, faces);
    MV_NO_UNROLL
    for (int part = 0; part < 4; part++) {
        if (!lane_any(from < to))
            break;
        lane_f end = mv_first_face(faces, from, to);
        mv_point middle = mv_point_at(path, 0.5f * (from + end));
        shown = shown + lane_keep(mv_is_unmasked(frame, layer, middle), end - from);
        from = end;
    }
    return shown / length;
}

#endif
