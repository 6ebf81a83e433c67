/* The march of a packet of rays through a tile's layers.
 *
 * The sampling rule. The boxes of the layers marked MV_CUTS cut a ray into stretches. In each, the
 * samples lie at the multiples of the shortest step among the boxes that hold it, and at its ends.
 * Runs start at multiples of MV_RUN steps, and a ray ends only after a run. All of that belongs to
 * the ray alone: its neighbours in the packet, the tile's list and the clearances decide only
 * whether sums of exact zeros are worked out or left out.
 *
 * Cuts count as faces of a box. Surfaces are sought first, and the nearest one ends the run. */
#ifndef MV_KERNEL_MARCH_H
#define MV_KERNEL_MARCH_H

#include "kernel/run.h"
#include "kernel/surface.h"

/* Faces within this share of a step are one cut: rounding parts those of boxes that abut, and the
 * sliver between them would cost a whole run. */
#define MV_SLIVER (1.0f / 256)

/* In place of a t to wake at: the layer's last run ended in matter, so a search would be wasted. */
#define MV_HOT (-1.0f)

/* The layers that a packet may meet. Both arrays are the packet's own scratch memory, with room
 * for `count` rounded up to MV_LANES. */
typedef struct {
    const unsigned *layers;
    int count;
    mv_rect pixels; /* the packet's */
    float *wake;    /* no ray finds anything in the layer before this t; or MV_HOT */
    float *cuts;    /* nor does the layer's box cut one before this */
} mv_list;

typedef struct {
    lane_f color[3]; /* premultiplied */
    lane_f transmittance;
} mv_light;

typedef struct {
    lane_f t; /* all before it is in `light`; MV_NEVER once the ray has ended */
    lane_f step, stretch_end;
    mv_light light;
} mv_progress;

/* A generated kernel may know that its scene has only one. */
#ifndef MV_MOST_LAYERS
#define MV_MOST_LAYERS 0
#endif

MV_INLINE const mv_layer *mv_listed(const mv_frame *frame, const mv_list *list, int entry) {
    return &frame->layers[MV_MOST_LAYERS == 1 ? 0 : list->layers[entry]];
}

/* From the back end: which of the MV_LANES entries from `first` are in the list, and may matter to
 * the packet. */
MV_INLINE lane_mask mv_touch_packet(const mv_frame *frame, const mv_list *list, int first);

MV_INLINE bool mv_entry_touches(const mv_frame *frame, const mv_list *list, int entry) {
    if (entry >= list->count)
        return false;
    mv_rect rect = frame->rects[list->layers[entry]];
    return rect.first[0] < list->pixels.end[0] && rect.end[0] > list->pixels.first[0] &&
           rect.first[1] < list->pixels.end[1] && rect.end[1] > list->pixels.first[1];
}

/* Lets one listed box shorten the stretches that start now, and notes when it next matters. */
MV_INLINE void mv_cut_stretch(const mv_frame *frame, const mv_list *list, int entry,
                              const mv_ray *ray, mv_progress *progress) {
    const mv_layer *layer = mv_listed(frame, list, entry);
    if (!MV_HAS(layer, MV_CUTS)) {
        lane_store_one(list->cuts + entry, MV_NEVER);
        return;
    }
    mv_path path = mv_path_through(layer, ray);
    lane_f ahead = progress->t + MV_SLIVER * layer->step, never = lane_of(MV_NEVER);
    if (MV_HAS(layer, MV_CLIPPED))
        mv_narrow_to_kept(frame, layer, ahead, &path);
    lane_mask remains = ahead < path.leave, holds = remains & (ahead >= path.enter);
    progress->step =
        lane_select(holds, lane_min(progress->step, lane_of(layer->step)), progress->step);
    lane_f face = lane_select(holds, path.leave, lane_select(remains, path.enter, never));
    progress->stretch_end = lane_min(progress->stretch_end, face);
    float first = lane_least(lane_select(remains, path.enter, never));
    lane_store_one(list->cuts + entry, first < MV_NEVER ? first - layer->step : first);
    if (first > list->wake[entry])
        lane_store_one(list->wake + entry, first);
}

/* First come the boxes that may hold a ray; of the others, only those that may come before the ends
 * that these give. */
MV_INLINE void mv_begin_stretch(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                                mv_progress *progress) {
    progress->step = lane_of(frame->longest_step);
    progress->stretch_end = lane_of(MV_NEVER);
    lane_mask is_alive = progress->t < MV_NEVER;
    float done = -MV_NEVER;
    MV_NO_UNROLL
    for (int round = 0; round < 2; round++) {
        float horizon =
            lane_greatest(lane_keep(is_alive, round ? progress->stretch_end : progress->t));
        MV_NO_UNROLL
        for (int first = 0; first < list->count; first += MV_LANES) {
            lane_f cuts = lane_load(list->cuts + first);
            unsigned near = lane_ballot((cuts >= done) & (cuts < horizon));
            for (; near; near &= near - 1)
                mv_cut_stretch(frame, list, first + lane_lowest_bit(near), ray, progress);
        }
        done = horizon;
    }
}

