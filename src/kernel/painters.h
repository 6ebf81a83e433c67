/* One volume's colours on another.
 *
 * The edge of a label or a mask lies half way between a voxel inside and one outside, and so would
 * a painter's value there. So near that edge, only the voxels inside count. */
#ifndef MV_KERNEL_PAINTERS_H
#define MV_KERNEL_PAINTERS_H

#include "kernel/paint.h"

/* The eight voxels around a point, of the layer or of its mask, in that one's box. */
typedef struct {
    lane_f weight[3];
    lane_i inside;       /* a bit for each */
    lane_f places[3][2]; /* along each axis, where to read for the lower and for the higher ones */
} mv_voxels_around;

MV_INLINE bool mv_paints_in_mask(const mv_layer *layer) {
    return layer->paints_in == MV_PAINT_IN_MASK && MV_HAS(layer, MV_MASKED);
}

/* The place for one of them, in the layer's box, and its weight. */
MV_INLINE mv_point mv_place_of(const mv_frame *frame, const mv_layer *layer,
                               const mv_voxels_around *around, int corner, lane_f *weight) {
    mv_point place;
    *weight = lane_of(1.0f);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        place.at[a] = corner >> a & 1 ? around->places[a][1] : around->places[a][0];
        *weight = *weight * (corner >> a & 1 ? around->weight[a] : 1.0f - around->weight[a]);
    }
    return mv_paints_in_mask(layer) ? mv_map(frame->pools.aides[layer->masks.first].back, place)
                                    : place;
}

/* A bit for each of the voxels around a point that is inside. */
MV_INLINE lane_i mv_inside_bits(const mv_frame *frame, const mv_layer *layer, lane_f label,
                                mv_point point, const mv_voxels_around *around) {
    lane_i bits = lane_of_int(0);
    lane_f levels[8], weight[3];
    if (mv_paints_in_mask(layer)) {
        MV_NO_UNROLL
        for (int corner = 0; corner < 8; corner++) {
            mv_point centre = mv_place_of(frame, layer, around, corner, weight);
            bits = bits + (lane_count(mv_is_unmasked(frame, layer, centre)) << corner);
        }
        return bits;
    }
    bool is_label = layer->paints_in == MV_PAINT_IN_LABEL;
    if (is_label)
        mv_indices_around(frame, &layer->sampler, point, levels, weight);
    else
        mv_fetch_around(frame, &layer->sampler, point, levels, weight);
    float sense = layer->paints_in == MV_PAINT_IN_LOW ? -1.0f : 1.0f;
    MV_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_mask is_inside =
            is_label ? levels[corner] == label : sense * (levels[corner] - layer->divide) > 0.0f;
        bits = bits + (lane_count(is_inside) << corner);
    }
    return bits;
}

/* Their places are their centres, except along an axis that the edge does not cross. There the
 * point keeps its own, so a painter with finer voxels keeps its detail. */
MV_INLINE mv_voxels_around mv_find_voxels_around(const mv_frame *frame, const mv_layer *layer,
                                                 lane_f label, mv_point point) {
    const mv_sampler *grid = &layer->sampler;
    if (mv_paints_in_mask(layer)) {
        point = mv_point_in(&frame->pools.aides[layer->masks.first], point);
        grid = &frame->pools.aides[layer->masks.first].sampler;
    }
    mv_voxels_around around;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = mv_held_index(point.at[a], grid->size[a]), index = lane_floor(held);
        around.weight[a] = held - index;
        around.places[a][0] = index + 0.5f;
        around.places[a][1] = lane_min(index + 1.5f, lane_of(grid->size[a] - 0.5f));
    }
    around.inside = mv_inside_bits(frame, layer, label, point, &around);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        int lower = a == 0 ? 0x55 : a == 1 ? 0x33 : 0x0f;
        lane_mask is_crossed = (around.inside & lower) != (around.inside >> (1 << a) & lower);
        MV_UNROLL
        for (int side = 0; side < 2; side++)
            around.places[a][side] = lane_select(is_crossed, around.places[a][side], point.at[a]);
    }
    return around;
}

