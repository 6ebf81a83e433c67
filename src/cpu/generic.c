/* The kernel on four lanes of plain GNU vectors, for any processor. */
#define MV_LANES 4

#include <math.h>

#include "cpu/tile.h"

MV_INLINE lane_f lane_select(lane_mask mask, lane_f a, lane_f b) {
    return lane_from_bits((mask & lane_to_bits(a)) | (~mask & lane_to_bits(b)));
}

MV_INLINE lane_f lane_min(lane_f a, lane_f b) {
    return lane_select(a < b, a, b);
}

MV_INLINE lane_f lane_max(lane_f a, lane_f b) {
    return lane_select(a > b, a, b);
}

MV_INLINE lane_f lane_sqrt(lane_f x) {
    return (lane_f){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

MV_INLINE unsigned lane_ballot(lane_mask mask) {
    lane_i bits = mask & (lane_i){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

MV_INLINE float lane_reduce_min(lane_f x) {
    x = lane_min(x, (lane_f){x[2], x[3], x[0], x[1]});
    return x[0] < x[1] ? x[0] : x[1];
}

MV_INLINE lane_f lane_shuffle(lane_f x, lane_i lanes) {
    return (lane_f){x[lanes[0]], x[lanes[1]], x[lanes[2]], x[lanes[3]]};
}

MV_INLINE lane_i lane_gather(const void *base, const lane_offsets *offsets) {
    return (lane_i){mv_load_word(base, offsets->at[0]), mv_load_word(base, offsets->at[1]),
                    mv_load_word(base, offsets->at[2]), mv_load_word(base, offsets->at[3])};
}

MV_INLINE void lane_gather_pairs(const void *base, const lane_offsets *offsets, lane_i words[2]) {
    words[0] = lane_gather(base, offsets);
    words[1] = lane_gather((const char *)base + sizeof(int32_t), offsets);
}

MV_INLINE void lane_gather_doubles(const void *base, const lane_offsets *offsets, double origin,
                                   lane_f values[2]) {
    float rounded[2][MV_LANES];
    for (int lane = 0; lane < MV_LANES; lane++) {
        double pair[2];
        memcpy(pair, (const char *)base + offsets->at[lane], sizeof pair);
        for (int i = 0; i < 2; i++)
            rounded[i][lane] = (float)(pair[i] - origin);
    }
    memcpy(values, rounded, sizeof rounded);
}

MV_INLINE lane_f mv_fetch_knot(const float *knots, int count, lane_i index) {
    (void)count;
    return gather_floats(knots, index);
}

#define COLUMN(field)                                                                              \
    { a->field, b->field, c->field, d->field }

MV_INLINE mv_lane_float4 mv_fetch_float4(const mv_float4 *items, lane_i index) {
    const mv_float4 *a = &items[index[0]], *b = &items[index[1]];
    const mv_float4 *c = &items[index[2]], *d = &items[index[3]];
    return (mv_lane_float4){{COLUMN(at[0]), COLUMN(at[1]), COLUMN(at[2]), COLUMN(at[3])}};
}

void mv_draw_tile_generic(const mv_kernel_params *params, int tile, float *scratch,
                          unsigned char *pixels) {
    draw_tile(params, tile, scratch, pixels);
}

void mv_sample_opacity_generic(const mv_kernel_params *params, const mv_layer *layer,
                               const mv_opacity_query *query, float *amounts) {
    sample_opacity_row(params, layer, query, amounts);
}

void mv_sample_slice_generic(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_opacity_query *query, mv_slice_samples *samples) {
    sample_slice_row(params, layer, query, samples);
}
