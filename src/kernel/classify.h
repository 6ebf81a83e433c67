/* Classification with a pre-integrated transfer function: from tf coordinates to optical depth and
 * colour. A segment gets the mean of the transfer function over all tf coordinates between its
 * ends, so no jump or spike is lost between two samples.
 *
 * The table is piecewise quadratic and keeps every control point. Channel 0 is extinction. If the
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

/* A table at one tf coordinate: the piece that contains it, and how far into that piece it lies.
 * Each channel's integral from tf coordinate 0 is the cubic's constant term + `within`. They are
 * kept apart so that the large part cancels exactly between neighbouring samples. */
typedef struct {
    lane_f tf_coord, offset;
    lane_i piece;
    mv_lane_float4 cubics[4];
    lane_f within[4];
} mv_tf_sample;

/* Takes the search for a sample's piece one level down, past `knot`. */
MV_INLINE void mv_pass_knot(lane_f knot, mv_tf_sample *sample, lane_f *start) {
    lane_mask is_past = sample->tf_coord >= knot;
    sample->piece = sample->piece + sample->piece + lane_count(is_past);
    *start = lane_select(is_past, knot, *start);
}

/* Finds a tf coordinate's piece by binary search. The depths of the tree that fit the lanes are
 * read with shuffles, and the deeper ones with gathers. */
MV_INLINE void mv_find_piece(const mv_kernel_params *params, const mv_tf *tf,
                             mv_tf_sample *sample) {
    const float *knots = params->pools.knots + tf->first_knot;
    lane_f start = lane_of(knots[0]);
    sample->piece = lane_of_int(0);
    mv_pass_knot(lane_of(knots[1]), sample, &start);
    int leaves = 1 << tf->search_depth, width = 2;
    MV_NO_UNROLL
    for (; width < leaves && width <= MV_LANES; width *= 2)
        mv_pass_knot(lane_shuffle(lane_load(knots + width), sample->piece), sample, &start);
    MV_NO_UNROLL
    for (; width < leaves; width *= 2)
        mv_pass_knot(mv_fetch_knot(knots + width, width, sample->piece), sample, &start);
    sample->offset = sample->tf_coord - start;
}

MV_INLINE mv_tf_sample mv_tf_sample_at(const mv_kernel_params *params, const mv_tf *tf,
                                       int channels, lane_f tf_coord) {
    mv_tf_sample sample;
    sample.tf_coord = tf_coord;
    mv_find_piece(params, tf, &sample);
    int height = 1 << tf->search_depth;
    const float *columns = params->pools.knots + tf->first_knot + height;
    MV_UNROLL
    for (int c = 0; c < channels; c++) {
        mv_lane_float4 cubic;
        if (tf->search_depth > MV_COLUMN_DEPTH ||
            !mv_shuffle_piece(columns + 4 * c * height, height, sample.piece, &cubic))
            cubic = mv_fetch_float4(params->pools.pieces + tf->first_piece + c,
                                    sample.piece * channels);
        lane_f x = sample.offset;
        sample.cubics[c] = cubic;
        sample.within[c] = x * (cubic.at[1] + x * (cubic.at[2] + x * cubic.at[3]));
    }
    return sample;
}

/* The value of channel `c` at a sample. */
MV_INLINE lane_f mv_tf_value(const mv_tf_sample *sample, int c) {
    const lane_f *cubic = sample->cubics[c].at, x = sample->offset;
    return cubic[1] + x * (2.0f * cubic[2] + (3.0f * x) * cubic[3]);
}

/* The mean of each channel over the tf coordinates between two samples. */
MV_INLINE void mv_preintegrate(int channels, const mv_tf_sample *from, const mv_tf_sample *to,
                               lane_f mean[4]) {
    /* Within one piece, the mean has a closed form. Across pieces it is a difference of integrals,
     * unless the ends are so close that this would be mostly rounding error. */
    lane_f span = to->tf_coord - from->tf_coord;
    lane_mask is_one_piece = from->piece == to->piece;
    lane_mask crosses =
        lane_not(is_one_piece) & (lane_abs(span) > lane_abs(to->tf_coord) * (1.0f / 65536));
    lane_f inverse_span = 1.0f / lane_select(crosses, span, lane_of(1.0f));
    lane_f other = lane_select(is_one_piece, from->offset, to->offset), sum = other + to->offset;
    lane_f squares = other * sum + to->offset * to->offset;
    MV_UNROLL
    for (int c = 0; c < channels; c++) {
        const lane_f *cubic = to->cubics[c].at;
        lane_f area = (cubic[0] - from->cubics[c].at[0]) + (to->within[c] - from->within[c]);
        lane_f inner = cubic[1] + sum * cubic[2] + squares * cubic[3];
        mean[c] = lane_max(lane_select(crosses, area * inverse_span, inner), lane_of(0.0f));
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