MV_INLINE void mv_add_segments(const mv_matter *sums, int count, bool are_thin, mv_light *light) {
    MV_UNROLL
    for (int j = 0; j < count; j++) {
        lane_f depth = sums[j].at[0];
        lane_f weight =
            light->transmittance * (are_thin ? mv_thin_escape(depth) : mv_escape(depth));
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            light->color[c] = light->color[c] + weight * sums[j].at[c + 1];
        light->transmittance = light->transmittance - weight * depth;
        /* Rounding must not leave less than nothing, or a tail of slow denormal numbers. */
        if (!are_thin)
            light->transmittance = lane_max(light->transmittance, lane_of(1e-20f));
    }
}

MV_INLINE void mv_add_in_order(const mv_matter *sums, int count, mv_light *light) {
    lane_f deepest = sums[0].at[0];
    MV_UNROLL
    for (int j = 1; j < count; j++)
        deepest = lane_max(deepest, sums[j].at[0]);
    if (lane_any(deepest > MV_THIN))
        mv_add_segments(sums, count, false, light);
    else
        mv_add_segments(sums, count, true, light);
}

MV_INLINE void mv_composite(const mv_frame *frame, const mv_mixture *mix, mv_progress *progress) {
    mv_light light = progress->light;
    if (mv_has_segments(mix))
        mv_add_in_order(mix->segments, MV_RUN, &light);
    if (MV_HAS(frame, MV_LUMPED) && mix->has_lumps)
        mv_add_in_order(mix->lumps, 2, &light);
    progress->light = light;
    progress->t =
        lane_select(light.transmittance < frame->opaque_below, lane_of(MV_NEVER), progress->t);
}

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
        mv_find_matter(frame, layer, path, &t, run.to)) {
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
        ahead = ahead + MV_SLIVER * layer->step;
    /* Only a wedge can leave more than one part in a run. */
    for (bool is_first = true;; is_first = false) {
        mv_path path = mv_path_through(layer, ray);
        lane_f box_end = path.leave;
        if (MV_HAS(layer, MV_CLIPPED)) {
            mv_narrow_to_kept(frame, layer, ahead, &path);
        } else if (MV_HAS(layer, MV_CUTS)) {
            path.enter = lane_keep(ahead < box_end, path.enter);
            path.leave = lane_keep(ahead < box_end, path.leave);
        }
        bool is_wedged = MV_HAS(layer, MV_WEDGED);
        if (is_wedged)
            ahead = lane_select((path.leave > 0.0f) & (path.leave < box_end), path.leave, never);
        float slept = list->wake[entry], wake = slept;
        if (!mv_visit_part(frame, layer, ray, &path, whole, &wake, mix) && is_wedged)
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
        if (MV_HAS(frame, MV_LIT) && round == MV_ROUND_SHADED && mv_has_segments(mix))
            mv_light_run(frame, ray, run, mix->segments);
        MV_NO_UNROLL
        for (int first = 0; first < list->count; first += MV_LANES) {
            unsigned awake = lane_ballot(lane_load(list->wake + first) < reach);
            for (; awake; awake &= awake - 1) {
                int entry = first + lane_lowest_bit(awake);
                const mv_layer *layer = mv_listed(frame, list, entry);
                if (!MV_HAS(layer, MV_SURFACE) && mv_round_of(frame, layer) == round)
                    mv_visit(frame, list, entry, ray, run, mix);
            }
        }
    }
}

/* The nearest surface within the run. */
MV_APART mv_hit mv_nearest_hit(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                               const mv_run *run, float reach) {
    mv_hit hit = {lane_of(MV_NEVER), lane_of(1.0f), mv_no_matter()};
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        unsigned awake = lane_ballot(lane_load(list->wake + first) < reach);
        for (; awake; awake &= awake - 1) {
            int entry = first + lane_lowest_bit(awake);
            const mv_layer *layer = mv_listed(frame, list, entry);
            if (MV_HAS(layer, MV_SURFACE))
                lane_store_one(list->wake + entry,
                               lane_least(mv_meet_surface(frame, layer, ray, run, &hit)));
        }
    }
    return hit;
}

