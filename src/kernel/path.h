/* A ray's path through one layer's box, and the search along it for what may show. The back end
 * supplies mv_fetch_clearance. */
#ifndef MV_KERNEL_PATH_H
#define MV_KERNEL_PATH_H

#include "kernel/interpolate.h"

typedef struct {
    lane_f x, y;           /* in pixels, rightwards and down from the picture's centre */
    lane_f inverse_length; /* normalises the ray's direction */
} mv_ray;

typedef struct {
    lane_f origin[3], direction[3], inverse[3]; /* in box coordinates, per unit of t */
    lane_f enter, leave;                        /* both 0 for a miss */
    struct mv_beam *beam;                       /* a back end's notes on it, if any */
} mv_path;

MV_INLINE lane_f mv_fetch_clearance(const unsigned char *clearances, lane_i cell);

MV_INLINE mv_ray mv_ray_at(const mv_frame *frame, lane_f x, lane_f y) {
    lane_f across = x * frame->spread, down = y * frame->spread;
    mv_ray ray = {x, y, 1.0f / lane_sqrt(1.0f + (across * across + down * down))};
    return ray;
}

MV_INLINE lane_f mv_origin_on(mv_layer_axis axis, const mv_ray *ray) {
    return axis.origin + ray->x * axis.origin_x + ray->y * axis.origin_y;
}

/* A rate per unit of t that can be divided by. */
MV_INLINE lane_f mv_slope(lane_f rate) {
    const float least = 1e-20f;
    return lane_select(lane_abs(rate) < least, lane_of(least), rate);
}

MV_INLINE lane_f mv_direction_on(mv_layer_axis axis, const mv_ray *ray) {
    lane_f direction = axis.direction + ray->x * axis.direction_x + ray->y * axis.direction_y;
    return mv_slope(direction * ray->inverse_length);
}

MV_INLINE mv_path mv_path_through(const mv_layer *layer, const mv_ray *ray) {
    mv_path path;
    lane_f enter = lane_of(0.0f), leave = lane_of(MV_NEVER);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        mv_layer_axis axis = layer->axis[a];
        lane_f origin = mv_origin_on(axis, ray), direction = mv_direction_on(axis, ray);
        lane_f inverse = 1.0f / direction;
        lane_f at_low = (0.0f - origin) * inverse, at_high = (axis.size - origin) * inverse;
        enter = lane_max(enter, lane_min(at_low, at_high));
        leave = lane_min(leave, lane_max(at_low, at_high));
        path.origin[a] = origin;
        path.direction[a] = direction;
        path.inverse[a] = inverse;
    }
    lane_mask hits = enter < leave;
    path.enter = lane_keep(hits, enter);
    path.leave = lane_keep(hits, leave);
    path.beam = 0;
    return path;
}

/* Narrows a path to the segments that a brick draws. Neighbouring bricks work out the same t for
 * the face between them, and round it to the same half run, so each segment is in exactly one. */
MV_INLINE void mv_narrow_to_brick(const mv_layer *layer, mv_path *path) {
    lane_f enter = lane_of(0.0f), leave = lane_of(MV_NEVER);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f at_low = (layer->own_low[a] - path->origin[a]) * path->inverse[a];
        lane_f at_high = (layer->own_high[a] - path->origin[a]) * path->inverse[a];
        enter = lane_max(enter, lane_min(at_low, at_high));
        leave = lane_min(leave, lane_max(at_low, at_high));
    }
    lane_f unit = lane_of(layer->step * (float)MV_HALF_RUN), beyond = path->leave + unit;
    enter = mv_round_down(lane_min(enter, beyond), unit);
    leave = mv_round_down(lane_clamp(leave, lane_of(0.0f), beyond), unit);
    enter = lane_max(enter, path->enter);
    leave = lane_min(leave, path->leave);
    path->enter = lane_keep(enter < leave, enter);
    path->leave = lane_keep(enter < leave, leave);
}

MV_INLINE mv_point mv_point_at(const mv_path *path, lane_f t) {
    mv_point point;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = path->origin[a] + t * path->direction[a];
    return point;
}

/* Where the run that holds `t` starts. */
MV_INLINE lane_f mv_run_start(lane_f t, lane_f step) {
    return mv_round_down(t, step * (float)MV_RUN);
}

/* The start and the step of a run, where all the rays that take it agree. Else the step is 0. */
typedef struct {
    float start, step;
} mv_beat;

/* MV_RUN segments of a ray's lattice, cut to a part of it. */
typedef struct {
    lane_f start, step; /* sample j is at start + j * step... */
    lane_f from, to;    /* ...or the nearer of these; a lane that sits out has from == to */
    mv_beat beat;
} mv_run;

