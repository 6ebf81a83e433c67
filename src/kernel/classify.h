/* Classification with a pre-integrated transfer function: from tf coordinates to optical depth and
 * colour. A segment gets the mean of the transfer function over all tf coordinates between its
 * ends, so no jump or spike is lost between two samples.
 *
 * The table is piecewise linear and keeps every control point. Channel 0 is extinction. If the
 * colour varies, channels 1 to 3 are extinction times red, green and blue. */
#ifndef MV_KERNEL_CLASSIFY_H
#define MV_KERNEL_CLASSIFY_H

#include "kernel/backend.h"
#include "kernel/maths.h"

/* The optical depth of an interval of a medium, and its colour multiplied by that depth. Where
 * media overlap, these add. */
typedef struct {
    lane_f depth, color[3];
} mv_optical;

/* A table evaluated at one tf coordinate. Each channel's integral from tf coordinate 0 is `before`
 * (up to the start of the piece) + `within` (the rest). They are kept apart so that the large part
 * cancels exactly between neighbouring samples. */
typedef struct {
    lane_f tf_coord;
    lane_i piece;
    lane_f value[4], before[4], within[4];
} mv_tf_sample;

/* Finds the piece that contains each tf coordinate, by binary search. The depths of the tree that
 * fit the lanes are read with shuffles, and the deeper ones with gathers. */
MV_INLINE void mv_find_pieces(const mv_kernel_params *params, const mv_tf *tf, int count,
                              const lane_f *tf_coords, lane_i *pieces) {
    const float *knots = params->pools.knots + tf->first_knot;
    MV_UNROLL
    for (int i = 0; i < count; i++)
        pieces[i] = lane_count(tf_coords[i] >= knots[1]);
    int leaves = 1 << tf->search_depth, width = 2;
    MV_NO_UNROLL
    for (; width < leaves && width <= MV_LANES; width *= 2) {
        lane_f row = lane_load(knots + width);
        MV_UNROLL
        for (int i = 0; i < count; i++)
            pieces[i] =
                pieces[i] + pieces[i] + lane_count(tf_coords[i] >= lane_shuffle(row, pieces[i]));
    }
    MV_NO_UNROLL
    for (; width < leaves; width *= 2) {
        MV_UNROLL
        for (int i = 0; i < count; i++) {
            lane_f knot = mv_fetch_knot(knots + width, width, pieces[i]);
            pieces[i] = pieces[i] + pieces[i] + lane_count(tf_coords[i] >= knot);
        }
    }
}

/* Evaluates a table at a tf coordinate whose piece is already known. */
MV_INLINE mv_tf_sample mv_tf_sample_in(const mv_kernel_params *params, const mv_tf *tf,
                                       int channels, lane_f tf_coord, lane_i piece) {
    mv_tf_sample sample;
    sample.tf_coord = tf_coord;
    sample.piece = piece;
    int height = 1 << tf->search_depth;
    const float *columns = params->pools.knots + tf->first_knot + height;
    MV_UNROLL
    for (int c = 0; c < channels; c++) {
        mv_lane_piece line;
        if (tf->search_depth > MV_COLUMN_DEPTH ||
            !mv_shuffle_piece(columns + 4 * c * height, height, piece, &line))
            line = mv_fetch_piece(params->pools.pieces + tf->first_piece + c, piece * channels);
        lane_f x = tf_coord - line.start, half_rise = line.half_slope * x,
               mean = line.value + half_rise;
        sample.value[c] = mean + half_rise;
        sample.before[c] = line.integral;
        sample.within[c] = mean * x;
    }
    return sample;
}

MV_INLINE mv_tf_sample mv_tf_sample_at(const mv_kernel_params *params, const mv_tf *tf,
                                       int channels, lane_f tf_coord) {
    lane_i piece;
    mv_find_pieces(params, tf, 1, &tf_coord, &piece);
    return mv_tf_sample_in(params, tf, channels, tf_coord, piece);
}

/* The mean of each channel over the tf coordinates between two samples. */
MV_INLINE void mv_preintegrate(int channels, const mv_tf_sample *from, const mv_tf_sample *to,
                               lane_f mean[4]) {
    /* Within one piece, the average of the two ends is exact. It is also used across pieces if the
     * ends are so close that the difference of the integrals would be mostly rounding error. */
    lane_f span = to->tf_coord - from->tf_coord;
    lane_mask crosses =
        (from->piece != to->piece) & (lane_abs(span) > lane_abs(to->tf_coord) * (1.0f / 65536));
    lane_f inverse_span = 1.0f / lane_select(crosses, span, lane_of(1.0f));
    MV_UNROLL
    for (int c = 0; c < channels; c++) {
        lane_f area = (to->before[c] - from->before[c]) + (to->within[c] - from->within[c]);
        lane_f average = 0.5f * (from->value[c] + to->value[c]);
        mean[c] = lane_max(lane_select(crosses, area * inverse_span, average), lane_of(0.0f));
    }
}

/* The optical depth and colour of `length` units of t, over which the table's channels are
 * `mean`. */
MV_INLINE mv_optical mv_optical_of(const mv_layer *layer, int channels, const lane_f mean[4],
                                   lane_f length) {
    lane_f scale = length * layer->view.extinction;
    mv_optical optical;
    optical.depth = mean[0] * scale;
    /* Rounding must not leave colour where the optical depth is 0, since shading skips such
     * segments. */
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical.color[c] = channels == 1 ? optical.depth * layer->color[c]
                                         : lane_min(mean[c + 1], mean[0]) * scale;
    return optical;
}

/* One layer's contribution to a segment. `t` and `tf_coord` belong to the point that most of its
 * visible light comes from, which is where it is shaded. */
typedef struct {
    mv_optical optical;
    lane_f t, tf_coord;
} mv_segment;

MV_INLINE mv_optical mv_vacuum(void) {
    lane_f zero = lane_of(0.0f);
    mv_optical none = {zero, {zero, zero, zero}};
    return none;
}

MV_INLINE mv_optical mv_scale_optical(mv_optical optical, lane_f factor) {
    optical.depth = optical.depth * factor;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical.color[c] = optical.color[c] * factor;
    return optical;
}

MV_INLINE mv_optical mv_select_optical(lane_mask mask, mv_optical a, mv_optical b) {
    a.depth = lane_select(mask, a.depth, b.depth);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = lane_select(mask, a.color[c], b.color[c]);
    return a;
}

MV_INLINE void mv_add_optical(mv_optical *sum, mv_optical optical) {
    sum->depth = sum->depth + optical.depth;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        sum->color[c] = sum->color[c] + optical.color[c];
}

#endif
