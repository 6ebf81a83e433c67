/* Label volumes. Their voxels are indices, which are compared and never interpolated. */
#ifndef MV_KERNEL_LABELS_H
#define MV_KERNEL_LABELS_H

#include "kernel/box_ray.h"
#include "kernel/classify.h"
#include "kernel/rgba.h"

enum { MV_LABEL_BISECTIONS = 5 }; /* to locate a boundary within a segment */

/* A label's entry in a table of RGBA colours. */
MV_INLINE mv_rgba mv_label_rgba(const mv_kernel_params *params, const mv_tf *tf, lane_f label) {
    mv_lane_float4 entry =
        mv_fetch_float4(params->pools.pieces + tf->first_piece, lane_truncate(label));
    mv_rgba rgba = {entry.at[0], {entry.at[1], entry.at[2], entry.at[3]}};
    return rgba;
}

/* A label's entry in a medium's table: the optical depth and colour over the volume's
 * reference length, its `distance`. */
MV_INLINE mv_optical mv_label_optical(const mv_kernel_params *params, const mv_tf *tf,
                                      lane_f label) {
    mv_rgba entry = mv_label_rgba(params, tf, label);
    mv_optical optical = {entry.alpha, {entry.color[0], entry.color[1], entry.color[2]}};
    return optical;
}

/* The trilinear weight of each of eight corners, with x running fastest. */
MV_INLINE void mv_corner_weights(const lane_f weight[3], lane_f weights[8]) {
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        weights[c] =
            (c & 1 ? weight[0] : 1.0f - weight[0]) *
            ((c & 2 ? weight[1] : 1.0f - weight[1]) * (c & 4 ? weight[2] : 1.0f - weight[2]));
}

/* Clamps a point to the centres of the crop's outermost voxels, so that no label shows from beyond
 * the crop. */
MV_INLINE mv_point mv_clamp_to_crop(const mv_sampler *sampler, mv_point point) {
    if (!MV_HAS(sampler, MV_CLIPPED))
        return point;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = lane_clamp(point.at[a], lane_of(sampler->crop_first[a] + 0.5f),
                                 lane_of(sampler->crop_last[a] + 0.5f));
    return point;
}

/* The labels of the eight voxels around a point, and the trilinear weights of the higher ones.
 * `margins` gets how firmly each voxel has its label, which varies only in a smoothed volume. */
MV_INLINE void mv_labels_around(const mv_kernel_params *params, const mv_sampler *sampler,
                                mv_point point, lane_f labels[8], lane_f margins[8],
                                lane_f weight[3]) {
    mv_indices_around(params, sampler, point, labels, weight);
    if (!MV_HAS(sampler, MV_SMOOTHED))
        return;
    float scale = MV_HAS(sampler, MV_WIDE_SAMPLING) ? 1.0f : sampler->tf_coord_scale;
    MV_UNROLL
    for (int c = 0; c < 8; c++) {
        lane_f tf_coord = labels[c] * scale;
        labels[c] = lane_floor(tf_coord);
        margins[c] = tf_coord - labels[c];
    }
}

/* A label, and its share of the weights of the voxels around a point. */
typedef struct {
    lane_f label, share;
} mv_label_vote;

/* The label at a point: among the eight voxels around it, the label with the largest total
 * trilinear weight. The higher label wins a tie. In a smoothed volume the margins multiply the
 * weights, which puts the boundary between two voxels where the smooth outline passes. */
MV_NOINLINE mv_label_vote mv_vote_at(const mv_kernel_params *params, const mv_sampler *sampler,
                                     mv_point point) {
    lane_f corners[8], margins[8], weight[3], weights[8], total = lane_of(1.0f);
    mv_labels_around(params, sampler, mv_clamp_to_crop(sampler, point), corners, margins, weight);
    lane_mask differ = corners[0] != corners[7];
    MV_UNROLL
    for (int c = 1; c < 7; c++)
        differ = differ | (corners[0] != corners[c]);
    mv_label_vote vote = {corners[0], total};
    if (!lane_any(differ))
        return vote;

    mv_corner_weights(weight, weights);
    if (MV_HAS(sampler, MV_SMOOTHED)) {
        total = lane_of(1e-30f);
        MV_UNROLL
        for (int c = 0; c < 8; c++) {
            weights[c] = weights[c] * margins[c];
            total = total + weights[c];
        }
    }
    lane_f largest = lane_of(0.0f);
    MV_UNROLL
    for (int c = 0; c < 8; c++) {
        /* The sum is complete for a label's first corner. Its later corners get less, so they
         * cannot win. */
        lane_f fraction = weights[c];
        MV_UNROLL
        for (int other = c + 1; other < 8; other++)
            fraction = fraction + lane_keep(corners[other] == corners[c], weights[other]);
        lane_mask wins = (fraction > largest) | ((fraction == largest) & (corners[c] > vote.label));
        vote.label = lane_select(wins, corners[c], vote.label);
        largest = lane_max(largest, fraction);
    }
    vote.share = MV_HAS(sampler, MV_SMOOTHED) ? largest / total : largest;
    return vote;
}

