/* What rays remember of their next crossings, where there are many see-through isosurfaces.
 *
 * A ray through n surfaces stops n times, so it must not seek them all, or even look at them all,
 * each time. It has a note for each entry of the list, and one for each group of MV_LANES entries.
 * A note is the t of the next crossing, or the negative of a t before which there is none. */
#ifndef MV_KERNEL_NOTES_H
#define MV_KERNEL_NOTES_H

#include "kernel/list.h"
#include "kernel/surface.h"

/* Takes the remembered layers that are awake out of the list's own care. */
MV_APART void mv_open_notes(const mv_frame *frame, const mv_list *list) {
    const float unknown = -1e-30f;
    int room = (list->count + MV_LANES - 1) / MV_LANES * MV_LANES;
    MV_NO_UNROLL
    for (int entry = 0; entry < room; entry++) {
        bool is_noted = entry < list->count &&
                        MV_HAS(mv_listed(frame, list, entry), MV_REMEMBERED) &&
                        list->wake[entry] < MV_NEVER;
        lane_store(list->notes + entry * MV_LANES, lane_of(is_noted ? unknown : -MV_NEVER));
        if (is_noted)
            lane_store_one(list->wake + entry, MV_NEVER);
        if (entry % MV_LANES == 0)
            lane_store(list->group_notes + entry, lane_of(unknown));
    }
}

/* A t, from the run's start on, before which there is no crossing. */
MV_INLINE lane_f mv_noted_t(lane_f note, const mv_run *run) {
    return lane_max(lane_abs(note), run->from);
}

/* Whether the note leaves open what is in the run. */
MV_INLINE lane_mask mv_is_stale(lane_f note, const mv_run *run) {
    return (note < run->from) & (mv_noted_t(note, run) < run->to);
}

MV_INLINE lane_f mv_note_of(lane_f t, const mv_run *run) {
    return lane_select(t < run->to, t, 0.0f - t);
}

/* Seeks again where the notes of a group are stale, and returns their least t. All notes are read
 * before the first is acted on, so that their loads overlap. */
MV_INLINE lane_f mv_renew_group(const mv_frame *frame, const mv_list *list, int first,
                                const mv_ray *ray, const mv_run *run) {
    lane_f never = lane_of(MV_NEVER), soonest = never;
    lane_i stale = lane_of_int(0);
    float *notes = list->notes + first * MV_LANES;
    MV_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_f note = lane_load(notes + k * MV_LANES);
        stale = stale | lane_count(mv_is_stale(note, run)) << k;
        soonest =
            lane_min(soonest, lane_select(mv_is_stale(note, run), never, mv_noted_t(note, run)));
    }
    MV_NO_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_mask is_stale = (stale >> k & 1) != 0;
        if (!lane_any(is_stale))
            continue;
        const mv_layer *layer = mv_listed(frame, list, first + k);
        mv_path box = mv_path_through(layer, ray);
        lane_f note = lane_load(notes + k * MV_LANES);
        lane_f from = lane_select(is_stale, mv_noted_t(note, run), never);
        note = lane_select(
            is_stale, mv_note_of(mv_seek_isosurface(frame, layer, &box, from, run->to), run), note);
        lane_store(notes + k * MV_LANES, note);
        soonest = lane_min(soonest, mv_noted_t(note, run));
    }
    lane_store(list->group_notes + first, mv_note_of(soonest, run));
    return soonest;
}

/* Adds to `hit` the surfaces of a group that lie at its t. */
MV_INLINE void mv_meet_group(const mv_frame *frame, const mv_list *list, int first,
                             const mv_ray *ray, mv_hit *hit) {
    lane_i there = lane_of_int(0);
    MV_UNROLL
    for (int k = 0; k < MV_LANES; k++)
        there = there | lane_count(lane_load(list->notes + (first + k) * MV_LANES) == hit->t) << k;
    MV_NO_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_mask is_there = (there >> k & 1) != 0;
        if (!lane_any(is_there))
            continue;
        const mv_layer *layer = mv_listed(frame, list, first + k);
        mv_path box = mv_path_through(layer, ray);
        mv_add_surface(frame, layer, ray, &box, is_there, hit->t, hit->t, hit);
    }
}

/* Starts `hit` with the nearest of them within the run. */
MV_APART void mv_meet_remembered(const mv_frame *frame, const mv_list *list, const mv_ray *ray,
                                 const mv_run *run, mv_hit *hit) {
    lane_f nearest = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_f note = lane_load(list->group_notes + first);
        nearest = lane_min(nearest, lane_any(mv_is_stale(note, run))
                                        ? mv_renew_group(frame, list, first, ray, run)
                                        : mv_noted_t(note, run));
    }
    hit->t = lane_select(nearest < run->to, nearest, lane_of(MV_NEVER));
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        if (lane_any(lane_load(list->group_notes + first) == hit->t))
            mv_meet_group(frame, list, first, ray, hit);
}

/* For each ray, a t from `t` on before which it crosses none of them. */
MV_INLINE lane_f mv_soonest_remembered(const mv_list *list, lane_f t) {
    lane_f soonest = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        soonest = lane_min(soonest, lane_abs(lane_load(list->group_notes + first)));
    return lane_max(soonest, t);
}

#endif
