/* What is applied to a segment of a medium, or to a point of an isosurface, after classification:
 * colours from rgb channels or a color_by volume, gradient opacity, and shading. */
#ifndef MV_KERNEL_SHADE_SEGMENT_H
#define MV_KERNEL_SHADE_SEGMENT_H

#include "kernel/clip.h"
#include "kernel/color_by.h"
#include "kernel/color_depth.h"
#include "kernel/fast_table.h"
#include "kernel/lighting.h"

/* The factor that gradient opacity puts on the opacity, from 0 to 1. */
MV_INLINE lane_f mv_gradient_opacity(const mv_kernel_params *params, const mv_layer *layer,
                                     const lane_f gradient[3]) {
    const mv_aux_layer *aux = &params->pools.aux_layers[layer->gradient_opacity_aux];
    lane_f world[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        world[a] = mv_dot_with(aux->box_to_aux[a], gradient);
    lane_f length =
        lane_min(lane_sqrt(mv_dot_lanes(world, world)), lane_of((float)MV_TF_COORD_LIMIT));
    lane_f tf_coord = length - aux->box_to_aux[0][3];
    mv_tf_sample sample = mv_tf_sample_at(params, &aux->tf, 1, tf_coord);
    return lane_clamp(mv_tf_value(&sample, 0), lane_of(0.0f), lane_of(1.0f));
}

/* The extinction in a medium's table at a tf coordinate. */
MV_INLINE lane_f mv_extinction_at(const mv_kernel_params *params, const mv_layer *layer,
                                  lane_f tf_coord) {
    mv_tf_sample sample = MV_HAS(layer, MV_COLORED)
                              ? mv_medium_sample_at(params, layer, 4, tf_coord)
                              : mv_medium_sample_at(params, layer, 1, tf_coord);
    return mv_medium_extinction(params, layer, &sample, lane_not(lane_is_nan(tf_coord)));
}

/* The factor that gradient opacity puts on a medium's extinction. */
MV_NOINLINE lane_f mv_gradient_extinction_factor(const mv_kernel_params *params,
                                                 const mv_layer *layer, lane_f tf_coord,
                                                 const lane_f gradient[3]) {
    return mv_extinction_factor(mv_gradient_opacity(params, layer, gradient),
                                mv_extinction_at(params, layer, tf_coord));
}

/* Whether a medium's extinction at `point` is more than a quarter of that at `tf_coord`. For a
 * label volume: whether the label is the same. */
MV_NOINLINE lane_mask mv_is_about_as_dense(const mv_kernel_params *params, const mv_layer *layer,
                                           mv_point point, lane_f tf_coord) {
    if (MV_HAS(layer, MV_LABELS))
        return mv_label_at(params, &layer->sampler, point) == tf_coord;
    lane_f there = mv_tf_coord_at(params, &layer->sampler, point);
    if (MV_HAS(layer, MV_RGB))
        mv_max_of_channels(params, &layer->sampler, true, 1, &point, &there);
    lane_mask is_number = lane_not(lane_is_nan(there));
    return is_number & (4.0f * mv_extinction_at(params, layer, lane_keep(is_number, there)) >
                        mv_extinction_at(params, layer, tf_coord));
}

/* The length of the ray, in units of t, that spans one voxel's width. */
MV_INLINE lane_f mv_voxel_length(const mv_box_ray *box_ray) {
    return 1.0f / lane_sqrt(mv_dot_lanes(box_ray->direction, box_ray->direction));
}

/* The distance in voxels from a point back to the box's face on axis `a` that the ray meets
 * first. */
MV_INLINE lane_f mv_depth_behind_face(const mv_layer *layer, const mv_box_ray *box_ray,
                                      mv_point point, int a) {
    return lane_select(box_ray->direction[a] > 0.0f, point.at[a],
                       layer->view.axis[a].size - point.at[a]);
}

/* Whether a run may start within a voxel of a face through which its ray enters the box. If not,
 * mv_box_face_normal would change nothing in the run. */
MV_INLINE bool mv_starts_near_face(const mv_layer *layer, const mv_box_ray *box_ray,
                                   const mv_run *run) {
    if (!MV_HAS(layer, MV_LIT_BOX_FACES))
        return false;
    mv_point point = mv_point_at(box_ray, run->from);
    lane_f least = lane_of(MV_T_INFINITY);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        least = lane_min(least, mv_depth_behind_face(layer, box_ray, point, a));
    return lane_any((least < 1.125f * (MV_HAS(layer, MV_REFINED) ? layer->coarsest : 1.0f)) &
                    (run->from < run->to));
}

/* Where the box cuts through a medium, gives the normal of the box's face to segments within a
 * voxel of where the ray entered. An object that starts just behind the face, with empty space in
 * front of it, keeps its own normal. */
MV_INLINE void mv_box_face_normal(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_box_ray *box_ray, const mv_segment *segment,
                                  mv_point point, lane_f voxel_side, lane_f gradient[3],
                                  lane_f *strength) {
    lane_f behind[3], t_since_face[3], min_t_since = lane_of(MV_T_INFINITY), depth = min_t_since;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        behind[a] = mv_depth_behind_face(layer, box_ray, point, a);
        t_since_face[a] = behind[a] * lane_abs(box_ray->inverse[a]);
        depth = lane_select(t_since_face[a] < min_t_since, behind[a], depth);
        min_t_since = lane_min(min_t_since, t_since_face[a]);
    }
    lane_mask is_face = (depth < voxel_side) & (min_t_since < segment->t + layer->view.step) &
                        (segment->optical.depth > 0.0f);
    if (!lane_any(is_face))
        return;
    mv_point before = mv_point_at(
        box_ray, segment->t - lane_min(min_t_since, voxel_side * mv_voxel_length(box_ray)));
    is_face = is_face & mv_is_about_as_dense(params, layer, before, segment->tf_coord);
    *strength = lane_select(is_face, lane_of(1.0f), *strength);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f outward = lane_select(box_ray->direction[a] > 0.0f, lane_of(-1.0f), lane_of(1.0f));
        gradient[a] =
            lane_select(is_face, lane_keep(t_since_face[a] == min_t_since, outward), gradient[a]);
    }
}