MV_INLINE lane_f mv_label_at(const mv_kernel_params *params, const mv_sampler *sampler,
                             mv_point point) {
    return MV_HAS(sampler, MV_NEAREST) ? mv_sample_nearest(params, sampler, point)
                                       : mv_vote_at(params, sampler, point).label;
}

/* A ray's passage from the label `first` to the label `last`, somewhere between t = `before` and
 * `after`. */
typedef struct {
    lane_f first, last, before, after;
} mv_label_change;

/* Narrows a change down by bisection. It is taken to have just one boundary, and the result is
 * whether the search met a third label. */
MV_INLINE lane_mask mv_locate_change(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_box_ray *box_ray, mv_label_change *change) {
    lane_mask starts_clear = mv_label_optical(params, &layer->tf, change->first).depth == 0.0f;
    lane_mask has_third = lane_of(1.0f) < 0.0f;
    MV_NO_UNROLL
    for (int i = 0; i < MV_LABEL_BISECTIONS; i++) {
        lane_f middle = 0.5f * (change->before + change->after);
        lane_f label = mv_label_at(params, &layer->sampler, mv_point_at(box_ray, middle));
        lane_mask is_front = (label == change->first) | (starts_clear & (label != change->last));
        has_third = has_third | ((label != change->first) & (label != change->last));
        change->before = lane_select(is_front, middle, change->before);
        change->after = lane_select(is_front, change->after, middle);
    }
    return has_third;
}

/* Locates the changes in those of a run's segments that have a bit in `waiting`. Each ray takes its
 * own next change, so rays need not meet a boundary in the same segment to search together. The
 * result has a bit for each change with a third label. */
MV_INLINE lane_i mv_locate_changes(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_box_ray *box_ray, lane_i waiting,
                                   mv_label_change changes[MV_RUN]) {
    lane_i with_third = lane_of_int(0);
    while (lane_any(waiting != 0)) {
        lane_i lowest = waiting & (0 - waiting);
        mv_run_bits taken = 0;
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            taken |= (mv_run_bits)lane_any(lowest == 1 << j) << j;
        mv_label_change own = changes[lane_lowest_bit(taken)];
        MV_FOR_EACH_BIT(j, taken & (taken - 1)) {
            own.first = lane_select(lowest == 1 << j, changes[j].first, own.first);
            own.last = lane_select(lowest == 1 << j, changes[j].last, own.last);
            own.before = lane_select(lowest == 1 << j, changes[j].before, own.before);
            own.after = lane_select(lowest == 1 << j, changes[j].after, own.after);
        }
        with_third =
            with_third | lowest * lane_count(mv_locate_change(params, layer, box_ray, &own));
        MV_FOR_EACH_BIT(j, taken) {
            changes[j].before = lane_select(lowest == 1 << j, own.before, changes[j].before);
            changes[j].after = lane_select(lowest == 1 << j, own.after, changes[j].after);
        }
        waiting = waiting ^ lowest;
    }
    return with_third;
}

/* The segment from t = `from` to `to`, with a change that has been located. */
MV_INLINE mv_segment mv_label_segment(const mv_kernel_params *params, const mv_layer *layer,
                                      mv_label_change change, lane_f from, lane_f to) {
    lane_f first = change.first, last = change.last, before = change.before, after = change.after;
    mv_optical front = mv_label_optical(params, &layer->tf, first),
               back = mv_label_optical(params, &layer->tf, last);
    lane_f boundary = 0.5f * (before + after);
    front = mv_scale_optical(front, (boundary - from) * layer->view.extinction);
    back = mv_scale_optical(back, (to - boundary) * layer->view.extinction);

    /* Each part's colour is weighted by how much of it is visible, so that an opaque region is not
     * tinted from behind. */
    lane_f depth = front.depth + back.depth,
           mean_transmittance = mv_mean_transmittance(front.depth);
    lane_f back_weight = lane_max(1.0f - mean_transmittance * front.depth, lane_of(0.0f)) *
                         mv_mean_transmittance(back.depth);
    lane_mask is_front = mean_transmittance * front.depth >= back_weight * back.depth;
    lane_f gain = 1.0f / mv_mean_transmittance(depth);
    mv_segment segment = {mv_scale_optical(front, mean_transmittance * gain), from,
                          lane_select(is_front, first, last)};
    mv_add_optical(&segment.optical, mv_scale_optical(back, back_weight * gain));
    segment.optical.depth = depth;
    lane_f visible_fraction = 1.0f / (2.0f + lane_select(is_front, front.depth, back.depth));
    segment.t = lane_select(is_front, lane_mix(from, before, visible_fraction),
                            lane_mix(after, to, visible_fraction));
    return segment;
}

