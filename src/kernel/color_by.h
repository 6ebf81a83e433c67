/* `color_by`: colouring a layer with the colours of another volume.
 *
 * The edge of a label or a mask lies half way between a voxel inside and one outside. Plain
 * interpolation of the color_by volume would mix the values of both there. So near that edge, only
 * the voxels inside contribute. */
#ifndef MV_KERNEL_COLOR_BY_H
#define MV_KERNEL_COLOR_BY_H

#include "kernel/colors.h"

/* The eight voxels around a point, in the layer's own grid or in its mask's (see
 * mv_colors_inside_mask), and in that grid's box coordinates. */
typedef struct {
    lane_f weight[3];    /* the trilinear weight of the higher voxels along each axis */
    lane_i inside;       /* bit c is set if corner c is inside the label or mask */
    lane_f positions[3]  /* along each axis, where to read for the lower and the higher voxels */
                    [2]; /* along each axis, where to read for the lower and for the higher ones */
} mv_voxels_around;

/* Whether the mask's voxels, not the layer's own, decide what is inside. */
MV_INLINE bool mv_colors_inside_mask(const mv_layer *layer) {
    return layer->color_by_region == MV_COLOR_IN_MASK && MV_HAS(layer, MV_MASKED);
}

/* The point in the layer's box at which to read the color_by volume for one of the eight voxels,
 * and that voxel's trilinear weight. */
MV_INLINE mv_point mv_corner_point(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_voxels_around *around, int corner, lane_f *weight) {
    mv_point position;
    *weight = lane_of(1.0f);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        position.at[a] = corner >> a & 1 ? around->positions[a][1] : around->positions[a][0];
        *weight = *weight * (corner >> a & 1 ? around->weight[a] : 1.0f - around->weight[a]);
    }
    return mv_colors_inside_mask(layer)
               ? mv_transform_point(params->pools.aux_layers[layer->masks.first].aux_to_box,
                                    position)
               : position;
}

/* Bit c is set if voxel c of the eight around a point is inside. */
MV_INLINE lane_i mv_inside_bits(const mv_kernel_params *params, const mv_layer *layer, lane_f label,
                                mv_point point, const mv_voxels_around *around) {
    lane_i bits = lane_of_int(0);
    lane_f tf_coords[8], margins[8], weight[3];
    if (mv_colors_inside_mask(layer)) {
        MV_NO_UNROLL
        for (int corner = 0; corner < 8; corner++) {
            mv_point centre = mv_corner_point(params, layer, around, corner, weight);
            bits = bits + (lane_count(mv_is_unmasked(params, layer, centre)) << corner);
        }
        return bits;
    }
    bool is_label = layer->color_by_region == MV_COLOR_IN_LABEL;
    if (is_label)
        mv_labels_around(params, &layer->sampler, point, tf_coords, margins, weight);
    else
        mv_fetch_around(params, &layer->sampler, point, tf_coords, weight);
    float sign = layer->color_by_region == MV_COLOR_IN_LOW ? -1.0f : 1.0f;
    MV_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_mask is_inside = is_label
                                  ? tf_coords[corner] == label
                                  : sign * (tf_coords[corner] - layer->binary_threshold) > 0.0f;
        bits = bits + (lane_count(is_inside) << corner);
    }
    return bits;
}

/* Finds the voxels around a point. They are read at their centres, except along an axis on which
 * the edge does not separate them. There the point's own coordinate is kept, so that a color_by
 * volume with finer voxels keeps its detail. */
MV_INLINE mv_voxels_around mv_find_voxels_around(const mv_kernel_params *params,
                                                 const mv_layer *layer, lane_f label,
                                                 mv_point point) {
    const mv_sampler *grid = &layer->sampler;
    if (mv_colors_inside_mask(layer)) {
        point = mv_point_in_aux(&params->pools.aux_layers[layer->masks.first], point);
        grid = &params->pools.aux_layers[layer->masks.first].sampler;
    }
    mv_voxels_around around;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = mv_clamped_index(point.at[a], grid->size[a]), index = lane_floor(clamped);
        around.weight[a] = clamped - index;
        around.positions[a][0] = index + 0.5f;
        around.positions[a][1] = lane_min(index + 1.5f, lane_of(grid->size[a] - 0.5f));
    }
    around.inside = mv_inside_bits(params, layer, label, point, &around);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        int lower = a == 0 ? 0x55 : a == 1 ? 0x33 : 0x0f;
        lane_mask is_crossed = (around.inside & lower) != (around.inside >> (1 << a) & lower);
        MV_UNROLL
        for (int side = 0; side < 2; side++)
            around.positions[a][side] =
                lane_select(is_crossed, around.positions[a][side], point.at[a]);
    }
    return around;
}

