/* Isosurfaces and slices: paint at single points of a ray.
 *
 * An isosurface is sought on the lattice of its own step, whole runs at a time, so each crossing
 * has one t however the march comes to ask for it. */
#ifndef MV_KERNEL_SURFACE_H
#define MV_KERNEL_SURFACE_H

#include "kernel/finish.h"

enum { MV_REFINEMENTS = 3, MV_NEAREST_REFINEMENTS = 10 };

/* In steps. A slice comes this much early, to cover a cut face that it lies on. */
#define MV_SLICE_LEAD (1.0f / 64)

/* All the surfaces at one t. Their colours mix by their alphas, in no order. */
typedef struct {
    lane_f t;
    lane_f through;
    mv_matter paint; /* summed */
} mv_hit;

/* Two samples of which one is inside, with levels that are positive there. */
typedef struct {
    lane_f t[2], level[2];
} mv_bracket;

MV_INLINE lane_f mv_zero_share(const mv_bracket *around) {
    return around->level[0] / lane_select(around->level[0] != around->level[1],
                                          around->level[0] - around->level[1], lane_of(1.0f));
}

/* The crossing, strictly between the bracket's ends. */
MV_INLINE lane_f mv_refine(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                           mv_bracket around) {
    lane_f first = mv_floats_on(around.t[0], 1), last = mv_floats_on(around.t[1], -1);
    bool is_nearest = MV_HAS(layer, MV_NEAREST);
    /* False position alone would creep up on a bend from one side. */
    float least = is_nearest ? 0.5f : 0.125f;
    MV_NO_UNROLL
    for (int i = is_nearest ? MV_NEAREST_REFINEMENTS : MV_REFINEMENTS; i > 0; i--) {
        lane_f share = lane_clamp(mv_zero_share(&around), lane_of(least), lane_of(1.0f - least));
        lane_f t = lane_mix(around.t[0], around.t[1], share);
        lane_f level = layer->sense * mv_level_at(frame, layer, mv_point_at(path, t));
        lane_mask was_inside = around.level[0] >= 0.0f;
        lane_mask stays = (was_inside & (level >= 0.0f)) | (lane_not(was_inside) & (level < 0.0f));
        lane_mask crossed = lane_not(stays | lane_is_nan(level));
        around.t[0] = lane_select(stays, t, around.t[0]);
        around.level[0] = lane_select(stays, level, around.level[0]);
        around.t[1] = lane_select(crossed, t, around.t[1]);
        around.level[1] = lane_select(crossed, level, around.level[1]);
    }
    return lane_clamp(lane_mix(around.t[0], around.t[1], mv_zero_share(&around)), first, last);
}

/* The first crossing of a run at or after `from`, or MV_NEVER. */
MV_INLINE lane_f mv_first_crossing(const mv_frame *frame, const mv_layer *layer,
                                   const mv_path *path, const mv_run *run, const lane_f *levels,
                                   lane_f from) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER), found = never, after = from;
    /* The segment that holds `from` may have its crossing before it; then the next one counts. */
    for (;;) {
        mv_bracket around = {{zero, zero}, {zero, zero}};
        MV_UNROLL
        for (int j = MV_RUN - 1; j >= 0; j--) {
            lane_mask crosses = ((levels[j] >= 0.0f) & (levels[j + 1] < 0.0f)) |
                                ((levels[j] < 0.0f) & (levels[j + 1] >= 0.0f));
            crosses = crosses & (mv_sample_t(run, j + 1) > after);
            MV_UNROLL
            for (int end = 0; end < 2; end++) {
                around.t[end] = lane_select(crosses, mv_sample_t(run, j + end), around.t[end]);
                around.level[end] = lane_select(crosses, levels[j + end], around.level[end]);
            }
        }
        lane_mask has_one = around.t[1] > 0.0f;
        if (!lane_any(has_one))
            return found;
        lane_f t = mv_refine(frame, layer, path, around);
        found = lane_select(has_one & (t >= from), t, found);
        after = lane_select(has_one & (t < from), around.t[1], never);
    }
}

