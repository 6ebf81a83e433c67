/* Where a ray crosses an isosurface.
 *
 * It is sought on the lattice of its own step, whole runs at a time, so each crossing has one t
 * however the march comes to ask for it. */
#ifndef MV_KERNEL_CROSSING_H
#define MV_KERNEL_CROSSING_H

#include "kernel/clip.h"
#include "kernel/skip.h"

enum { MV_REFINEMENTS = 3, MV_HALVINGS_AT_NAN = 10 };

/* A level as one that is positive inside. */
MV_INLINE lane_f mv_inwards(const mv_layer *layer, lane_f level) {
    if (!MV_HAS(layer, MV_GUARDED))
        return layer->sense * level;
    return lane_select(lane_is_nan(level), lane_of(layer->sampler.nan_level), layer->sense * level);
}

MV_INLINE lane_f mv_inwards_at(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                               lane_f t) {
    return mv_inwards(layer, mv_level_at(frame, &layer->sampler, mv_point_at(path, t)));
}

MV_INLINE lane_mask mv_sides_differ(lane_f a, lane_f b) {
    return ((a >= 0.0f) & (b < 0.0f)) | ((a < 0.0f) & (b >= 0.0f));
}

/* Two samples, with such levels. */
typedef struct {
    lane_f t[2], level[2];
} mv_bracket;

MV_INLINE void mv_move_end(mv_bracket *around, int end, lane_mask moves, lane_f t, lane_f level) {
    around->t[end] = lane_select(moves, t, around->t[end]);
    around->level[end] = lane_select(moves, level, around->level[end]);
}

MV_INLINE lane_f mv_zero_share(const mv_bracket *around) {
    return around->level[0] / lane_select(around->level[0] != around->level[1],
                                          around->level[0] - around->level[1], lane_of(1.0f));
}

/* The crossing, strictly between the ends of a bracket of which one is inside. */
MV_INLINE lane_f mv_refine(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                           mv_bracket around) {
    lane_f first = mv_floats_on(around.t[0], 1), last = mv_floats_on(around.t[1], -1);
    /* False position alone would creep up on a bend from one side. */
    const float least = 0.125f;
    int most = MV_HAS(layer, MV_GUARDED) ? MV_HALVINGS_AT_NAN : MV_REFINEMENTS;
    MV_NO_UNROLL
    for (int i = 0; i < most; i++) {
        lane_f share = lane_clamp(mv_zero_share(&around), lane_of(least), lane_of(1.0f - least));
        lane_mask goes_on = first > 0.0f;
        if (MV_HAS(layer, MV_GUARDED)) {
            lane_mask has_nan = lane_abs(around.level[0] - around.level[1]) > 0.5f * MV_NEVER;
            share = lane_select(has_nan, lane_of(0.5f), share);
            goes_on = i < MV_REFINEMENTS ? goes_on : has_nan;
            if (!lane_any(goes_on))
                break;
        }
        lane_f t = lane_mix(around.t[0], around.t[1], share),
               level = mv_inwards_at(frame, layer, path, t);
        lane_mask crossed = mv_sides_differ(around.level[0], level);
        mv_move_end(&around, 0, goes_on & lane_not(crossed), t, level);
        mv_move_end(&around, 1, goes_on & crossed, t, level);
    }
    return lane_clamp(lane_mix(around.t[0], around.t[1], mv_zero_share(&around)), first, last);
}

/* Whether the levels, carried on from `outer` through `inner` for a segment and a half, change
 * sides. */
MV_INLINE lane_mask mv_heads_across(lane_f outer, lane_f inner) {
    return inner * (2.5f * inner - 1.5f * outer) <= 0.0f;
}

/* Bit j is set if segment j may hold a crossing. One with both ends on one side may hold two, as in
 * a thin sheet, if the segments on both sides of it lead that way. */