/* Moves a point near the edge to the place of the nearest voxel inside, and says which it moved.
 * With `only_strays`, those in the cell of such a voxel stay. */
MV_INLINE lane_mask mv_move_inside(const mv_frame *frame, const mv_layer *layer,
                                   const mv_voxels_around *around, bool only_strays,
                                   mv_point *point) {
    lane_f inner = lane_of(0.0f), outer = inner;
    mv_point best = *point;
    MV_NO_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_f weight;
        mv_point place = mv_place_of(frame, layer, around, corner, &weight);
        lane_mask is_inside = (around->inside & (1 << corner)) != 0;
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            best.at[a] = lane_select(is_inside & (weight > inner), place.at[a], best.at[a]);
        inner = lane_max(inner, lane_keep(is_inside, weight));
        outer = lane_max(outer, lane_keep(lane_not(is_inside), weight));
    }
    lane_mask moves = (inner > 0.0f) & (outer > (only_strays ? 0.99f * inner : lane_of(0.0f)));
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point->at[a] = lane_select(moves, best.at[a], point->at[a]);
    return moves;
}

/* A painter's level, interpolated between only the voxels inside. */
MV_INLINE lane_f mv_level_inside(const mv_frame *frame, const mv_layer *layer,
                                 const mv_voxels_around *around, const mv_aide *painter,
                                 lane_f nearest) {
    lane_f sum = lane_of(0.0f), total = lane_of(1e-30f);
    MV_NO_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_f weight;
        mv_point place = mv_place_of(frame, layer, around, corner, &weight);
        lane_f rise = mv_level_at(frame, &painter->sampler, mv_point_in(painter, place)) - nearest;
        lane_mask counts = ((around->inside & (1 << corner)) != 0) & lane_not(lane_is_nan(rise));
        sum = sum + lane_keep(counts, weight * rise);
        total = total + lane_keep(counts, weight);
    }
    return nearest + sum / total;
}

/* Where the painters have no value or no colour, the layer's own stays. `label` is the one that a
 * layer of labels has at the point. */
MV_APART void mv_apply_painters(const mv_frame *frame, const mv_layer *layer, mv_point point,
                                lane_f label, lane_f amount, lane_f color[3]) {
    const mv_aide *painters = &frame->pools.aides[layer->painters.first];
    const mv_sampler *first = &painters->sampler;
    mv_voxels_around around = {};
    lane_mask is_at_edge = point.at[0] < -MV_NEVER;
    if (layer->paints_in != MV_PAINT_ANYWHERE) {
        around = mv_find_voxels_around(frame, layer, label, point);
        is_at_edge = (around.inside != 0) & (around.inside != 0xff);
    }
    if (lane_any(is_at_edge))
        is_at_edge =
            mv_move_inside(frame, layer, &around, MV_HAS(first, MV_LABELS | MV_NEAREST), &point);
    point = mv_point_in(painters, point);
    lane_f is_there = lane_keep(mv_is_in_box(first, point), lane_of(1.0f));
    if (!MV_HAS(first, MV_LABELS | MV_NEAREST | MV_RGB)) {
        lane_f level = mv_level_at(frame, first, point);
        if (lane_any(is_at_edge))
            level = lane_select(is_at_edge, mv_level_inside(frame, layer, &around, painters, level),
                                level);
        mv_recolor(mv_scale_rgba(mv_paint_of(frame, &painters->tf, level), is_there), amount,
                   color);
        return;
    }
    MV_NO_UNROLL
    for (int i = 0; i < layer->painters.count; i++)
        mv_recolor(mv_scale_rgba(mv_paint_at(frame, &painters[i].sampler, &painters[i].tf, point),
                                 is_there),
                   amount, color);
}

#endif
