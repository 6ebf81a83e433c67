/* Mixing the listed media over one run. */
#ifndef MV_KERNEL_MIX_H
#define MV_KERNEL_MIX_H

#include "kernel/lattice.h"
#include "kernel/run.h"
#include "kernel/skip.h"

/* Adds the part of a layer along `path` to the mixture if it shows in the run, and says whether it
 * did. *wake is the list's, and becomes where the layer next may show, or MV_HOT, or 0. */
MV_INLINE bool mv_visit_part(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                             mv_path *path, const mv_run *whole, float *wake, mv_mixture *mix) {
    if (MV_HAS(layer, MV_BRICK))
        mv_narrow_to_brick(layer, path);
    mv_run run = *whole;
    run.from = lane_clamp(whole->from, path->enter, path->leave);
    run.to = lane_clamp(whole->to, path->enter, path->leave);
    lane_f t = lane_max(run.from, lane_of(*wake));
    if ((*wake == MV_HOT && lane_any(t < run.to)) ||
        mv_find_matter(frame, layer, path, &t, run.to, path->leave)) {
        *wake = mv_add_run(frame, layer, ray, path, &run, mix) ? MV_HOT : 0.0f;
        return true;
    }
    *wake = lane_least(lane_select(t < path->leave, t, lane_of(MV_NEVER)));
    return false;
}

/* Adds one listed medium to the mixture if it shows in the run, and notes when to look again. */
MV_INLINE void mv_visit(const mv_frame *frame, const mv_list *list, int entry, const mv_ray *ray,
                        const mv_run *whole, mv_mixture *mix) {
    const mv_layer *layer = mv_listed(frame, list, entry);
    lane_f never = lane_of(MV_NEVER), ahead = whole->from;
    if (MV_HAS(layer, MV_CUTS))
        ahead = ahead + MV_SLIVER * layer->view.step;
    /* Only a wedge can leave more than one part in a run. */
    for (bool is_first = true;; is_first = false) {
        mv_path room, *path = mv_listed_path(list, entry, layer, ray, &room);
        lane_f box_end = path->leave;
        if (MV_HAS(layer, MV_CLIPPED)) {
            mv_narrow_to_kept(frame, layer, ahead, path);
        } else if (MV_HAS(layer, MV_CUTS)) {
            path->enter = lane_keep(ahead < box_end, path->enter);
            path->leave = lane_keep(ahead < box_end, path->leave);
        }
        bool is_wedged = MV_HAS(layer, MV_WEDGED);
        if (is_wedged)
            ahead = lane_select((path->leave > 0.0f) & (path->leave < box_end), path->leave, never);
        float slept = list->wake[entry], wake = slept;
        if (!mv_visit_part(frame, layer, ray, path, whole, &wake, mix) && is_wedged)
            wake = lane_least(lane_min(lane_of(wake), ahead));
        if (is_first && wake != slept)
            lane_store_one(list->wake + entry, wake);
        if (!is_wedged || !lane_any(ahead < lane_min(whole->to, never)))
            return;
    }
}

/* Media are mixed in rounds. With lamps, the unshaded ones are lit all together before the shaded
 * ones come. */
enum { MV_ROUND_UNSHADED, MV_ROUND_SHADED, MV_ROUND_LUMPED };

MV_INLINE int mv_round_of(const mv_frame *frame, const mv_layer *layer) {
    return !MV_HAS(layer, MV_THICK)                             ? MV_ROUND_LUMPED
           : MV_HAS(frame, MV_LIT) && !MV_HAS(layer, MV_SHADED) ? MV_ROUND_UNSHADED
                                                                : MV_ROUND_SHADED;
}

MV_INLINE void mv_mix_media(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                            const mv_run *run, float reach, mv_mixture *mix) {
    mix->has_segments = mix->has_lumps = false;
    int round = !MV_HAS(frame, MV_THICK) ? MV_ROUND_LUMPED
                : MV_HAS(frame, MV_LIT)  ? MV_ROUND_UNSHADED
                                         : MV_ROUND_SHADED;
    int last = MV_HAS(frame, MV_LUMPED) ? MV_ROUND_LUMPED : MV_ROUND_SHADED;
    MV_NO_UNROLL
    for (; round <= last; round++) {
        if (MV_HAS(frame, MV_LIT) && round == MV_ROUND_SHADED && mv_has_segments(mix)) {
            mv_light_ray in_light = mv_light_ray_of(frame, ray);
            mv_light_run(frame, &in_light, run, mix->segments);
        }
        MV_FOR_EACH_AWAKE(entry, list, reach) {
            const mv_layer *layer = mv_listed(frame, list, entry);
            if (!MV_HAS(layer, MV_SURFACE) && mv_round_of(frame, layer) == round)
                mv_visit(frame, list, entry, ray, run, mix);
        }
    }
}

#endif