/* Fills those segments of a run through a label volume that may show, and returns them. The volume
 * is not MV_NEAREST. With MV_SUBDIVIDED, `shares` gets the share of the label at each of the
 * segments' ends, or 0 beside a boundary, or -1 at the start of a segment that has several
 * boundaries. */
MV_NOINLINE mv_run_bits mv_fill_label_run(const mv_kernel_params *params, const mv_layer *layer,
                                          const mv_box_ray *box_ray, const mv_run *run,
                                          lane_f shares[MV_RUN + 1], mv_segment *segments) {
    mv_label_change changes[MV_RUN];
    lane_f first = lane_of(0.0f), from = first, front_depth = first;
    lane_i waiting = lane_of_int(0);
    mv_run_bits shown = 0;
    MV_NO_UNROLL
    for (int j = 0; j <= MV_RUN; j++) {
        lane_f to = mv_sample_t(run, j);
        mv_label_vote vote = mv_vote_at(params, &layer->sampler, mv_point_at(box_ray, to));
        lane_f last = vote.label, back_depth = mv_label_optical(params, &layer->tf, last).depth;
        lane_mask shows = (front_depth + back_depth > 0.0f) & (from < to);
        if (j && lane_any(shows)) {
            lane_mask differs = shows & (first != last);
            mv_label_change change = {first, last, lane_select(differs, from, to), to};
            changes[j - 1] = change;
            waiting = waiting | lane_count(differs) << (j - 1);
            shown |= 1U << (j - 1);
        }
        if (MV_HAS(layer, MV_SUBDIVIDED)) {
            shares[j] = j ? lane_keep(first == last, vote.share) : vote.share;
            if (j)
                shares[j - 1] = lane_keep(first == last, shares[j - 1]);
        }
        first = last;
        front_depth = back_depth;
        from = to;
    }
    lane_i with_third = mv_locate_changes(params, layer, box_ray, waiting, changes);
    MV_FOR_EACH_BIT(j, shown) {
        segments[j] = mv_label_segment(params, layer, changes[j], mv_sample_t(run, j),
                                       mv_sample_t(run, j + 1));
        if (MV_HAS(layer, MV_SUBDIVIDED))
            shares[j] = lane_select((with_third >> j & 1) != 0, lane_of(-1.0f), shares[j]);
    }
    return shown;
}

/* Decodes the 16-bit octahedral normal that volume/normals.c packs. The absolute values of the
 * result's components sum to 1. */
MV_INLINE void mv_unpack_normal(lane_f packed, lane_f normal[3]) {
    lane_f high = lane_floor(packed * (1.0f / 256));
    lane_f u = (packed - 256.0f * high - 128.0f) * (1.0f / 127), v = (high - 128.0f) * (1.0f / 127);
    normal[2] = 1.0f - lane_abs(u) - lane_abs(v);
    lane_f fold = lane_min(normal[2], lane_of(0.0f));
    normal[0] = u + lane_select(u >= 0.0f, fold, 0.0f - fold);
    normal[1] = v + lane_select(v >= 0.0f, fold, 0.0f - fold);
}

/* A gradient that points into the label's region, with a length of about 1 near its surface and 0
 * deep inside. Where the label's voxels have no smoothed normal, as in a sheet one voxel thick, the
 * gradient of the label's trilinear weight is used instead. */
MV_NOINLINE void mv_label_gradient(const mv_kernel_params *params, const mv_layer *layer,
                                   mv_point point, lane_f label, lane_f gradient[3]) {
    lane_f corners[8], margins[8], packed[8], weight[3], weights[8];
    mv_labels_around(params, &layer->sampler, point, corners, margins, weight);
    mv_indices_around(params, &params->pools.aux_layers[layer->normals_aux].sampler, point, packed,
                      weight);
    mv_corner_weights(weight, weights);
    lane_f zero = lane_of(0.0f), label_weight = lane_of(1e-12f), smooth_weight = zero, slope[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = slope[a] = zero;
    MV_UNROLL
    for (int c = 0; c < 8; c++) {
        lane_mask is_own = corners[c] == label;
        lane_f normal[3], fraction = lane_keep(is_own & (packed[c] > 0.0f), weights[c]);
        mv_unpack_normal(packed[c], normal);
        label_weight = label_weight + lane_keep(is_own, weights[c]);
        smooth_weight = smooth_weight + fraction;
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f across = lane_keep(is_own, weights[c] + weights[c ^ 1 << a]);
            slope[a] = c >> a & 1 ? slope[a] + across : slope[a] - across;
            gradient[a] = gradient[a] + fraction * normal[a];
        }
    }
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = (gradient[a] + (label_weight - smooth_weight) * slope[a]) / label_weight;
    if (!MV_HAS(layer, MV_PLACED_BLOCKS))
        return;
    const lane_f in_block[3] = {gradient[0], gradient[1], gradient[2]};
    MV_FOR_EACH_BLOCK(walk, params, &layer->sampler, point, lane_true()) {
        mv_take_block_gradient(&layer->sampler, &walk, in_block, gradient);
    }
}

#endif
