/* Directional lights, their shadows, and ambient occlusion. What arrives at a point is looked up in
 * grids that plan/lighting.c has built. */
#ifndef MV_KERNEL_LIGHTING_H
#define MV_KERNEL_LIGHTING_H

#include "kernel/shade.h"

/* In cells. A surface looks for its light this far in front of it, and all matter a little towards
 * the lamp, where the cells that it fills itself no longer count. */
#define MV_NORMAL_BIAS 2.25f
#define MV_SHADOW_BIAS 0.5f

MV_INLINE void mv_normalize(lane_f v[3]) {
    lane_f gain = 1.0f / lane_sqrt(lane_max(mv_dot_lanes(v, v), lane_of(1e-36f)));
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        v[a] = v[a] * gain;
}

/* The point at `t` in the grid of light, and the ray's direction there per unit of t. */
MV_INLINE mv_point mv_place_in_light(const mv_light_grid_ray *ray, lane_f t, lane_f direction[3]) {
    mv_point place;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        direction[a] = ray->direction[a];
        place.at[a] = ray->origin[a] + t * direction[a];
    }
    return place;
}

MV_INLINE lane_f mv_light_visibility(const mv_kernel_params *params, int aux, mv_point place) {
    lane_f fraction = lane_of(1.0f);
    if (aux >= 0)
        mv_sample(params, &params->pools.aux_layers[aux].sampler, 1, &place, &fraction);
    return fraction;
}

MV_INLINE lane_f mv_shadow_visibility(const mv_kernel_params *params, const mv_distant_light *light,
                                      mv_point place, lane_f bias) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        place.at[a] = place.at[a] + bias * light->from[a];
    return mv_light_visibility(params, light->shadow, place);
}

/* The factors on the colour of unshaded matter at `t`, whose optical depth per unit of t is
 * `dense`.
 */
MV_NOINLINE void mv_light_unshaded(const mv_kernel_params *params, const mv_light_grid_ray *ray,
                                   lane_f t, lane_f dense, lane_f tint[3]) {
    lane_f direction[3];
    mv_point place = mv_place_in_light(ray, lane_keep(t < MV_NEVER, t), direction);
    /* Where it is dense it is a surface, whose normal is unknown, but which faces the eye. */
    lane_f cells = lane_sqrt(mv_dot_lanes(direction, direction));
    lane_f bias = MV_NORMAL_BIAS * dense / (dense + 0.25f * cells), back = bias / cells;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        place.at[a] = place.at[a] - back * direction[a];
    float gain = params->lighting.unshaded_gain;
    tint[0] = tint[1] = tint[2] = gain * params->lighting.headlight *
                                  mv_light_visibility(params, params->lighting.occlusion, place);
    MV_NO_UNROLL
    for (int i = 0; i < params->lighting.light_count; i++) {
        lane_f fraction = gain * mv_shadow_visibility(params, &params->pools.lights[i], place,
                                                      MV_SHADOW_BIAS + bias);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            tint[c] = tint[c] + fraction * params->pools.lights[i].color[c];
    }
}

/* Lights a run of unshaded matter, all as it is at the mean depth that the eye sees. */
MV_NOINLINE void mv_light_run(const mv_kernel_params *params, const mv_light_grid_ray *ray,
                              const mv_run *run, mv_optical sums[MV_RUN]) {
    lane_f through = lane_of(1.0f), seen = lane_of(1e-30f), moment = lane_of(0.0f), dense = moment;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f left = through / (1.0f + sums[j].depth), weight = left * sums[j].depth;
        moment = moment + weight * ((float)j + 0.5f);
        dense = dense + weight * sums[j].depth;
        seen = seen + weight;
        through = left;
    }
    lane_f t = lane_clamp(run->start + moment / seen * run->step, run->from, run->to), tint[3];
    mv_light_unshaded(params, ray, t, dense / (seen * run->step), tint);
    MV_UNROLL
    for (int c = 0; c < 3; c++) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            sums[j].color[c] = sums[j].color[c] * tint[c];
    }
}

/* As mv_shade_with_headlight, with the frame's lamps beside the headlight. */
MV_NOINLINE void mv_shade_with_lights(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_light_grid_ray *ray, lane_f t,
                                      const lane_f gradient[3], lane_f fade, mv_optical *optical) {
    const mv_lighting *lighting = &params->lighting;
    lane_f zero = lane_of(0.0f), normal[3], direction[3];
    mv_point place = mv_place_in_light(ray, t, direction);
    mv_normalize(direction);
    mv_gradient_in_world(layer, gradient, normal);
    mv_normalize(normal);
    lane_f along = mv_dot_lanes(normal, direction), facing = lane_abs(along);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        normal[a] = lane_select(along > 0.0f, 0.0f - normal[a], normal[a]);
        place.at[a] = place.at[a] + MV_NORMAL_BIAS * fade * normal[a];
    }

    lane_f unshaded = (1.0f - fade) * lighting->unshaded_gain;
    lane_f open = mv_light_visibility(params, lighting->occlusion, place);
    lane_f head = lighting->headlight * (unshaded + fade * layer->material.diffuse * facing);
    lane_f base = open * (fade * layer->material.ambient + head);
    lane_f gloss = open * lighting->headlight * mv_highlight(layer, facing * facing);
    gloss = gloss * fade;
    lane_f tint[3] = {base, base, base}, highlight[3] = {gloss, gloss, gloss};
    MV_NO_UNROLL
    for (int i = 0; i < lighting->light_count; i++) {
        const mv_distant_light *light = &params->pools.lights[i];
        lane_f fraction = mv_shadow_visibility(params, light, place, lane_of(MV_SHADOW_BIAS)),
               between[3];
        lane_f incidence = lane_max(mv_dot_with(light->from, normal), zero);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            between[a] = light->from[a] - direction[a];
        lane_f mirrored = incidence + facing;
        lane_f squared =
            mirrored * mirrored / lane_max(mv_dot_lanes(between, between), lane_of(1e-12f));
        /* A highlight fades out where the lamp sets, rather than ending in an edge. */
        gloss = fraction * mv_highlight(layer, squared) * lane_min(8.0f * incidence, lane_of(1.0f));
        fraction = fraction * (unshaded + fade * layer->material.diffuse * incidence);
        MV_UNROLL
        for (int c = 0; c < 3; c++) {
            tint[c] = tint[c] + fraction * light->color[c];
            highlight[c] = highlight[c] + gloss * fade * light->color[c];
        }
    }
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical->color[c] = optical->color[c] * tint[c] + highlight[c] * optical->depth;
}

#endif