/* The first crossing or cap of a run at or after `from`. `part` is what the cuts keep of `box`. */
MV_INLINE lane_f mv_first_in_run(const mv_frame *frame, const mv_layer *layer, const mv_path *box,
                                 const mv_path *part, const mv_run *run, lane_f from) {
    mv_point points[MV_RUN + 1];
    lane_f levels[MV_RUN + 1];
    mv_points_of(part, run, points);
    mv_levels_at(frame, layer, MV_RUN + 1, points, levels);
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++)
        levels[j] = layer->sense * levels[j];
    lane_f t = mv_first_crossing(frame, layer, part, run, levels, from);
    if (!MV_HAS(layer, MV_CLIPPED))
        return t;
    lane_f last = mv_floats_on(part->leave, -1);
    lane_mask ends_in_cap = (run->to == part->leave) & (part->leave < box->leave) &
                            (levels[MV_RUN] >= 0.0f) & (last >= from);
    lane_mask starts_in_cap = (run->from == part->enter) & (part->enter > box->enter) &
                              (levels[0] >= 0.0f) & (part->enter >= from);
    t = lane_select(ends_in_cap, lane_min(t, last), t);
    return lane_select(starts_in_cap, part->enter, t);
}

/* The isosurface's first t at or after `from`. One at or after `to` is only a lower bound. */
MV_INLINE lane_f mv_seek_isosurface(const mv_frame *frame, const mv_layer *layer,
                                    const mv_path *box, lane_f from, lane_f to) {
    lane_f never = lane_of(MV_NEVER), t = from, found = never;
    for (;;) {
        mv_path part = mv_part_after(frame, layer, *box, t);
        t = lane_select(part.leave > 0.0f, lane_max(t, part.enter), never);
        lane_mask seeks = t < to;
        if (!lane_any(seeks))
            return lane_min(found, t);
        mv_run run = mv_own_run(layer, &part, t);
        lane_f cleared = run.from, until = lane_keep(seeks, run.to);
        if (mv_find_matter(frame, layer, &part, &cleared, until, until)) {
            lane_f first =
                mv_first_in_run(frame, layer, box, &part, &run, lane_select(seeks, t, never));
            found = lane_min(found, first);
        }
        lane_f next = lane_max(mv_own_run(layer, &part, cleared).from, run.to);
        next = lane_select(cleared >= part.leave, part.leave, next);
        t = lane_select(found < MV_NEVER, never, lane_select(seeks, next, t));
    }
}

/* Where a ray crosses a slice's plane within what is kept of its box, or MV_NEVER. */
MV_INLINE lane_f mv_cross_slice(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                                const mv_path *box) {
    lane_f t = (0.0f - mv_origin_on(layer->plane, ray)) / mv_direction_on(layer->plane, ray);
    mv_path part = mv_part_after(frame, layer, *box, t);
    return lane_select((t >= part.enter) & (t < part.leave), t, lane_of(MV_NEVER));
}

/* Adds the layer's surface to `hit` where it comes no later, within the run. Returns a t before
 * which it has none, from the run's start on. */
MV_INLINE lane_f mv_meet_surface(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                                 const mv_run *run, mv_hit *hit) {
    mv_path box = mv_path_through(layer, ray);
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER), t = never;
    mv_segment surface = {mv_no_matter(), never, zero};
    if (MV_HAS(layer, MV_SLICE)) {
        surface.t = mv_cross_slice(frame, layer, ray, &box);
        t = mv_floats_on(surface.t - MV_SLICE_LEAD, -layer->rank);
        t = lane_select((surface.t < MV_NEVER) & (t >= run->from), t, never);
    } else if (MV_HAS(layer, MV_ISOSURFACE)) {
        t = surface.t = mv_seek_isosurface(frame, layer, &box, run->from, run->to);
    }
    lane_mask counts = (t < run->to) & (t <= hit->t);
    if (!lane_any(counts))
        return t;

    surface.t = lane_keep(counts, surface.t);
    mv_point point = mv_point_at(&box, surface.t);
    if (MV_HAS(layer, MV_SLICE)) {
        surface.matter = mv_paint_at(frame, layer, point);
    } else if (MV_HAS(layer, MV_ISOSURFACE)) {
        surface.matter.at[0] = lane_keep(counts, lane_of(1.0f));
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            surface.matter.at[c + 1] = lane_of(layer->color[c]);
        mv_finish(frame, layer, true, ray, &box, &surface);
    }
    lane_mask shows =
        MV_HAS(layer, MV_MASKED) ? counts & mv_is_unmasked(frame, layer, point) : counts;
    mv_matter paint = mv_scale_matter(surface.matter, lane_keep(shows, lane_of(layer->opacity)));
    lane_mask stays = lane_not(counts & (t < hit->t));
    hit->through = lane_select(stays, hit->through, lane_of(1.0f)) * (1.0f - paint.at[0]);
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        hit->paint.at[c] = lane_keep(stays, hit->paint.at[c]) + paint.at[c];
    hit->t = lane_select(counts, t, hit->t);
    return t;
}

#endif
