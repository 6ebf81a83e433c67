/* Summing the optical depths and colours of the listed media over one run. */
#ifndef MV_KERNEL_MIX_H
#define MV_KERNEL_MIX_H

#include "kernel/lattice.h"
#include "kernel/medium.h"
#include "kernel/skip.h"

/* Adds the interval of a layer that `box_ray` covers to the mixture if it may show in the run, and
 * returns whether it did. `*next_t` comes in as the list has it. It becomes the t at which the
 * layer may next show, or MV_NO_SKIP, or 0 to try skipping again in the next run. */
MV_INLINE bool mv_add_medium_interval(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_camera_ray *ray, mv_box_ray *box_ray,
                                      const mv_run *whole, float *next_t, mv_mixture *mix) {
    mv_run run = *whole;
    run.from = lane_clamp(whole->from, box_ray->enter, box_ray->leave);
    run.to = lane_clamp(whole->to, box_ray->enter, box_ray->leave);
    lane_f t = lane_max(run.from, lane_of(*next_t));
    if ((*next_t == MV_NO_SKIP && lane_any(t < run.to)) ||
        mv_skip_empty(params, layer, box_ray, 0, &t, run.to, box_ray->leave)) {
        *next_t = mv_add_run(params, layer, ray, box_ray, &run, mix) ? MV_NO_SKIP : 0.0f;
        return true;
    }
    *next_t = lane_reduce_min(lane_select(t < box_ray->leave, t, lane_of(MV_T_INFINITY)));
    return false;
}

/* Adds one listed medium to the mixture if it may show in the run, and updates its `next_t`. */
MV_INLINE void mv_add_listed_medium(const mv_kernel_params *params, const mv_layer_list *list,
                                    int entry, const mv_camera_ray *ray, const mv_run *whole,
                                    mv_mixture *mix) {
    const mv_layer *layer = mv_listed_layer(params, list, entry);
    lane_f never = lane_of(MV_T_INFINITY), ahead = whole->from;
    if (MV_HAS(layer, MV_SPLITS_RAY))
        ahead = ahead + MV_SPLIT_EPSILON * layer->view.step;
    /* Only a wedge of clip planes can leave more than one interval in a run. */
    for (bool is_first = true;; is_first = false) {
        mv_box_ray storage, *box_ray = mv_listed_box_ray(list, entry, layer, ray, &storage);
        lane_f box_end = box_ray->leave;
        if (MV_HAS(layer, MV_CLIPPED)) {
            mv_clip_box_ray(params, layer, ahead, box_ray);
        } else if (MV_HAS(layer, MV_SPLITS_RAY)) {
            box_ray->enter = lane_keep(ahead < box_end, box_ray->enter);
            box_ray->leave = lane_keep(ahead < box_end, box_ray->leave);
        }
        bool is_wedged = MV_HAS(layer, MV_WEDGED);
        if (is_wedged)
            ahead = lane_select((box_ray->leave > 0.0f) & (box_ray->leave < box_end),
                                box_ray->leave, never);
        float old_next_t = list->next_t[entry], next_t = old_next_t;
        if (!mv_add_medium_interval(params, layer, ray, box_ray, whole, &next_t, mix) && is_wedged)
            next_t = lane_reduce_min(lane_min(lane_of(next_t), ahead));
        if (is_first && next_t != old_next_t)
            lane_store_one(list->next_t + entry, next_t);
        if (!is_wedged || !lane_any(ahead < lane_min(whole->to, never)))
            return;
    }
}

/* Media are mixed in these rounds. With MV_LIT, the unshaded media are lit all together before the
 * shaded ones are added. Without it, all unmerged media are in the round MV_MIX_SHADED. */
enum { MV_MIX_UNSHADED, MV_MIX_SHADED, MV_MIX_MERGED };

MV_INLINE int mv_mixing_order_of(const mv_kernel_params *params, const mv_layer *layer) {
    return !MV_HAS(layer, MV_UNMERGED)                           ? MV_MIX_MERGED
           : MV_HAS(params, MV_LIT) && !MV_HAS(layer, MV_SHADED) ? MV_MIX_UNSHADED
                                                                 : MV_MIX_SHADED;
}

/* Fills `mix` with all the media of a run. No ray's run goes beyond t = `run_end`. */
MV_INLINE void mv_mix_media(const mv_kernel_params *params, const mv_layer_list *list,
                            const mv_camera_ray *ray, const mv_run *run, float run_end,
                            mv_mixture *mix) {
    mix->has_segments = mix->has_merged_segments = false;
    int round = !MV_HAS(params, MV_UNMERGED) ? MV_MIX_MERGED
                : MV_HAS(params, MV_LIT)     ? MV_MIX_UNSHADED
                                             : MV_MIX_SHADED;
    int last = MV_HAS(params, MV_MERGED) ? MV_MIX_MERGED : MV_MIX_SHADED;
    MV_NO_UNROLL
    for (; round <= last; round++) {
        if (MV_HAS(params, MV_LIT) && round == MV_MIX_SHADED && mv_has_segments(mix)) {
            mv_light_grid_ray light_ray = mv_light_grid_ray_of(params, ray);
            mv_light_run(params, &light_ray, run, mix->segments);
        }
        MV_FOR_EACH_DUE(entry, list, run_end) {
            const mv_layer *layer = mv_listed_layer(params, list, entry);
            if (!MV_HAS(layer, MV_SURFACE) && mv_mixing_order_of(params, layer) == round)
                mv_add_listed_medium(params, list, entry, ray, run, mix);
        }
    }
}

#endif
