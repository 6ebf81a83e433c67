/* The kernel on sixteen lanes of AVX-512 (F, BW and DQ). */
#define MV_LANES 16
#define MV_SHUFFLES_BYTES
#define MV_HAS_GATHER

#include <immintrin.h>

#include "cpu/tile.h"

MV_INLINE unsigned lane_ballot(lane_mask mask) {
    return _mm512_movepi32_mask((__m512i)mask);
}

MV_INLINE lane_f lane_select(lane_mask mask, lane_f a, lane_f b) {
    /* In this form the compiler keeps the comparison in a mask register. */
    return lane_from_bits((mask & lane_to_bits(a)) | (~mask & lane_to_bits(b)));
}

MV_INLINE lane_f lane_min(lane_f a, lane_f b) {
    return _mm512_min_ps(a, b);
}

MV_INLINE lane_f lane_max(lane_f a, lane_f b) {
    return _mm512_max_ps(a, b);
}

MV_INLINE lane_f lane_sqrt(lane_f x) {
    return _mm512_sqrt_ps(x);
}

MV_INLINE float lane_reduce_min(lane_f x) {
    return _mm512_reduce_min_ps(x);
}

MV_INLINE lane_f lane_shuffle(lane_f x, lane_i lanes) {
    return _mm512_permutexvar_ps((__m512i)lanes, x);
}

MV_INLINE lane_i lane_gather(const void *base, const lane_offsets *offsets) {
    return (lane_i)_mm512_i32gather_epi32((__m512i)offsets->all, base, 1);
}

/* From the pairs of the first eight lanes in `a`, and of the others in `b`. */
MV_INLINE void split_pairs(__m512i a, __m512i b, lane_i halves[2]) {
    MV_UNROLL
    for (int i = 0; i < 2; i++)
        halves[i] = (lane_i)_mm512_permutex2var_epi32(a, (__m512i)(2 * lane_index() + i), b);
}

MV_INLINE void lane_gather_pairs(const void *base, const lane_offsets *offsets, lane_i words[2]) {
    __m512i all = (__m512i)offsets->all;
    split_pairs(_mm512_i32gather_epi64(_mm512_castsi512_si256(all), base, 1),
                _mm512_i32gather_epi64(_mm512_extracti64x4_epi64(all, 1), base, 1), words);
}

MV_INLINE void lane_gather_doubles(const void *base, const lane_offsets *offsets, double origin,
                                   lane_f values[2]) {
    lane_offsets spilled;
    LANE_SPILL(spilled, offsets->all);
    __m256 pairs[4];
    MV_UNROLL
    for (int i = 0; i < 4; i++) {
#define PAIR(lane) _mm_loadu_pd((const double *)((const char *)base + spilled.at[4 * i + (lane)]))
        __m512d four = _mm512_broadcast_f64x2(PAIR(0));
        four = _mm512_mask_broadcast_f64x2(four, 0x0c, PAIR(1));
        four = _mm512_mask_broadcast_f64x2(four, 0x30, PAIR(2));
        pairs[i] = _mm512_cvtpd_ps(_mm512_mask_broadcast_f64x2(four, 0xc0, PAIR(3)) - origin);
    }
    lane_i halves[2];
    split_pairs((__m512i)_mm512_insertf32x8(_mm512_castps256_ps512(pairs[0]), pairs[1], 1),
                (__m512i)_mm512_insertf32x8(_mm512_castps256_ps512(pairs[2]), pairs[3], 1), halves);
    values[0] = lane_from_bits(halves[0]);
    values[1] = lane_from_bits(halves[1]);
}

MV_INLINE lane_i lane_shuffle_bytes(lane_i bytes, lane_i control) {
    return (lane_i)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)control);
}

MV_INLINE lane_i lane_dot_halves(lane_i a, lane_i b) {
    return (lane_i)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

MV_INLINE lane_i lane_repeat_rows(const unsigned char *first, size_t row) {
    __m512i rows = _mm512_set1_epi32(mv_load_word(first, 0));
    MV_UNROLL
    for (int i = 1; i < 4; i++)
        rows = _mm512_mask_set1_epi32(rows, (__mmask16)(0x1111 << i),
                                      mv_load_word(first, (size_t)i * row));
    return (lane_i)rows;
}

MV_INLINE lane_f lane_fraction(lane_f x) {
    return _mm512_reduce_ps(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

/* floats[index] for indices below 32, by a permutation of two registers in place of a gather. */
MV_INLINE lane_f shuffle_32(const float *floats, lane_i index) {
    return _mm512_permutex2var_ps(lane_load(floats), (__m512i)index, lane_load(floats + 16));
}

/* Likewise for `count` floats, up to 64. */
MV_INLINE lane_f shuffle_64(const float *floats, int count, lane_i index) {
    return count <= 32
               ? shuffle_32(floats, index)
               : lane_select(index > 31, shuffle_32(floats + 32, index), shuffle_32(floats, index));
}

MV_INLINE lane_f mv_fetch_knot(const float *knots, int count, lane_i index) {
    return count > 64 ? gather_floats(knots, index) : shuffle_64(knots, count, index);
}

MV_INLINE bool mv_shuffle_piece(const float *columns, int height, lane_i index,
                                mv_lane_float4 *piece) {
    MV_UNROLL
    for (int i = 0; i < 4; i++)
        piece->at[i] = shuffle_64(columns + i * height, height, index);
    return true;
}

MV_INLINE mv_lane_float4 mv_fetch_float4(const mv_float4 *items, lane_i index) {
    lane_offsets offset;
    LANE_SPILL(offset, index * (int)sizeof *items);
#define ROW(lane) _mm_load_ps((const float *)((const char *)items + offset.at[lane]))
    __m512 rows[4];
    MV_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm512_broadcast_f32x4(ROW(i));
        rows[i] = _mm512_mask_broadcast_f32x4(rows[i], 0x00f0, ROW(i + 4));
        rows[i] = _mm512_mask_broadcast_f32x4(rows[i], 0x0f00, ROW(i + 8));
        rows[i] = _mm512_mask_broadcast_f32x4(rows[i], 0xf000, ROW(i + 12));
    }
    __m512 a = _mm512_unpacklo_ps(rows[0], rows[1]), b = _mm512_unpacklo_ps(rows[2], rows[3]);
    __m512 c = _mm512_unpackhi_ps(rows[0], rows[1]), d = _mm512_unpackhi_ps(rows[2], rows[3]);
    return (mv_lane_float4){{_mm512_shuffle_ps(a, b, 0x44), _mm512_shuffle_ps(a, b, 0xee),
                             _mm512_shuffle_ps(c, d, 0x44), _mm512_shuffle_ps(c, d, 0xee)}};
}

void mv_draw_tile_avx512(const mv_kernel_params *params, int tile, float *scratch,
                         unsigned char *pixels) {
    draw_tile(params, tile, scratch, pixels);
}

void mv_sample_opacity_avx512(const mv_kernel_params *params, const mv_layer *layer,
                              const mv_opacity_query *query, float *amounts) {
    sample_opacity_row(params, layer, query, amounts);
}

void mv_sample_slice_avx512(const mv_kernel_params *params, const mv_layer *layer,
                            const mv_opacity_query *query, mv_slice_samples *samples) {
    sample_slice_row(params, layer, query, samples);
}