MV_INLINE lane_f mv_sample_t(const mv_run *run, int j) {
    return lane_clamp(run->start + (float)j * run->step, run->from, run->to);
}

MV_INLINE void mv_points_of(const mv_path *path, const mv_run *run, mv_point points[MV_RUN + 1]) {
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++)
        points[j] = mv_point_at(path, mv_sample_t(run, j));
}

/* Whether each ray has the whole of the run or none of it. */
MV_INLINE bool mv_is_even(const mv_run *run) {
    lane_f end = run->start + run->step * (float)MV_RUN;
    return !lane_any((run->from < run->to) & ((run->from != run->start) | (run->to != end)));
}

/* A back end's short cut, which may decline: the levels at t = start + (phase + j) * step. */
MV_INLINE bool mv_sample_in_beat(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                                 mv_beat beat, float phase, int count, lane_f *levels);

/* The run at the layer's own step that holds `t`, within a path. */
MV_INLINE mv_run mv_own_run(const mv_layer *layer, const mv_path *path, lane_f t) {
    mv_run run;
    run.step = lane_of(layer->step);
    run.start = mv_run_start(lane_clamp(t, path->enter, path->leave), run.step);
    run.from = lane_max(run.start, path->enter);
    run.to = lane_min(run.start + run.step * (float)MV_RUN, path->leave);
    run.beat.start = run.beat.step = 0.0f;
    return run;
}

/* The point so far to one of six sides: down and up x, then y, then z. */
MV_INLINE mv_point mv_beside(mv_point point, int side, float distance) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = point.at[a] + (a != side / 2 ? 0.0f : side % 2 ? distance : -distance);
    return point;
}

/* In steps. A ray that is in a voxel for less than this may owe that to rounding, as at a cut that
 * lies on the voxel's face. */
#define MV_GRAZE (1.0f / 512)

/* Where a path next meets a voxel's face along each axis, held between t = `from` and `to`. */
MV_INLINE void mv_next_faces(const mv_layer *layer, const mv_path *path, lane_f from, lane_f to,
                             lane_f faces[3]) {
    mv_point point = mv_point_at(path, from);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->axis[a].size));
        lane_mask rises = (path->inverse[a] > 0.0f) & (point.at[a] > -1.0f / 64);
        lane_f face = lane_floor(held) + lane_keep(rises, lane_of(1.0f));
        faces[a] = lane_clamp((face - path->origin[a]) * path->inverse[a], from, to);
    }
}

/* The first of them after `from`, or else `to`. */
MV_INLINE lane_f mv_first_face(const lane_f faces[3], lane_f from, lane_f to) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        to = lane_select(faces[a] > from, lane_min(to, faces[a]), to);
    return to;
}

MV_INLINE lane_f mv_clearance_at(const mv_frame *frame, const mv_layer *layer, mv_point point,
                                 lane_i cell[3]) {
    lane_i index = lane_of_int(0);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->axis[a].size - 1));
        cell[a] = lane_truncate(held * layer->inverse_cell_size);
        index = index + cell[a] * layer->axis[a].cell_stride;
    }
    return mv_fetch_clearance(frame->pools.clearances + layer->first_cell, index);
}

/* Moves *t on through empty cells. True as soon as one lane stands, before its `until`, in a cell
 * that may show; false once every lane has been cleared up to there. While no lane has met such a
 * cell, it goes on to `horizon`.
 *
 * A cell's emptiness holds for half a voxel around it. Leaps use half of that margin to be sure
 * of leaving the cell, and the rest absorbs rounding. */
MV_INLINE bool mv_find_matter(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                              lane_f *t, lane_f until, lane_f horizon) {
    if (!MV_HAS(layer, MV_SKIPS))
        return lane_any(*t < until);
    do {
        lane_i cell[3];
        lane_f clearance = mv_clearance_at(frame, layer, mv_point_at(path, *t), cell);
        lane_mask is_empty = clearance > 0.0f;
        if (lane_any(lane_not(is_empty) & (*t < horizon))) {
            if (lane_any(lane_not(is_empty) & (*t < until)))
                return true;
            horizon = until;
        }

        lane_f radius = (clearance - 0.5f) * layer->cell_size + 0.25f, exit = lane_of(MV_NEVER);
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f centre = (lane_to_float(cell[a]) + 0.5f) * layer->cell_size;
            lane_f face = centre + lane_select(path->inverse[a] > 0.0f, radius, 0.0f - radius);
            exit = lane_min(exit, (face - path->origin[a]) * path->inverse[a]);
        }
        *t = lane_select(is_empty, lane_max(exit, *t), *t);
    } while (lane_any(*t < horizon));
    return false;
}

#endif
