/* What happens to a segment's matter, or a surface's paint, after the table: colour from elsewhere,
 * opacity by the gradient, and light. */
#ifndef MV_KERNEL_FINISH_H
#define MV_KERNEL_FINISH_H

#include "kernel/clip.h"
#include "kernel/lamps.h"
#include "kernel/painters.h"

/* The factor on the opacity for a gradient. */
MV_INLINE lane_f mv_edge_factor(const mv_frame *frame, const mv_layer *layer,
                                const lane_f gradient[3]) {
    const mv_aide *edges = &frame->pools.aides[layer->edges];
    lane_f world[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        world[a] = mv_dot_with(edges->map[a], gradient);
    lane_f length = lane_min(lane_sqrt(mv_dot_lanes(world, world)), lane_of((float)MV_LEVEL_LIMIT));
    lane_f level = length - edges->map[0][3];
    return lane_clamp(mv_entry_at(frame, &edges->tf, 1, level).value[0], lane_of(0.0f),
                      lane_of(1.0f));
}

MV_INLINE lane_f mv_extinction_at(const mv_frame *frame, const mv_layer *layer, lane_f level) {
    return MV_HAS(layer, MV_COLORED) ? mv_entry_at(frame, &layer->tf, 4, level).value[0]
                                     : mv_entry_at(frame, &layer->tf, 1, level).value[0];
}

/* The factor on a medium's extinction that this comes to. */
MV_APART lane_f mv_edge_thinning(const mv_frame *frame, const mv_layer *layer, lane_f level,
                                 const lane_f gradient[3]) {
    return mv_thinning(mv_edge_factor(frame, layer, gradient),
                       mv_extinction_at(frame, layer, level));
}

/* Whether a medium at `point` is at least a quarter as dense as at `level`. */
MV_APART lane_mask mv_is_about_as_dense(const mv_frame *frame, const mv_layer *layer,
                                        mv_point point, lane_f level) {
    if (MV_HAS(layer, MV_LABELS))
        return mv_label_at(frame, &layer->sampler, point) == level;
    lane_f there = mv_level_at(frame, &layer->sampler, point);
    if (MV_HAS(layer, MV_RGB))
        mv_take_brightest(frame, &layer->sampler, true, 1, &point, &there);
    lane_mask is_number = lane_not(lane_is_nan(there));
    return is_number & (4.0f * mv_extinction_at(frame, layer, lane_keep(is_number, there)) >
                        mv_extinction_at(frame, layer, level));
}

/* How much t it takes to go as far as a voxel is wide. */
MV_INLINE lane_f mv_voxel_length(const mv_path *path) {
    return 1.0f / lane_sqrt(mv_dot_lanes(path->direction, path->direction));
}

/* How far a point lies behind the box's face that a path meets first along an axis, in voxels. */
MV_INLINE lane_f mv_behind_face(const mv_layer *layer, const mv_path *path, mv_point point, int a) {
    return lane_select(path->direction[a] > 0.0f, point.at[a],
                       layer->view.axis[a].size - point.at[a]);
}

/* False if mv_face_box would change nothing in a run. */
MV_INLINE bool mv_starts_near_face(const mv_layer *layer, const mv_path *path, const mv_run *run) {
    if (!MV_HAS(layer, MV_FACED))
        return false;
    mv_point point = mv_point_at(path, run->from);
    lane_f least = lane_of(MV_NEVER);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        least = lane_min(least, mv_behind_face(layer, path, point, a));
    return lane_any((least < 1.125f) & (run->from < run->to));
}

/* Gives the normal of the box's face to the matter within a voxel of where the ray came in through
 * it. A surface that the ray meets in the open, just behind the face, keeps its own. */
MV_INLINE void mv_face_box(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                           const mv_segment *segment, mv_point point, lane_f gradient[3],
                           lane_f *fade) {
    lane_f behind[3], since[3], least = lane_of(MV_NEVER), depth = least;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        behind[a] = mv_behind_face(layer, path, point, a);
        since[a] = behind[a] * lane_abs(path->inverse[a]);
        depth = lane_select(since[a] < least, behind[a], depth);
        least = lane_min(least, since[a]);
    }
    lane_mask is_face =
        (depth < 1.0f) & (least < segment->t + layer->view.step) & (segment->matter.depth > 0.0f);
    if (!lane_any(is_face))
        return;
    mv_point before = mv_point_at(path, segment->t - lane_min(least, mv_voxel_length(path)));
    is_face = is_face & mv_is_about_as_dense(frame, layer, before, segment->level);
    *fade = lane_select(is_face, lane_of(1.0f), *fade);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f outward = lane_select(path->direction[a] > 0.0f, lane_of(-1.0f), lane_of(1.0f));
        gradient[a] = lane_select(is_face, lane_keep(since[a] == least, outward), gradient[a]);
    }
}

