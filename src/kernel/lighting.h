/* Directional lights, their shadows, and ambient occlusion. The fraction of light that reaches a
 * point is looked up in grids that plan/lighting.c has built. */
#ifndef MV_KERNEL_LIGHTING_H
#define MV_KERNEL_LIGHTING_H

#include "kernel/shade.h"

/* Offsets against self-shadowing, in cells of the light grid. A surface looks up its light
 * MV_NORMAL_BIAS in front of itself, and every shadow lookup moves MV_SHADOW_BIAS towards the
 * light. There the cells that the object itself fills no longer darken it. */
#define MV_NORMAL_BIAS 2.25f
#define MV_SHADOW_BIAS 0.5f

MV_INLINE void mv_normalize(lane_f v[3]) {
    lane_f gain = 1.0f / lane_sqrt(lane_max(mv_dot_lanes(v, v), lane_of(1e-36f)));
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        v[a] = v[a] * gain;
}

/* The point at `t` in the light grid, and the ray's direction there per unit of t. */
MV_INLINE mv_point mv_point_in_light_grid(const mv_light_grid_ray *ray, lane_f t,
                                          lane_f direction[3]) {
    mv_point point;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        direction[a] = ray->direction[a];
        point.at[a] = ray->origin[a] + t * direction[a];
    }
    return point;
}

/* The fraction of light that reaches a point, from the auxiliary layer `aux`; or 1 if that is
 * -1. */
MV_INLINE lane_f mv_light_visibility(const mv_kernel_params *params, int aux, mv_point point) {
    lane_f visibility = lane_of(1.0f);
    if (aux >= 0)
        mv_sample(params, &params->pools.aux_layers[aux].sampler, 1, &point, &visibility);
    return visibility;
}

/* The fraction of a light that reaches a point, looked up `bias` cells towards the light. */
MV_INLINE lane_f mv_shadow_visibility(const mv_kernel_params *params, const mv_distant_light *light,
                                      mv_point point, lane_f bias) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = point.at[a] + bias * light->from[a];
    return mv_light_visibility(params, light->shadow, point);
}

/* The factors that lighting puts on the colour of an unshaded medium at `t`. `extinction` is the
 * medium's optical depth per unit of t. */
MV_NOINLINE void mv_light_unshaded(const mv_kernel_params *params, const mv_light_grid_ray *ray,
                                   lane_f t, lane_f extinction, lane_f tint[3]) {
    lane_f direction[3];
    mv_point point = mv_point_in_light_grid(ray, lane_keep(t < MV_T_INFINITY, t), direction);
    /* A dense medium acts as a surface, and needs the normal bias. Its normal is unknown, so it is
     * taken to face the camera. */
    lane_f cells_per_t = lane_sqrt(mv_dot_lanes(direction, direction));
    lane_f bias = MV_NORMAL_BIAS * extinction / (extinction + 0.25f * cells_per_t),
           back = bias / cells_per_t;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = point.at[a] - back * direction[a];
    float gain = params->lighting.unshaded_gain;
    tint[0] = tint[1] = tint[2] = gain * params->lighting.headlight *
                                  mv_light_visibility(params, params->lighting.occlusion, point);
    MV_NO_UNROLL
    for (int i = 0; i < params->lighting.light_count; i++) {
        lane_f fraction = gain * mv_shadow_visibility(params, &params->pools.lights[i], point,
                                                      MV_SHADOW_BIAS + bias);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            tint[c] = tint[c] + fraction * params->pools.lights[i].color[c];
    }
}

/* Lights a run of unshaded media with one lookup, at the mean depth that their visible light comes
 * from. */
MV_NOINLINE void mv_light_run(const mv_kernel_params *params, const mv_light_grid_ray *ray,
                              const mv_run *run, mv_optical sums[MV_RUN]) {
    lane_f transmittance = lane_of(1.0f), total_weight = lane_of(1e-30f), moment = lane_of(0.0f),
           extinction = moment;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f remaining = transmittance / (1.0f + sums[j].depth),
               weight = remaining * sums[j].depth;
        moment = moment + weight * ((float)j + 0.5f);
        extinction = extinction + weight * sums[j].depth;
        total_weight = total_weight + weight;
        transmittance = remaining;
    }
    lane_f t = lane_clamp(run->start + moment / total_weight * run->step, run->from, run->to),
           tint[3];
    mv_light_unshaded(params, ray, t, extinction / (total_weight * run->step), tint);
    MV_UNROLL
    for (int c = 0; c < 3; c++) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            sums[j].color[c] = sums[j].color[c] * tint[c];
    }
}

/* As mv_shade_with_headlight, with the scene's directional lights, shadows and ambient occlusion as
 * well as the headlight. */
MV_NOINLINE void mv_shade_with_lights(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_light_grid_ray *ray, lane_f t,
                                      const lane_f gradient[3], lane_f strength,
                                      mv_optical *optical) {
    const mv_lighting *lighting = &params->lighting;
    lane_f zero = lane_of(0.0f), normal[3], direction[3];
    mv_point point = mv_point_in_light_grid(ray, t, direction);
    mv_normalize(direction);
    mv_gradient_in_world(layer, gradient, normal);
    mv_normalize(normal);
    lane_f along = mv_dot_lanes(normal, direction), facing = lane_abs(along);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        normal[a] = lane_select(along > 0.0f, 0.0f - normal[a], normal[a]);
        point.at[a] = point.at[a] + MV_NORMAL_BIAS * strength * normal[a];
    }

    lane_f unshaded = (1.0f - strength) * lighting->unshaded_gain;
    lane_f ambient_visibility = mv_light_visibility(params, lighting->occlusion, point);
    lane_f headlight =
        lighting->headlight * (unshaded + strength * layer->material.diffuse * facing);
    lane_f base = ambient_visibility * (strength * layer->material.ambient + headlight);
    lane_f specular =
        ambient_visibility * lighting->headlight * mv_highlight(layer, facing * facing);
    specular = specular * strength;
    lane_f tint[3] = {base, base, base}, highlight[3] = {specular, specular, specular};
    MV_NO_UNROLL
    for (int i = 0; i < lighting->light_count; i++) {
        const mv_distant_light *light = &params->pools.lights[i];
        lane_f fraction = mv_shadow_visibility(params, light, point, lane_of(MV_SHADOW_BIAS)),
               halfway[3];
        lane_f incidence = lane_max(mv_dot_with(light->from, normal), zero);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            halfway[a] = light->from[a] - direction[a];
        lane_f halfway_dot_normal = incidence + facing;
        lane_f cos2 = halfway_dot_normal * halfway_dot_normal /
                      lane_max(mv_dot_lanes(halfway, halfway), lane_of(1e-12f));
        /* The highlight fades out at grazing incidence, so that it does not end in a hard edge. */
        specular = fraction * mv_highlight(layer, cos2) * lane_min(8.0f * incidence, lane_of(1.0f));
        fraction = fraction * (unshaded + strength * layer->material.diffuse * incidence);
        MV_UNROLL
        for (int c = 0; c < 3; c++) {
            tint[c] = tint[c] + fraction * light->color[c];
            highlight[c] = highlight[c] + specular * strength * light->color[c];
        }
    }
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical->color[c] = optical->color[c] * tint[c] + highlight[c] * optical->depth;
}

#endif