MV_INLINE lane_i mv_suspect_segments(const mv_run *run, const lane_f *levels) {
    lane_i bits = lane_of_int(0);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f start = run->start + (float)j * run->step;
        lane_mask dips = (start + run->step > run->from) & (start < run->to);
        if (j > 0)
            dips = dips &
                   (mv_heads_across(levels[j - 1], levels[j]) | (start - run->step < run->from));
        if (j < MV_RUN - 1)
            dips = dips & (mv_heads_across(levels[j + 2], levels[j + 1]) |
                           (start + 2.0f * run->step > run->to));
        bits = bits + (lane_count(dips | mv_sides_differ(levels[j], levels[j + 1])) << j);
    }
    return bits;
}

/* Whether a ray, which is across the surface at `t` though at neither end of a bracket, only grazes
 * a thick body there: its levels change far less than they do towards that body. */
MV_INLINE lane_mask mv_only_grazes(const mv_frame *frame, const mv_layer *layer,
                                   const mv_path *path, const mv_bracket *around, lane_f t,
                                   lane_f level) {
    lane_f towards = lane_select(level >= 0.0f, lane_of(1.0f), lane_of(-1.0f)),
           deeper = lane_of(0.0f);
    MV_NO_UNROLL
    for (int side = 0; side < 6; side++) {
        mv_point point = mv_beside(mv_point_at(path, t), side, 1.0f);
        deeper = lane_max(
            deeper,
            towards * (mv_inwards(layer, mv_level_at(frame, &layer->sampler, point)) - level));
    }
    return lane_abs(level - 0.5f * (around->level[0] + around->level[1])) < 0.25f * deeper;
}

/* Of a bracket with both ends on one side, makes one that ends after `after` and has a crossing,
 * and says whether there is such. The levels bend where the ray meets the plane of some voxels'
 * centres, so it looks there. */
MV_APART lane_mask mv_split_at_dip(const mv_frame *frame, const mv_layer *layer,
                                   const mv_path *path, lane_mask dips, lane_f after,
                                   mv_bracket *around) {
    lane_f middle = 0.5f * (around->t[0] + around->t[1]), t = middle, level = around->level[0],
           bends[3];
    mv_point point = mv_point_at(path, middle);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->view.axis[a].size));
        lane_f bend = (lane_floor(held) + 0.5f - path->origin[a]) * path->inverse[a];
        bends[a] = lane_select((bend > around->t[0]) & (bend < around->t[1]), bend, middle);
    }
    MV_NO_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f there = mv_inwards_at(frame, layer, path, bends[0]);
        lane_mask is_across = mv_sides_differ(around->level[0], there);
        t = lane_select(is_across, bends[0], t);
        level = lane_select(is_across, there, level);
        bends[0] = bends[1]; /* shifted through, so that no index varies */
        bends[1] = bends[2];
    }
    dips = dips & mv_sides_differ(around->level[0], level) & (t > mv_floats_on(around->t[0], 1)) &
           (t < mv_floats_on(around->t[1], -1));
    if (lane_any(dips))
        dips = dips & lane_not(mv_only_grazes(frame, layer, path, around, t, level));
    mv_move_end(around, 1, dips & (t > after), t, level);
    mv_move_end(around, 0, dips & (t <= after), t, level);
    return dips;
}

