/* Gradients, and two-sided Blinn-Phong shading with a headlight. */
#ifndef MV_KERNEL_SHADE_H
#define MV_KERNEL_SHADE_H

#include "kernel/box_ray.h"
#include "kernel/classify.h"

/* As mv_gradient, for a sampler without blocks, a block's own, or one with MV_RGB. */
MV_INLINE void mv_gradient_in_whole(const mv_kernel_params *params, const mv_sampler *sampler,
                                    mv_point point, lane_f tf_coord, lane_mask active,
                                    lane_f gradient[3]) {
    if (MV_HAS(sampler, MV_CUBIC) && !MV_HAS(sampler, MV_RGB) && sampler->nan_tf_coord == 0.0f) {
        gradient[0] = gradient[1] = gradient[2] = tf_coord;
        MV_NO_UNROLL
        for (int a = 0; a < 3; a++) {
            gradient[0] = gradient[1]; /* rotated, so that all indices are constants */
            gradient[1] = gradient[2];
            gradient[2] = mv_sample_cubic(params, sampler, point, a);
        }
        return;
    }
    if (!MV_HAS(sampler, MV_WIDE_SAMPLING | MV_FILTERED | MV_RGB)) {
        mv_sample_gradient(params, sampler, &point, active, gradient);
        return;
    }
    mv_point sides[6];
    lane_f tf_coords[6];
    MV_UNROLL
    for (int s = 0; s < 6; s++) {
        sides[s] = point;
        sides[s].at[s / 2] = point.at[s / 2] + (s % 2 ? 1.0f : -1.0f);
    }
    if (MV_HAS(sampler, MV_RGB) && MV_HAS(sampler, MV_BLOCKS))
        mv_interpolate_blocks(params, sampler, false, 6, sides, active, tf_coords);
    else
        mv_sample_for_gradient(params, sampler, sides, active, tf_coords);
    if (MV_HAS(sampler, MV_RGB))
        mv_max_of_channels(params, sampler, false, 6, sides, tf_coords);
    if (MV_HAS(sampler, MV_WIDE_SAMPLING)) {
        MV_UNROLL
        for (int s = 0; s < 6; s++)
            tf_coords[s] = lane_select(lane_is_nan(tf_coords[s]), tf_coord, tf_coords[s]);
    }
    MV_UNROLL
    for (int s = 0; s < 6; s += 2)
        gradient[s / 2] = tf_coords[s + 1] - tf_coords[s];
}

MV_BLOCK_FUNCTION void mv_gradient_in_blocks(const mv_kernel_params *params,
                                             const mv_sampler *sampler, mv_point point,
                                             lane_f tf_coord, lane_mask active,
                                             lane_f gradient[3]) {
    gradient[0] = gradient[1] = gradient[2] = lane_of(0.0f);
    MV_FOR_EACH_BLOCK(walk, params, sampler, point, active) {
        lane_f own[3];
        mv_gradient_in_whole(params, &walk.block->sampler,
                             mv_point_in_block(sampler, walk.block, point), tf_coord, walk.owned,
                             own);
        mv_take_block_gradient(sampler, &walk, own, gradient);
    }
}

/* The gradient by central differences, in tf coordinates per two voxels. A sample that is NaN is
 * replaced by `tf_coord`, the value at the point itself, much as values are clamped at the box's
 * edge. A cubic layer has its spline's own gradient, unless it has NaN or colour channels. */
MV_INLINE void mv_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                           mv_point point, lane_f tf_coord, lane_mask active, lane_f gradient[3]) {
    if (MV_HAS(sampler, MV_BLOCKS) && !MV_HAS(sampler, MV_RGB))
        mv_gradient_in_blocks(params, sampler, point, tf_coord, active, gradient);
    else
        mv_gradient_in_whole(params, sampler, point, tf_coord, active, gradient);
}

/* Takes a gradient from the box's axes to the world's, scaled by the layer's step. The result is
 * not normalised. */
MV_INLINE void mv_gradient_in_world(const mv_layer *layer, const lane_f gradient[3],
                                    lane_f normal[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        normal[a] = gradient[0] * layer->view.gradient_to_world[0][a] +
                    gradient[1] * layer->view.gradient_to_world[1][a] +
                    gradient[2] * layer->view.gradient_to_world[2][a];
}

/* The specular term, from the squared cosine between the normal and the halfway vector. */
MV_INLINE lane_f mv_highlight(const mv_layer *layer, lane_f cos2) {
    cos2 = lane_clamp(cos2, lane_of(layer->material.min_specular_cos2), lane_of(1.0f));
#ifndef MV_FAST_MATHS
    if (layer->material.specular_power) {
        lane_f highlight = lane_of(layer->material.specular);
        for (int bits = layer->material.specular_power; bits > 1; bits >>= 1) {
            if (bits & 1)
                highlight = highlight * cos2;
            cos2 = cos2 * cos2;
        }
        return highlight * cos2;
    }
#endif
    return layer->material.specular * mv_exp2(0.5f * layer->material.shininess * mv_log2(cos2));
}

/* What shading does to a colour: it is multiplied by `tint`, and `highlight` is added. */
typedef struct {
    lane_f tint, highlight;
} mv_reflection;

/* The reflection of a light at the camera. `strength` blends from the unshaded colour at 0 to the
 * fully shaded one at 1. */
MV_INLINE mv_reflection mv_reflect_headlight(const mv_layer *layer, const mv_box_ray *box_ray,
                                             const lane_f gradient[3], lane_f strength) {
    lane_f normal[3];
    mv_gradient_in_world(layer, gradient, normal);
    /* The dot product of the normal and the ray's direction in the world equals that of the
     * gradient and the direction in the box. */
    lane_f along = mv_dot_lanes(gradient, box_ray->direction) * layer->view.step;
    lane_f cos2 = along * along / lane_max(mv_dot_lanes(normal, normal), lane_of(1e-30f));
    lane_f facing = lane_sqrt(lane_min(cos2, lane_of(1.0f)));

    lane_f tint = lane_mix(lane_of(1.0f),
                           layer->material.ambient + layer->material.diffuse * facing, strength);
    mv_reflection reflection = {tint, mv_highlight(layer, cos2) * strength};
    return reflection;
}

MV_INLINE void mv_apply_reflection(mv_reflection reflection, mv_optical *optical) {
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical->color[c] =
            optical->color[c] * reflection.tint + reflection.highlight * optical->depth;
}

#endif
