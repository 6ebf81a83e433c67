/* Gradients, and the two-sided headlight. */
#ifndef MV_KERNEL_SHADE_H
#define MV_KERNEL_SHADE_H

#include "kernel/box_ray.h"
#include "kernel/classify.h"

/* The differences across two voxels along each axis. A side that is NaN counts as `level`, the
 * one here, just as the box's edge holds its values. */
MV_INLINE void mv_gradient(const mv_frame *frame, const mv_sampler *sampler, mv_point point,
                           lane_f level, lane_mask counts, lane_f gradient[3]) {
    if (!MV_HAS(sampler, MV_GUARDED | MV_FILTERED | MV_RGB)) {
        mv_sample_slopes(frame, sampler, &point, counts, gradient);
        return;
    }
    mv_point sides[6];
    lane_f levels[6];
    MV_UNROLL
    for (int s = 0; s < 6; s++) {
        sides[s] = point;
        sides[s].at[s / 2] = point.at[s / 2] + (s % 2 ? 1.0f : -1.0f);
    }
    mv_sample_for_gradient(frame, sampler, sides, levels);
    if (MV_HAS(sampler, MV_RGB))
        mv_take_brightest(frame, sampler, false, 6, sides, levels);
    if (MV_HAS(sampler, MV_GUARDED)) {
        MV_UNROLL
        for (int s = 0; s < 6; s++)
            levels[s] = lane_select(lane_is_nan(levels[s]), level, levels[s]);
    }
    MV_UNROLL
    for (int s = 0; s < 6; s += 2)
        gradient[s / 2] = levels[s + 1] - levels[s];
}

/* Per step of the layer's, along the world's axes. */
MV_INLINE void mv_gradient_in_world(const mv_layer *layer, const lane_f gradient[3],
                                    lane_f normal[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        normal[a] = gradient[0] * layer->view.gradient_to_world[0][a] +
                    gradient[1] * layer->view.gradient_to_world[1][a] +
                    gradient[2] * layer->view.gradient_to_world[2][a];
}

/* From the square of the cosine. */
MV_INLINE lane_f mv_highlight(const mv_layer *layer, lane_f squared) {
    squared = lane_clamp(squared, lane_of(layer->material.dimmest), lane_of(1.0f));
#ifndef MV_FAST_MATHS
    if (layer->material.gloss_power) {
        lane_f highlight = lane_of(layer->material.specular);
        for (int bits = layer->material.gloss_power; bits > 1; bits >>= 1) {
            if (bits & 1)
                highlight = highlight * squared;
            squared = squared * squared;
        }
        return highlight * squared;
    }
#endif
    return layer->material.specular * mv_exp2(0.5f * layer->material.shininess * mv_log2(squared));
}

MV_INLINE void mv_shade(const mv_layer *layer, const mv_path *path, const lane_f gradient[3],
                        lane_f fade, mv_matter *matter) {
    lane_f normal[3];
    mv_gradient_in_world(layer, gradient, normal);
    /* The normal times the ray's direction in the world is the gradient times it in the box. */
    lane_f along = mv_dot_lanes(gradient, path->direction) * layer->view.step;
    lane_f squared = along * along / lane_max(mv_dot_lanes(normal, normal), lane_of(1e-30f));
    lane_f facing = lane_sqrt(lane_min(squared, lane_of(1.0f)));

    lane_f tint =
        lane_mix(lane_of(1.0f), layer->material.ambient + layer->material.diffuse * facing, fade);
    lane_f highlight = mv_highlight(layer, squared) * fade;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        matter->color[c] = matter->color[c] * tint + highlight * matter->depth;
}

#endif