/* The total trilinear weight of the voxels around a point that are not NaN. */
MV_NOINLINE lane_f mv_non_nan_weight_at(const mv_kernel_params *params, const mv_sampler *sampler,
                                        mv_point point) {
    lane_f corners[8], weight[3], fractions[8];
    mv_fetch_around(params, sampler, point, corners, weight);
    mv_non_nan_weights(corners, fractions);
    return mv_trilerp(fractions, weight);
}

/* Whether an isosurface at `t` is one that closes against NaN. */
MV_INLINE lane_mask mv_borders_on_nan(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_box_ray *box_ray, lane_f t) {
    lane_f epsilon = lane_of(layer->view.step / 128);
    return lane_is_nan(mv_tf_coord_at(params, &layer->sampler, mv_point_at(box_ray, t - epsilon)) +
                       mv_tf_coord_at(params, &layer->sampler, mv_point_at(box_ray, t + epsilon)));
}

/* Where a layer borders on NaN voxels, replaces the gradient by that of mv_non_nan_weight_at. This
 * applies to an isosurface where NaN closes it, and to a medium for one voxel's depth after the ray
 * has left NaN. */
MV_NOINLINE void mv_nan_boundary_normal(const mv_kernel_params *params, const mv_layer *layer,
                                        bool is_surface, const mv_box_ray *box_ray, lane_f t,
                                        lane_f gradient[3], lane_f *strength) {
    lane_mask is_boundary =
        is_surface
            ? mv_borders_on_nan(params, layer, box_ray, t)
            : mv_non_nan_weight_at(params, &layer->sampler,
                                   mv_point_at(box_ray, t - 0.5f * mv_voxel_length(box_ray))) <
                  0.99f;
    if (!lane_any(is_boundary))
        return;
    lane_f zero = lane_of(0.0f), slope[3] = {zero, zero, zero};
    MV_NO_UNROLL
    for (int side = 0; side < 6; side++) {
        lane_f fraction = mv_non_nan_weight_at(
            params, &layer->sampler, mv_offset_point(mv_point_at(box_ray, t), side, 0.75f));
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            slope[a] = a != side / 2 ? slope[a] : side % 2 ? fraction - slope[a] : fraction;
    }
    *strength = lane_select(is_boundary, lane_of(1.0f), *strength);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(is_boundary, slope[a], gradient[a]);
}

