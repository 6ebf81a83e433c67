/* Where a ray's samples lie.
 *
 * The boxes of the layers marked MV_CUTS cut a ray into stretches. In each, the samples lie at the
 * multiples of the shortest step among the boxes that hold it, and at its ends. Runs start at
 * multiples of MV_RUN steps. All of that belongs to the ray alone: its neighbours in the packet,
 * the tile's list and the clearances decide only whether sums of exact zeros are worked out or left
 * out. Cuts count as faces of a box. */
#ifndef MV_KERNEL_LATTICE_H
#define MV_KERNEL_LATTICE_H

#include "kernel/clip.h"
#include "kernel/composite.h"
#include "kernel/list.h"

/* Faces within this share of a step are one cut: rounding parts those of boxes that abut, and the
 * sliver between them would cost a whole run. */
#define MV_SLIVER (1.0f / 256)

#define MV_BEAT_LOST (-1.0f)

typedef struct {
    lane_f t; /* all before it is in `light`; MV_NEVER once the ray has ended */
    lane_f step, stretch_end;
    mv_light light;
    mv_beat beat;     /* of the next run, if that ends by... */
    float beat_lasts; /* ...this t */
} mv_progress;

/* Lets one listed box shorten the stretches that start now, and notes when it next matters. */
MV_INLINE void mv_cut_stretch(const mv_frame *frame, const mv_list *list, int entry,
                              const mv_ray *ray, mv_progress *progress) {
    const mv_layer *layer = mv_listed(frame, list, entry);
    if (!MV_HAS(layer, MV_CUTS)) {
        lane_store_one(list->cuts + entry, MV_NEVER);
        return;
    }
    mv_path room, *path = mv_listed_path(list, entry, layer, ray, &room);
    lane_f ahead = progress->t + MV_SLIVER * layer->view.step, never = lane_of(MV_NEVER);
    if (MV_HAS(layer, MV_CLIPPED))
        mv_narrow_to_kept(frame, layer, ahead, path);
    lane_mask remains = ahead < path->leave, holds = remains & (ahead >= path->enter);
    progress->step =
        lane_select(holds, lane_min(progress->step, lane_of(layer->view.step)), progress->step);
    lane_f face = lane_select(holds, path->leave, lane_select(remains, path->enter, never));
    progress->stretch_end = lane_min(progress->stretch_end, face);
    float first = lane_least(lane_select(remains, path->enter, never));
    lane_store_one(list->cuts + entry, first < MV_NEVER ? first - layer->view.step : first);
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

/* The run that each ray is in. Those a whole run ahead sit out, to keep the packet together. */
MV_INLINE mv_run mv_run_from(const mv_frame *frame, const mv_progress *progress) {
    mv_run run;
    run.step = progress->step;
    run.start = mv_run_start(progress->t, run.step);
    run.from = progress->t;
    lane_f never = lane_of(MV_NEVER), end = run.start + run.step * (float)MV_RUN;
    run.to = lane_max(lane_min(end, progress->stretch_end), run.from);
    if (MV_HAS_PASSES)
        run.to = lane_select(run.to <= frame->until, run.to, run.from);
    float first_end = lane_least(lane_select(run.from < run.to, end, never));
    run.beat.step = frame->longest_step;
    if (MV_HAS(frame, MV_CUTS)) {
        run.to = lane_select(run.from < first_end, run.to, run.from);
        if (lane_any(run.step != frame->longest_step))
            run.beat.step = lane_least(lane_select(run.from < run.to, run.step, never));
    }
    run.beat.start = first_end - run.beat.step * (float)MV_RUN;
    if (first_end >= MV_NEVER || lane_any((run.from < run.to) & ((run.start != run.beat.start) |
                                                                 (run.step != run.beat.step))))
        run.beat.start = run.beat.step = 0.0f;
    return run;
}

MV_INLINE float mv_beat_end(mv_beat beat) {
    return beat.start + beat.step * (float)MV_RUN;
}

/* The t up to which later runs keep this one's beat, unless a ray leaps or meets a surface. */
MV_INLINE float mv_beat_lasts(const mv_frame *frame, const mv_progress *progress,
                              const mv_run *run) {
    lane_mask is_alive = progress->t < MV_NEVER;
    if (run->beat.step == 0.0f || lane_any(is_alive & (run->from >= run->to)))
        return MV_BEAT_LOST;
    float end = MV_NEVER;
    if (MV_HAS(frame, MV_CUTS))
        end = lane_least(lane_select(is_alive, progress->stretch_end, lane_of(MV_NEVER))) -
              MV_SLIVER * frame->longest_step;
    return MV_HAS_PASSES && frame->until < end ? frame->until : end;
}

MV_INLINE bool mv_keeps_beat(const mv_progress *progress) {
    return mv_beat_end(progress->beat) <= progress->beat_lasts;
}

MV_INLINE mv_run mv_next_run(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                             mv_progress *progress) {
    mv_run run;
    if (mv_keeps_beat(progress)) { /* the same, without the wait for the lanes to confer */
        run.beat = progress->beat;
        run.start = lane_of(run.beat.start);
        run.step = lane_of(run.beat.step);
        run.from = progress->t;
        run.to = lane_max(lane_of(mv_beat_end(run.beat)), run.from);
    } else {
        /* A sliver early, so that a ray's stretch follows from its t, whichever ray asked. */
        lane_f ahead = progress->t + MV_SLIVER * frame->longest_step;
        if (MV_HAS(frame, MV_CUTS) &&
            lane_any((ahead >= progress->stretch_end) & (progress->t < MV_NEVER)))
            mv_begin_stretch(frame, list, ray, progress);
        run = mv_run_from(frame, progress);
        progress->beat_lasts = mv_beat_lasts(frame, progress, &run);
    }
    progress->beat.start = mv_beat_end(run.beat);
    progress->beat.step = run.beat.step;
    return run;
}

#endif
