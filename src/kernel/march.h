/* The march of a packet of rays through a tile's layers.
 *
 * The sampling rule. The boxes of the layers marked MV_CUTS cut a ray into stretches. In each, the
 * samples lie at the multiples of the shortest step among the boxes that hold it, and at its ends.
 * Runs start at multiples of MV_RUN steps, and a ray ends only after a run. All of that belongs to
 * the ray alone: its neighbours in the packet, the tile's list and the clearances decide only
 * whether sums of exact zeros are worked out or left out. */
#ifndef MV_KERNEL_MARCH_H
#define MV_KERNEL_MARCH_H

#include "kernel/run.h"

/* Faces within this share of a step are one cut: rounding parts those of boxes that abut, and the
 * sliver between them would cost a whole run. */
#define MV_SLIVER (1.0f / 256)

/* The layers that a packet may meet. Both arrays are the packet's own scratch memory, with room
 * for `count` rounded up to MV_LANES. */
typedef struct {
    const unsigned *layers;
    int count;
    mv_rect pixels; /* the packet's */
    float *wake;    /* no ray finds anything in the layer before this t */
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
    const mv_layer *layer = &frame->layers[list->layers[entry]];
    if (!MV_HAS(layer, MV_CUTS)) {
        lane_store_one(list->cuts + entry, MV_NEVER);
        return;
    }
    mv_path path = mv_path_through(layer, ray);
    lane_f ahead = progress->t + MV_SLIVER * layer->step, never = lane_of(MV_NEVER);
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
        for (int first = 0; first < list->count; first += MV_LANES) {
            lane_f cuts = lane_load(list->cuts + first);
            unsigned near = lane_ballot((cuts >= done) & (cuts < horizon));
            for (; near; near &= near - 1)
                mv_cut_stretch(frame, list, first + lane_lowest_bit(near), ray, progress);
        }
        done = horizon;
    }
}

/* Where the run that holds `t` starts. */
MV_INLINE lane_f mv_run_start(lane_f t, lane_f step) {
    return mv_round_down(t, step * (float)MV_RUN);
}

MV_INLINE void mv_add_segments(const mv_matter sums[MV_RUN], bool are_thin, mv_light *light) {
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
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

MV_INLINE void mv_composite(const mv_frame *frame, const mv_matter sums[MV_RUN],
                            mv_progress *progress) {
    mv_light light = progress->light;
    lane_f deepest = sums[0].at[0];
    MV_UNROLL
    for (int j = 1; j < MV_RUN; j++)
        deepest = lane_max(deepest, sums[j].at[0]);
    if (lane_any(deepest > MV_THIN))
        mv_add_segments(sums, false, &light);
    else
        mv_add_segments(sums, true, &light);
    progress->light = light;
    progress->t =
        lane_select(light.transmittance < frame->opaque_below, lane_of(MV_NEVER), progress->t);
}

/* Adds one listed layer to `sums` if it shows in the run, and says whether it did. If not, it
 * notes when to look again. */
MV_INLINE bool mv_visit(const mv_frame *frame, const mv_list *list, int entry, const mv_ray *ray,
                        const mv_run *whole, mv_matter sums[MV_RUN]) {
    const mv_layer *layer = &frame->layers[list->layers[entry]];
    if (MV_HAS(layer, MV_ABSENT)) {
        lane_store_one(list->wake + entry, MV_NEVER);
        return false;
    }
    mv_path path = mv_path_through(layer, ray);
    if (MV_HAS(layer, MV_CUTS)) {
        lane_mask remains = whole->from + MV_SLIVER * layer->step < path.leave;
        path.enter = lane_keep(remains, path.enter);
        path.leave = lane_keep(remains, path.leave);
    }
    if (MV_HAS(layer, MV_BRICK))
        mv_narrow_to_brick(layer, &path);
    mv_run run = *whole;
    run.from = lane_clamp(whole->from, path.enter, path.leave);
    run.to = lane_clamp(whole->to, path.enter, path.leave);
    lane_f t = lane_max(run.from, lane_of(list->wake[entry]));
    if (mv_find_matter(frame, layer, &path, &t, run.to)) {
        mv_add_run(frame, layer, &path, &run, sums);
        return true;
    }
    lane_store_one(list->wake + entry,
                   lane_least(lane_select(t < path.leave, t, lane_of(MV_NEVER))));
    return false;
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
    if (frame->has_cuts) {
        float first_end = lane_least(lane_select(run.from < run.to, end, lane_of(MV_NEVER)));
        run.to = lane_select(run.from < first_end, run.to, run.from);
    }
    return run;
}

/* Goes on from `*t` with `*light`, to the rays' end or the pass's. */
MV_INLINE void mv_march(const mv_frame *frame, const mv_list *list, const mv_ray *ray, lane_f *t,
                        mv_light *light) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER);
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_mask listed = mv_touch_packet(frame, list, first);
        lane_store(list->wake + first, lane_select(listed, zero, never));
        lane_store(list->cuts + first, lane_select(listed, lane_of(-1.0f), never));
    }
    mv_progress progress = {*t, lane_of(frame->longest_step), frame->has_cuts ? zero : never,
                            *light};
    do {
        /* A sliver early, so that a ray's stretch follows from its t, whichever ray asked. */
        lane_f ahead = progress.t + MV_SLIVER * frame->longest_step;
        if (frame->has_cuts && lane_any((ahead >= progress.stretch_end) & (progress.t < MV_NEVER)))
            mv_begin_stretch(frame, list, ray, &progress);
        mv_run run = mv_next_run(frame, &progress);
        float reach = lane_greatest(lane_keep(run.from < run.to, run.to));
        if (MV_HAS_PASSES && reach == 0.0f)
            break;

        mv_matter sums[MV_RUN];
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            sums[j].at[0] = sums[j].at[1] = sums[j].at[2] = sums[j].at[3] = zero;
        bool found = false;
        lane_f soonest = never;
        for (int first = 0; first < list->count; first += MV_LANES) {
            unsigned awake = lane_ballot(lane_load(list->wake + first) < reach);
            for (; awake; awake &= awake - 1)
                found |= mv_visit(frame, list, first + lane_lowest_bit(awake), ray, &run, sums);
            soonest = lane_min(soonest, lane_load(list->wake + first));
        }
        progress.t = run.to;
        if (found) {
            mv_composite(frame, sums, &progress);
            continue;
        }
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