/* Updates `gradient` at a point, in the lanes that are `active`. Others keep theirs. */
MV_INLINE void mv_update_gradient(const mv_kernel_params *params, const mv_layer *layer,
                                  bool is_surface, mv_point point, lane_f tf_coord,
                                  lane_mask active, lane_f gradient[3]) {
    if (!MV_HAS(layer, MV_SHADED | MV_GRADIENT_OPACITY) || !lane_any(active))
        return;
    lane_f found[3];
    if (!is_surface && MV_HAS(layer, MV_LABELS) && MV_HAS(layer, MV_SHADED))
        mv_label_gradient(params, layer, point, tf_coord, found);
    else
        mv_gradient(params, &layer->sampler, point, tf_coord, active, found);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(active, found[a], gradient[a]);
}

/* Applies all that follows classification to a segment, at segment->t, where the layer has the
 * gradient `own_gradient`. `is_surface` marks a point of an isosurface, and `may_be_at_face` comes
 * from mv_starts_near_face. `ray` is read only with MV_LIT. Returns the headlight's reflection, if
 * that is what shades the layer. */
MV_INLINE mv_reflection mv_shade_segment(const mv_kernel_params *params, const mv_layer *layer,
                                         bool is_surface, bool may_be_at_face,
                                         const mv_light_grid_ray *ray, const mv_box_ray *box_ray,
                                         const lane_f own_gradient[3], mv_segment *segment) {
    mv_point point = mv_point_at(box_ray, segment->t);
    mv_optical *optical = &segment->optical;
    if (!is_surface && MV_HAS(layer, MV_RGB) && !MV_HAS(layer, MV_NEAREST))
        mv_apply_rgb(params, layer, point,
                     layer->sampler.alpha_aux ? mv_extinction_at(params, layer, segment->tf_coord)
                                              : segment->tf_coord,
                     optical);
    if (MV_HAS(layer, MV_COLOR_BY))
        mv_apply_color_by(params, layer,
                          MV_HAS(layer, MV_COLOR_DEPTH)
                              ? mv_peak_under_surface(params, layer, *box_ray, point,
                                                      segment->tf_coord, optical->depth > 0.0f)
                              : point,
                          segment->tf_coord, optical->depth, optical->color);

    lane_f zero = lane_of(0.0f), gradient[3] = {own_gradient[0], own_gradient[1], own_gradient[2]};
    mv_reflection reflection = {zero, zero};
    if (MV_HAS(layer, MV_GRADIENT_OPACITY))
        *optical = mv_scale_optical(
            *optical,
            is_surface ? mv_gradient_opacity(params, layer, gradient)
                       : mv_gradient_extinction_factor(params, layer, segment->tf_coord, gradient));
    if (!MV_HAS(layer, is_surface ? MV_SHADED | MV_LIT : MV_SHADED))
        return reflection;

    lane_f voxel_side = mv_voxel_side_at(params, layer, point, optical->depth > 0.0f);
    lane_f length = voxel_side * lane_sqrt(mv_dot_lanes(gradient, gradient));
    lane_f strength = MV_HAS(layer, MV_SHADED)
                          ? lane_min(length * layer->material.gradient_gain, lane_of(1.0f))
                          : zero;
    if (may_be_at_face)
        mv_box_face_normal(params, layer, box_ray, segment, point, voxel_side, gradient, &strength);
    if (MV_HAS(layer, MV_WIDE_SAMPLING) && MV_HAS(layer, MV_SHADED) &&
        layer->sampler.nan_tf_coord != 0.0f)
        mv_nan_boundary_normal(params, layer, is_surface, box_ray, segment->t, gradient, &strength);
    if (MV_HAS(layer, MV_CLIPPED) && MV_HAS(layer, MV_SHADED) && !MV_HAS(layer, MV_UNCAPPED)) {
        lane_f normal[3];
        lane_mask is_face = mv_depth_behind_clip(params, layer, point, normal) < voxel_side;
        strength = lane_select(is_face, lane_of(1.0f), strength);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            gradient[a] = lane_select(is_face, normal[a], gradient[a]);
    }
    if (MV_HAS(layer, MV_LIT)) {
        mv_shade_with_lights(params, layer, ray, segment->t, gradient, strength, optical);
    } else {
        reflection = mv_reflect_headlight(layer, box_ray, gradient, strength);
        mv_apply_reflection(reflection, optical);
    }
    return reflection;
}

#endif