/* The first crossing of a run at or after `from`, or MV_NEVER. */
MV_INLINE lane_f mv_first_crossing(const mv_frame *frame, const mv_layer *layer,
                                   const mv_path *path, const mv_run *run, const lane_f *levels,
                                   lane_f from) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_NEVER), found = never, after = from;
    lane_i suspects = mv_suspect_segments(run, levels);
    /* The segment that holds `from` may have its crossing before it; then the next one counts. */
    while (lane_any((suspects != 0) & (after < run->to))) {
        mv_bracket around = {{zero, zero}, {zero, zero}};
        MV_UNROLL
        for (int j = MV_RUN - 1; j >= 0; j--) {
            lane_mask is_next = ((suspects & (1 << j)) != 0) & (mv_sample_t(run, j + 1) > after);
            MV_UNROLL
            for (int end = 0; end < 2; end++)
                mv_move_end(&around, end, is_next, mv_sample_t(run, j + end), levels[j + end]);
        }
        lane_mask has_one = around.t[1] > 0.0f,
                  crosses = mv_sides_differ(around.level[0], around.level[1]);
        if (lane_any(has_one & lane_not(crosses)))
            crosses = crosses | mv_split_at_dip(frame, layer, path, has_one & lane_not(crosses),
                                                after, &around);
        if (lane_any(crosses)) {
            lane_f t = mv_refine(frame, layer, path, around);
            found = lane_select(crosses & (t >= from), t, found);
        }
        after = lane_select(has_one & (found >= MV_NEVER), around.t[1], never);
    }
    return found;
}

/* The same without interpolation, where crossings lie on the voxels' faces. A run shares its ends'
 * `levels` with its neighbours, so none is lost between them. */
MV_APART lane_f mv_first_stepped_crossing(const mv_frame *frame, const mv_layer *layer,
                                          const mv_path *path, const mv_run *run,
                                          lane_f first_level, lane_f last_level, lane_f from) {
    lane_f found = lane_of(MV_NEVER), level = first_level;
    lane_f first = mv_floats_on(run->from, 1), last = mv_floats_on(run->to, -1);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f start = mv_sample_t(run, j), to = mv_sample_t(run, j + 1), faces[3];
        mv_next_faces(&layer->sampler, path, start, to, faces);
        while (lane_any(start < to)) {
            lane_f end = mv_first_face(faces, start, to), t = lane_max(start, first);
            lane_f next =
                lane_select(end - start > MV_GRAZE * layer->view.step,
                            mv_inwards_at(frame, layer, path, 0.5f * (start + end)), level);
            found =
                lane_select(mv_sides_differ(level, next) & (t >= from), lane_min(found, t), found);
            level = next;
            start = end;
        }
    }
    return lane_select(mv_sides_differ(level, last_level) & (last >= from), lane_min(found, last),
                       found);
}

/* The first crossing or cap of a run at or after `from`. `part` is what the cuts keep of `box`. */
MV_INLINE lane_f mv_first_in_run(const mv_frame *frame, const mv_layer *layer, const mv_path *box,
                                 const mv_path *part, const mv_run *run, lane_f from) {
    mv_point points[MV_RUN + 1];
    lane_f levels[MV_RUN + 1], t;
    if (MV_HAS(layer, MV_NEAREST)) {
        lane_f graze =
            lane_min(lane_of(MV_GRAZE * layer->view.step), 0.5f * (part->leave - part->enter));
        lane_f low = part->enter + graze, high = part->leave - graze;
        levels[0] = mv_inwards_at(frame, layer, part, lane_clamp(run->from, low, high));
        levels[MV_RUN] = mv_inwards_at(frame, layer, part, lane_clamp(run->to, low, high));
        t = mv_first_stepped_crossing(frame, layer, part, run, levels[0], levels[MV_RUN], from);
    } else {
        mv_points_of(part, run, points);
        mv_sample(frame, &layer->sampler, MV_RUN + 1, points, levels);
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            levels[j] = mv_inwards(layer, levels[j]);
        t = mv_first_crossing(frame, layer, part, run, levels, from);
    }
    if (!MV_HAS(layer, MV_CLIPPED))
        return t;
    lane_f last = mv_floats_on(part->leave, -1);
    lane_mask ends_in_cap = (run->to == part->leave) & (part->leave < box->leave) &
                            (levels[MV_RUN] >= 0.0f) & (levels[MV_RUN] < MV_NEVER) & (last >= from);
    lane_mask starts_in_cap = (run->from == part->enter) & (part->enter > box->enter) &
                              (levels[0] >= 0.0f) & (levels[0] < MV_NEVER) & (part->enter >= from);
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

#endif
