/* From levels to matter, by pre-integration: a segment gets the mean of the transfer function over
 * all the levels between its ends, so no jump or spike falls between two samples.
 *
 * The table is piecewise linear and keeps every control point. Channel 0 is extinction; channels
 * 1 to 3, where colour varies, are extinction times red, green and blue. */
#ifndef MV_KERNEL_CLASSIFY_H
#define MV_KERNEL_CLASSIFY_H

#include "kernel/backend.h"
#include "kernel/maths.h"

/* The optical depth of a stretch of a medium, and its colour multiplied by that depth. Where media
 * overlap, these add. */
typedef struct {
    lane_f depth, color[3];
} mv_optical;

/* The table at one level. Its integral from level 0 is before + within: kept apart, the large
 * part cancels exactly between neighbouring samples. */
typedef struct {
    lane_f tf_coord;
    lane_i piece;
    lane_f value[4], before[4], within[4];
} mv_tf_sample;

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

/* The mean of each channel over the levels from one entry to another. */
MV_INLINE void mv_preintegrate(int channels, const mv_tf_sample *from, const mv_tf_sample *to,
                               lane_f mean[4]) {
    /* Within one piece the ends' average is exact. Across pieces it also stands in where the ends
     * are so close that the difference of the integrals would be mostly rounding. */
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

/* `length` units of t of the table's channels `mean`. */
MV_INLINE mv_optical mv_optical_of(const mv_layer *layer, int channels, const lane_f mean[4],
                                   lane_f length) {
    lane_f scale = length * layer->view.extinction;
    mv_optical optical;
    optical.depth = mean[0] * scale;
    /* Rounding must leave no colour where there is no matter, since that is not lit. */
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical.color[c] = channels == 1 ? optical.depth * layer->color[c]
                                         : lane_min(mean[c + 1], mean[0]) * scale;
    return optical;
}

/* One layer's part of a segment, with the place and level that the eye mostly sees of it. */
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

MV_INLINE void mv_add_optical(mv_optical *sum, mv_optical optical) {
    sum->depth = sum->depth + optical.depth;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        sum->color[c] = sum->color[c] + optical.color[c];
}

#endif
