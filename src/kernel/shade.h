/* The two-sided headlight. */
#ifndef MV_KERNEL_SHADE_H
#define MV_KERNEL_SHADE_H

#include "kernel/classify.h"
#include "kernel/path.h"

/* The differences across two voxels along each axis. A side that is NaN counts as `level`, the
 * one here, just as the box's edge holds its values. */
MV_INLINE void mv_gradient(const mv_frame *frame, const mv_layer *layer, mv_point point,
                           lane_f level, lane_f gradient[3]) {
    if (!MV_HAS(layer, MV_GUARDED | MV_FILTERED)) {
        mv_sample_slopes(frame, layer, &point, gradient);
        return;
    }
    mv_point sides[6];
    lane_f levels[6];
    MV_UNROLL
    for (int s = 0; s < 6; s++) {
        sides[s] = point;
        sides[s].at[s / 2] = point.at[s / 2] + (s % 2 ? 1.0f : -1.0f);
    }
    mv_sample(frame, layer, 6, sides, levels);
    if (MV_HAS(layer, MV_GUARDED)) {
        MV_UNROLL
        for (int s = 0; s < 6; s++)
            levels[s] = lane_select(lane_is_nan(levels[s]), level, levels[s]);
    }
    MV_UNROLL
    for (int s = 0; s < 6; s += 2)
        gradient[s / 2] = levels[s + 1] - levels[s];
}

MV_INLINE lane_f mv_dot_lanes(const lane_f a[3], const lane_f b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Lights `matter` as it lies at `t`, where the level is about `level`. */
MV_INLINE void mv_shade(const mv_frame *frame, const mv_layer *layer, const mv_path *path, lane_f t,
                        lane_f level, mv_matter *matter) {
    const float tiny = 1e-30f;
    lane_f gradient[3], normal[3];
    mv_gradient(frame, layer, mv_point_at(path, t), level, gradient);
    lane_f length = lane_sqrt(mv_dot_lanes(gradient, gradient));
    lane_f fade = lane_min(length * layer->gradient_gain, lane_of(1.0f));

    MV_UNROLL
    for (int a = 0; a < 3; a++)
        normal[a] = gradient[0] * layer->gradient_to_world[0][a] +
                    gradient[1] * layer->gradient_to_world[1][a] +
                    gradient[2] * layer->gradient_to_world[2][a];
    /* The normal times the ray's direction in the world is the gradient times it in the box. */
    lane_f along = mv_dot_lanes(gradient, path->direction) * layer->step;
    lane_f squared = along * along / lane_max(mv_dot_lanes(normal, normal), lane_of(tiny));
    squared = lane_clamp(squared, lane_of(tiny), lane_of(1.0f));
    lane_f facing = lane_sqrt(squared);

    lane_f tint = lane_mix(lane_of(1.0f), layer->ambient + layer->diffuse * facing, fade);
    lane_f highlight = layer->specular * mv_exp2(0.5f * layer->shininess * mv_log2(squared));
    highlight = highlight * fade * matter->at[0];
    MV_UNROLL
    for (int c = 1; c < 4; c++)
        matter->at[c] = matter->at[c] * tint + highlight;
}

#endif
