/* How much of a layer shows around a point, whatever the camera: for shadows, and for framing. It
 * runs on the CPU while the plan is made. */
#ifndef MV_KERNEL_PROBE_H
#define MV_KERNEL_PROBE_H

#include "kernel/crossing.h"
#include "kernel/fast_ramp.h"
#include "kernel/finish.h"
#include "kernel/segment.h"
#include "kernel/skip.h"

/* An isosurface is sought within boxes twice as large, or its shell would have gaps on diagonals.
 */
MV_INLINE float mv_probe_reach(const mv_layer *layer) {
    return MV_HAS(layer, MV_ISOSURFACE) ? 1.0f : 0.5f;
}

/* The levels at the centres of the faces of each point's small box, in pairs. */
MV_INLINE void mv_probe_faces(const mv_frame *frame, const mv_layer *layer, const mv_probe_row *row,
                              mv_point point, lane_f levels[6]) {
    mv_point faces[6];
    for (int s = 0; s < 6; s++)
        for (int a = 0; a < 3; a++)
            faces[s].at[a] =
                point.at[a] + (s % 2 ? 1.0f : -1.0f) * mv_probe_reach(layer) * row->sides[s / 2][a];
    mv_levels_at(frame, &layer->sampler, 6, faces, levels);
    if (MV_HAS(layer, MV_RGB))
        mv_take_brightest(frame, &layer->sampler, true, 6, faces, levels);
}

/* Sweeps across the box find a shell that is thinner than it. */
MV_INLINE lane_f mv_probe_medium(const mv_frame *frame, const mv_layer *layer,
                                 const mv_probe_row *row, mv_point point) {
    lane_f levels[6], sum = lane_of(0.0f), level = sum, most = sum;
    mv_probe_faces(frame, layer, row, point, levels);
    int channels = MV_HAS(layer, MV_COLORED) ? 4 : 1;
    MV_NO_UNROLL
    for (int s = 0; s < 6; s += 2) {
        lane_f last = levels[s + !MV_HAS(layer, MV_NEAREST)];
        mv_segment segment =
            mv_guarded_segment(frame, layer, channels, levels[s], last, lane_of(0.0f),
                               lane_of(1.0f / 3), lane_of(1.0f / 6));
        sum = sum + segment.matter.depth;
        level = lane_select(segment.matter.depth > most, segment.level, level);
        most = lane_max(most, segment.matter.depth);
    }
    if (MV_HAS(layer, MV_RGB) && layer->sampler.alpha_aux)
        sum = sum * mv_thinning(mv_alpha_at(frame, &layer->sampler, point),
                                mv_extinction_at(frame, layer, level));
    if (!MV_HAS(layer, MV_EDGED) || !lane_any(sum > 0.0f))
        return sum;
    lane_f gradient[3];
    mv_gradient(frame, &layer->sampler, point, level, sum > 0.0f, gradient);
    return sum * mv_edge_thinning(frame, layer, level, gradient);
}

MV_INLINE lane_f mv_probe_isosurface(const mv_frame *frame, const mv_layer *layer,
                                     const mv_probe_row *row, mv_point point, lane_mask is_at_cut) {
    lane_f levels[6];
    mv_probe_faces(frame, layer, row, point, levels);
    lane_mask has_inside = mv_inwards(layer, levels[0]) >= 0.0f, has_outside = is_at_cut;
    for (int s = 0; s < 6; s++) {
        has_inside = has_inside | (mv_inwards(layer, levels[s]) >= 0.0f);
        has_outside = has_outside | (mv_inwards(layer, levels[s]) < 0.0f);
    }
    return lane_keep(has_inside & has_outside, lane_of(layer->opacity));
}

/* How far its paint is from that of the values that lose, which make the ground. */
MV_INLINE lane_f mv_probe_projection(const mv_frame *frame, const mv_layer *layer, mv_point point) {
    lane_f level = mv_level_at(frame, &layer->sampler, point);
    mv_rgba paint = mv_paint_of(frame, &layer->tf, level), ground = mv_transparent();
    if (MV_HAS(layer, MV_LAID_OVER) || layer->sense < 0.0f)
        ground =
            mv_paint_of(frame, &layer->tf, lane_of(layer->sense < 0.0f ? MV_NEVER : -MV_NEVER));
    lane_f most =
        MV_HAS(layer, MV_LAID_OVER) ? lane_abs(paint.alpha - ground.alpha) : lane_of(0.0f);
    for (int c = 0; c < 3; c++)
        most = lane_max(most, lane_abs(paint.color[c] - ground.color[c]));
    return lane_keep(lane_not(lane_is_nan(level)), most);
}

/* For a medium, the extinction as its table has it, with the layer's `extinction` set to 1. Else an
 * alpha; a slice's is that of the volume, whether or not its plane is near. */
MV_INLINE lane_f mv_probe_points(const mv_frame *frame, const mv_layer *layer,
                                 const mv_probe_row *row, lane_f index) {
    mv_point point;
    float reach = 0; /* in voxels, along any axis */
    for (int a = 0; a < 3; a++) {
        point.at[a] = row->first[a] + index * row->sides[0][a];
        for (int s = 0; s < 3; s++) {
            float side = mv_probe_reach(layer) * __builtin_fabsf(row->sides[s][a]);
            reach = side > reach ? side : reach;
        }
    }
    lane_i cell[3];
    lane_f clearance = mv_clearance_at(frame, layer, point, cell), normal[3];
    lane_mask is_clear = (clearance - 1.0f) * layer->cell_size + 0.5f >= reach;
    lane_mask counts = mv_is_in_box(&layer->sampler, point) & lane_not(is_clear);
    if (!lane_any(counts))
        return lane_of(0.0f);
    lane_f behind = mv_behind_cut(frame, layer, point, normal), amount;
    counts = counts & (behind >= 0.0f);
    if (MV_HAS(layer, MV_MASKED))
        counts = counts & mv_is_unmasked(frame, layer, point);
    if (!lane_any(counts))
        return lane_of(0.0f);
    if (MV_HAS(layer, MV_SLICE))
        amount = mv_paint_at(frame, &layer->sampler, &layer->tf, point).alpha * layer->opacity;
    else if (MV_HAS(layer, MV_ISOSURFACE))
        amount = mv_probe_isosurface(frame, layer, row, point, behind < 2.0f * reach);
    else if (MV_HAS(layer, MV_PROJECTED))
        amount = mv_probe_projection(frame, layer, point);
    else if (MV_HAS(layer, MV_LABELS))
        amount = mv_label_row(frame, &layer->tf, mv_label_at(frame, &layer->sampler, point)).depth;
    else if (MV_HAS(layer, MV_RAMP))
        amount = mv_ramp_at(layer->ramp, mv_level_at(frame, &layer->sampler, point));
    else
        amount = mv_probe_medium(frame, layer, row, point);
    return lane_keep(counts, amount);
}

#endif