/* Takes the rays that have come up to a surface through it. */
MV_INLINE void mv_pass_hit(const mv_frame *frame, const mv_hit *hit, mv_progress *progress) {
    mv_light *light = &progress->light;
    lane_mask is_there = (hit->t < MV_NEVER) & (progress->t < MV_NEVER);
    lane_f stopped = lane_keep(is_there, light->transmittance * (1.0f - hit->through));
    lane_f weight = stopped / lane_max(hit->paint.at[0], lane_of(1e-30f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        light->color[c] = light->color[c] + weight * hit->paint.at[c + 1];
    light->transmittance = light->transmittance - stopped;
    lane_f next = lane_select(light->transmittance < frame->opaque_below, lane_of(MV_NEVER),
                              mv_floats_on(hit->t, 1));
    progress->t = lane_select(is_there, next, progress->t);
}

/* The next run of each ray. Those a whole run ahead sit out, to keep the packet together. */
MV_INLINE mv_run mv_next_run(const mv_frame *frame, const mv_progress *progress) {
    mv_run run;
    run.step = progress->step;
    run.start = mv_run_start(progress->t, run.step);
    run.from = progress->t;
    lane_f end = run.start + run.step * (float)MV_RUN;
    run.to = lane_max(lane_min(end, progress->stretch_end), run.from);
    if (MV_HAS_PASSES)
        run.to = lane_select(run.to <= frame->until, run.to, run.from);
    if (MV_HAS(frame, MV_CUTS)) {
        float first_end = lane_least(lane_select(run.from < run.to, end, lane_of(MV_NEVER)));
        run.to = lane_select(run.from < first_end, run.to, run.from);
    }
    return run;
}

/* Puts to sleep for good the layers that are not this march's to draw. */
MV_APART void mv_dismiss_others(const mv_frame *frame, const mv_list *list) {
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        unsigned awake = lane_ballot(lane_load(list->wake + first) < MV_NEVER);
        for (; awake; awake &= awake - 1) {
            int entry = first + lane_lowest_bit(awake);
            if (MV_HAS(mv_listed(frame, list, entry), MV_ABSENT | MV_PROJECTED))
                lane_store_one(list->wake + entry, MV_NEVER);
        }
    }
}

/* Goes on from `*t` with `*light`, to the rays' end or the pass's. */
MV_INLINE void mv_march(const mv_frame *frame, const mv_list *list, const mv_ray *ray, lane_f *t,
                        mv_light *light) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_mask listed = mv_touch_packet(frame, list, first);
        lane_store(list->wake + first, lane_select(listed, zero, never));
        lane_store(list->cuts + first, lane_select(listed, lane_of(-1.0f), never));
    }
    if (MV_HAS(frame, MV_PROJECTED) || MV_HAS_PASSES)
        mv_dismiss_others(frame, list);
    mv_progress progress = {*t, lane_of(frame->longest_step), MV_HAS(frame, MV_CUTS) ? zero : never,
                            *light};
    do {
        /* A sliver early, so that a ray's stretch follows from its t, whichever ray asked. */
        lane_f ahead = progress.t + MV_SLIVER * frame->longest_step;
        if (MV_HAS(frame, MV_CUTS) &&
            lane_any((ahead >= progress.stretch_end) & (progress.t < MV_NEVER)))
            mv_begin_stretch(frame, list, ray, &progress);
        mv_run run = mv_next_run(frame, &progress);
        float reach = lane_greatest(lane_keep(run.from < run.to, run.to));
        if (MV_HAS_PASSES && reach == 0.0f)
            break;

        mv_hit hit = {never, zero, mv_no_matter()};
        if (MV_HAS(frame, MV_SURFACE)) {
            hit = mv_nearest_hit(frame, list, ray, &run, reach);
            run.to = lane_min(run.to, hit.t);
        }
        mv_mixture mix;
        mv_mix_media(frame, list, ray, &run, reach, &mix);
        bool found = mix.has_segments || mix.has_lumps;
        progress.t = run.to;
        if (found)
            mv_composite(frame, &mix, &progress);
        if (MV_HAS(frame, MV_SURFACE) && lane_any(hit.t < MV_NEVER))
            mv_pass_hit(frame, &hit, &progress);
        if (found)
            continue;

        lane_f soonest = never;
        MV_NO_UNROLL
        for (int first = 0; first < list->count; first += MV_LANES)
            soonest = lane_min(soonest, lane_load(list->wake + first));
        float wake = lane_least(soonest);
        if (wake >= MV_NEVER)
            break;
        if (MV_HAS_PASSES && wake > frame->until)
            wake = frame->until;
        lane_f resume = lane_min(mv_run_start(lane_of(wake), run.step), progress.stretch_end);
        progress.t = lane_max(progress.t, resume);
    } while (lane_any(progress.t < MV_NEVER));
    *t = progress.t;
    *light = progress.light;
}

#endif