/* Moves a point near the edge to the nearest voxel inside, and returns the lanes that moved. With
 * `only_if_outside`, a point that already lies within such a voxel stays where it is. */
MV_INLINE lane_mask mv_move_inside(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_voxels_around *around, bool only_if_outside,
                                   mv_point *point) {
    lane_f inside_weight = lane_of(0.0f), outside_weight = inside_weight;
    mv_point best = *point;
    MV_NO_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_f weight;
        mv_point position = mv_corner_point(params, layer, around, corner, &weight);
        lane_mask is_inside = (around->inside & (1 << corner)) != 0;
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            best.at[a] =
                lane_select(is_inside & (weight > inside_weight), position.at[a], best.at[a]);
        inside_weight = lane_max(inside_weight, lane_keep(is_inside, weight));
        outside_weight = lane_max(outside_weight, lane_keep(lane_not(is_inside), weight));
    }
    lane_mask moves = (inside_weight > 0.0f) &
                      (outside_weight > (only_if_outside ? 0.99f * inside_weight : lane_of(0.0f)));
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point->at[a] = lane_select(moves, best.at[a], point->at[a]);
    return moves;
}

/* The color_by volume's tf coordinate, interpolated between only the voxels inside. `nearest` is
 * its value at the nearest of them. */
MV_INLINE lane_f mv_tf_coord_inside(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_voxels_around *around, const mv_aux_layer *source,
                                    lane_f nearest) {
    lane_f sum = lane_of(0.0f), total = lane_of(1e-30f);
    MV_NO_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        lane_f weight;
        mv_point position = mv_corner_point(params, layer, around, corner, &weight);
        lane_f difference =
            mv_tf_coord_at(params, &source->sampler, mv_point_in_aux(source, position)) - nearest;
        lane_mask contributes =
            ((around->inside & (1 << corner)) != 0) & lane_not(lane_is_nan(difference));
        sum = sum + lane_keep(contributes, weight * difference);
        total = total + lane_keep(contributes, weight);
    }
    return nearest + sum / total;
}

/* Lays the color_by volume's colour at a point over `color`, which is premultiplied by `amount`.
 * Where that volume has no value or is transparent, the layer's own colour stays. For a label
 * volume, `label` is the layer's label at the point. */
MV_NOINLINE void mv_apply_color_by(const mv_kernel_params *params, const mv_layer *layer,
                                   mv_point point, lane_f label, lane_f amount, lane_f color[3]) {
    const mv_aux_layer *color_by = &params->pools.aux_layers[layer->color_by.first];
    const mv_sampler *first = &color_by->sampler;
    mv_voxels_around around = {};
    lane_mask is_at_edge = point.at[0] < -MV_T_INFINITY;
    if (layer->color_by_region != MV_COLOR_ANYWHERE) {
        around = mv_find_voxels_around(params, layer, label, point);
        is_at_edge = (around.inside != 0) & (around.inside != 0xff);
    }
    if (lane_any(is_at_edge))
        is_at_edge =
            mv_move_inside(params, layer, &around, MV_HAS(first, MV_LABELS | MV_NEAREST), &point);
    point = mv_point_in_aux(color_by, point);
    lane_f in_box = lane_keep(mv_is_in_box(first, point), lane_of(1.0f));
    if (!MV_HAS(first, MV_LABELS | MV_NEAREST | MV_RGB)) {
        lane_f tf_coord = mv_tf_coord_at(params, first, point);
        if (lane_any(is_at_edge))
            tf_coord = lane_select(is_at_edge,
                                   mv_tf_coord_inside(params, layer, &around, color_by, tf_coord),
                                   tf_coord);
        mv_rgba rgba = mv_rgba_or_nan_color(params, first, &color_by->tf, tf_coord);
        mv_recolor(mv_scale_rgba(rgba, in_box), amount, color);
        return;
    }
    MV_NO_UNROLL
    for (int i = 0; i < layer->color_by.count; i++)
        mv_recolor(
            mv_scale_rgba(mv_rgba_at(params, &color_by[i].sampler, &color_by[i].tf, point), in_box),
            amount, color);
}

#endif