/* The weight of the voxels around a point that are not NaN. */
MV_APART lane_f mv_number_share_at(const mv_frame *frame, const mv_sampler *sampler,
                                   mv_point point) {
    lane_f corners[8], weight[3], shares[8];
    mv_fetch_around(frame, sampler, point, corners, weight);
    mv_number_shares(corners, shares);
    return mv_blend(shares, weight);
}

/* Matter that ends at NaN has the normal of the voxels that are numbers: an isosurface where it
 * closes there, and a medium for a voxel's depth behind where the ray came out of NaN. */
MV_APART void mv_face_nan(const mv_frame *frame, const mv_layer *layer, bool is_surface,
                          const mv_path *path, lane_f t, lane_f gradient[3], lane_f *fade) {
    lane_f near = lane_of(layer->view.step / 128);
    lane_mask is_wall =
        is_surface
            ? lane_is_nan(mv_level_at(frame, &layer->sampler, mv_point_at(path, t - near)) +
                          mv_level_at(frame, &layer->sampler, mv_point_at(path, t + near)))
            : mv_number_share_at(frame, &layer->sampler,
                                 mv_point_at(path, t - 0.5f * mv_voxel_length(path))) < 0.99f;
    if (!lane_any(is_wall))
        return;
    lane_f slope[3] = {near, near, near};
    MV_NO_UNROLL
    for (int side = 0; side < 6; side++) {
        lane_f share = mv_number_share_at(frame, &layer->sampler,
                                          mv_beside(mv_point_at(path, t), side, 0.75f));
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            slope[a] = a != side / 2 ? slope[a] : side % 2 ? share - slope[a] : share;
    }
    *fade = lane_select(is_wall, lane_of(1.0f), *fade);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(is_wall, slope[a], gradient[a]);
}

MV_INLINE void mv_finish(const mv_frame *frame, const mv_layer *layer, bool is_surface,
                         bool may_be_face, const mv_light_ray *ray, const mv_path *path,
                         mv_segment *segment) {
    mv_point point = mv_point_at(path, segment->t);
    mv_matter *matter = &segment->matter;
    if (!is_surface && MV_HAS(layer, MV_RGB) && !MV_HAS(layer, MV_NEAREST))
        mv_take_rgb(frame, layer, point,
                    layer->sampler.alpha_aux ? mv_extinction_at(frame, layer, segment->level)
                                             : segment->level,
                    matter);
    if (MV_HAS(layer, MV_PAINTED))
        mv_apply_painters(frame, layer, point, segment->level, matter->depth, matter->color);

    lane_f zero = lane_of(0.0f), gradient[3] = {zero, zero, zero};
    if (!is_surface && MV_HAS(layer, MV_LABELS) && MV_HAS(layer, MV_SHADED))
        mv_label_gradient(frame, layer, point, segment->level, gradient);
    else if (MV_HAS(layer, MV_SHADED | MV_EDGED))
        mv_gradient(frame, &layer->sampler, point, segment->level, matter->depth > 0.0f, gradient);
    if (MV_HAS(layer, MV_EDGED))
        *matter = mv_scale_matter(
            *matter, is_surface ? mv_edge_factor(frame, layer, gradient)
                                : mv_edge_thinning(frame, layer, segment->level, gradient));
    if (!MV_HAS(layer, is_surface ? MV_SHADED | MV_LIT : MV_SHADED))
        return;

    lane_f length = lane_sqrt(mv_dot_lanes(gradient, gradient));
    lane_f fade = MV_HAS(layer, MV_SHADED)
                      ? lane_min(length * layer->material.gradient_gain, lane_of(1.0f))
                      : zero;
    if (may_be_face)
        mv_face_box(frame, layer, path, segment, point, gradient, &fade);
    if (MV_HAS(layer, MV_GUARDED) && MV_HAS(layer, MV_SHADED) && layer->sampler.nan_level != 0.0f)
        mv_face_nan(frame, layer, is_surface, path, segment->t, gradient, &fade);
    if (MV_HAS(layer, MV_CLIPPED) && MV_HAS(layer, MV_SHADED)) {
        lane_f normal[3];
        lane_mask is_face = mv_behind_cut(frame, layer, point, normal) < 1.0f;
        fade = lane_select(is_face, lane_of(1.0f), fade);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            gradient[a] = lane_select(is_face, normal[a], gradient[a]);
    }
    if (MV_HAS(layer, MV_LIT))
        mv_shade_with_lamps(frame, layer, ray, segment->t, gradient, fade, matter);
    else
        mv_shade(layer, path, gradient, fade, matter);
}

#endif
