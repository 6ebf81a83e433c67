/* The march of a packet of rays through a tile's layers.
 *
 * Surfaces are sought first, and the nearest one ends the run. A ray ends after the segment or the
 * surface that leaves too little light. */
#ifndef MV_KERNEL_MARCH_H
#define MV_KERNEL_MARCH_H

#include "kernel/mix.h"
#include "kernel/notes.h"

/* The nearest surface within the run. */
MV_APART mv_hit mv_nearest_hit(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                               const mv_run *run, float reach) {
    mv_hit hit = {lane_of(MV_NEVER), lane_of(1.0f), mv_transparent()};
    if (MV_HAS(frame, MV_REMEMBERED))
        mv_meet_remembered(frame, list, ray, run, &hit);
    MV_FOR_EACH_AWAKE(entry, list, reach) {
        const mv_layer *layer = mv_listed(frame, list, entry);
        if (MV_HAS(layer, MV_SURFACE))
            lane_store_one(list->wake + entry,
                           lane_least(mv_meet_surface(frame, layer, ray, run, &hit)));
    }
    return hit;
}

/* Takes the rays that have come up to a surface through it. */
MV_INLINE void mv_pass_hit(const mv_frame *frame, const mv_hit *hit, mv_progress *progress) {
    mv_light *light = &progress->light;
    lane_mask is_there = (hit->t < MV_NEVER) & (progress->t < MV_NEVER);
    lane_f stopped = lane_keep(is_there, light->transmittance * (1.0f - hit->through));
    lane_f weight = stopped / lane_max(hit->paint.alpha, lane_of(1e-30f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        light->color[c] = light->color[c] + weight * hit->paint.color[c];
    light->transmittance = light->transmittance - stopped;
    lane_f next = lane_select(light->transmittance < frame->opaque_below, lane_of(MV_NEVER),
                              mv_floats_on(hit->t, 1));
    progress->t = lane_select(is_there, next, progress->t);
    progress->beat_lasts = MV_BEAT_LOST;
}

/* Puts to sleep for good the layers that are not this march's to draw. */
MV_APART void mv_dismiss_others(const mv_frame *frame, const mv_list *list) {
    MV_FOR_EACH_AWAKE(entry, list, MV_NEVER) {
        if (MV_HAS(mv_listed(frame, list, entry), MV_ABSENT | MV_PROJECTED))
            lane_store_one(list->wake + entry, MV_NEVER);
    }
}

MV_INLINE void mv_open_list(const mv_frame *frame, const mv_list *list, const mv_ray *ray) {
    lane_f never = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_mask listed = mv_touch_packet(frame, list, first);
        lane_store(list->wake + first, lane_select(listed, lane_of(0.0f), never));
        lane_store(list->cuts + first, lane_select(listed, lane_of(-1.0f), never));
    }
    if (MV_HAS(frame, MV_PROJECTED) || MV_HAS_PASSES)
        mv_dismiss_others(frame, list);
    if (MV_HAS(frame, MV_REMEMBERED))
        mv_open_notes(frame, list);
    mv_begin_ray(frame, list, ray);
}

/* Moves the rays on to the run in which a layer next wakes. False if none ever does. */
MV_INLINE bool mv_leap(const mv_frame *frame, const mv_list *list, mv_progress *progress) {
    lane_f soonest =
        MV_HAS(frame, MV_REMEMBERED) ? mv_soonest_remembered(list, progress->t) : lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        soonest = lane_min(soonest, lane_load(list->wake + first));
    if (mv_keeps_beat(progress) && lane_any(soonest < mv_beat_end(progress->beat)))
        return true;
    progress->beat_lasts = MV_BEAT_LOST;
    float wake = lane_least(soonest);
    if (wake >= MV_NEVER)
        return false;
    if (MV_HAS_PASSES && wake > frame->until)
        wake = frame->until;
    lane_f resume = lane_min(mv_run_start(lane_of(wake), progress->step), progress->stretch_end);
    progress->t = lane_max(progress->t, resume);
    return true;
}

/* Goes on from `*t` with `*light`, to the rays' end or the pass's. */
MV_INLINE void mv_march(const mv_frame *frame, const mv_list *list, const mv_ray *ray, lane_f *t,
                        mv_light *light) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER);
    mv_open_list(frame, list, ray);
    mv_progress progress = {*t,
                            lane_of(frame->longest_step),
                            MV_HAS(frame, MV_CUTS) ? zero : never,
                            *light,
                            {0.0f, 0.0f},
                            MV_BEAT_LOST};
    do {
        mv_run run = mv_next_run(frame, list, ray, &progress);
        float reach = run.beat.step > 0.0f ? mv_beat_end(run.beat)
                                           : lane_greatest(lane_keep(run.from < run.to, run.to));
        if (MV_HAS_PASSES && reach == 0.0f)
            break;

        mv_hit hit = {never, zero, mv_transparent()};
        if (MV_HAS(frame, MV_SURFACE)) {
            hit = mv_nearest_hit(frame, list, ray, &run, reach);
            run.to = lane_min(run.to, hit.t);
        }
        mv_mixture mix;
        mix.deepest_seen = mv_deepest_seen(frame, progress.light.transmittance);
        mv_mix_media(frame, list, ray, &run, reach, &mix);
        bool found = mix.has_segments || mix.has_lumps;
        progress.t = run.to;
        if (found) {
            mv_composite(frame, &mix, &progress.light);
            progress.t =
                lane_select(progress.light.transmittance < frame->opaque_below, never, run.to);
        }
        if (MV_HAS(frame, MV_SURFACE) && lane_any(hit.t < MV_NEVER))
            mv_pass_hit(frame, &hit, &progress);
        if (!found && !mv_leap(frame, list, &progress))
            break;
    } while (lane_any(progress.t < MV_NEVER));
    *t = progress.t;
    *light = progress.light;
}

#endif
