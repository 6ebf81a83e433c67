/* The kernel on eight lanes of AVX2. */
#define MV_LANES 8
#define MV_SHUFFLES_BYTES

#include <immintrin.h>

#include "cpu/tile.h"

MV_INLINE lane_f lane_select(lane_mask mask, lane_f a, lane_f b) {
    return _mm256_blendv_ps(b, a, lane_from_bits(mask));
}

MV_INLINE lane_f lane_min(lane_f a, lane_f b) {
    return _mm256_min_ps(a, b);
}

MV_INLINE lane_f lane_max(lane_f a, lane_f b) {
    return _mm256_max_ps(a, b);
}

MV_INLINE lane_f lane_sqrt(lane_f x) {
    return _mm256_sqrt_ps(x);
}

MV_INLINE unsigned lane_ballot(lane_mask mask) {
    return (unsigned)_mm256_movemask_ps(lane_from_bits(mask));
}

MV_INLINE float lane_reduce_min(lane_f x) {
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

MV_INLINE lane_f lane_shuffle(lane_f x, lane_i lanes) {
    return _mm256_permutevar8x32_ps(x, (__m256i)lanes);
}

/* Hides how an address was computed. Otherwise the compiler adds its parts to each lane's offset,
 * and runs out of registers. */
MV_INLINE const void *in_register(const void *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* Scalar loads: the gather instruction is slower on AMD, and on Intel with its microcode fixes. */
MV_INLINE lane_i lane_gather(const void *base, const lane_offsets *offsets) {
    base = in_register(base);
#define WORD(lane) _mm256_set1_epi32(mv_load_word(base, offsets->at[lane]))
#define PAIR(lane) _mm256_blend_epi32(WORD(lane), WORD((lane) + 1), 0xaa)
#define FOUR(lane) _mm256_blend_epi32(PAIR(lane), PAIR((lane) + 2), 0xcc)
    return (lane_i)_mm256_blend_epi32(FOUR(0), FOUR(4), 0xf0);
}

/* From the pairs of lanes 0, 1, 4 and 5 in `a`, and of the other lanes in `b`. */
MV_INLINE void split_pairs(__m256 a, __m256 b, lane_f halves[2]) {
    halves[0] = _mm256_shuffle_ps(a, b, 0x88);
    halves[1] = _mm256_shuffle_ps(a, b, 0xdd);
}

MV_INLINE __m256 load_four_pairs(const void *base, const uint32_t *offsets) {
    __m256d pairs[4];
    MV_UNROLL
    for (int i = 0; i < 4; i++) {
        double pair;
        memcpy(&pair, (const char *)base + offsets[i % 2 + i / 2 * 4], sizeof pair);
        pairs[i] = _mm256_set1_pd(pair);
    }
    return _mm256_castpd_ps(_mm256_blend_pd(_mm256_blend_pd(pairs[0], pairs[1], 0xa),
                                            _mm256_blend_pd(pairs[2], pairs[3], 0xa), 0xc));
}

MV_INLINE void lane_gather_pairs(const void *base, const lane_offsets *offsets, lane_i words[2]) {
    lane_f halves[2];
    base = in_register(base);
    split_pairs(load_four_pairs(base, offsets->at), load_four_pairs(base, offsets->at + 2), halves);
    words[0] = lane_to_bits(halves[0]);
    words[1] = lane_to_bits(halves[1]);
}

MV_INLINE void lane_gather_doubles(const void *base, const lane_offsets *offsets, double origin,
                                   lane_f values[2]) {
    __m128 pairs[4];
    base = in_register(base);
    MV_UNROLL
    for (int i = 0; i < 4; i++)
        pairs[i] = _mm256_cvtpd_ps(
            _mm256_loadu2_m128d((const double *)((const char *)base + offsets->at[2 * i + 1]),
                                (const double *)((const char *)base + offsets->at[2 * i])) -
            origin);
    split_pairs(_mm256_set_m128(pairs[2], pairs[0]), _mm256_set_m128(pairs[3], pairs[1]), values);
}

MV_INLINE lane_i lane_shuffle_bytes(lane_i bytes, lane_i control) {
    return (lane_i)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)control);
}

MV_INLINE lane_i lane_dot_halves(lane_i a, lane_i b) {
    return (lane_i)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

MV_INLINE lane_i lane_repeat_rows(const unsigned char *first, size_t row) {
#define ROW(i) _mm256_set1_epi32(mv_load_word(first, (i)*row))
    return (lane_i)_mm256_blend_epi32(_mm256_blend_epi32(ROW(0), ROW(1), 0xaa),
                                      _mm256_blend_epi32(ROW(2), ROW(3), 0xaa), 0xcc);
}

MV_INLINE lane_f lane_fraction(lane_f x) {
    return x - lane_floor(x);
}

MV_INLINE lane_f mv_fetch_knot(const float *knots, int count, lane_i index) {
    if (count > 16)
        return gather_floats(knots, index);
    return lane_select(index > 7, lane_shuffle(lane_load(knots + 8), index),
                       lane_shuffle(lane_load(knots), index));
}

MV_INLINE mv_lane_float4 mv_fetch_float4(const mv_float4 *items, lane_i index) {
    lane_offsets offset;
    LANE_SPILL(offset, index * (int)sizeof *items);
    __m256 rows[4];
    MV_UNROLL
    for (int i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128((const float *)((const char *)items + offset.at[i + 4]),
                                     (const float *)((const char *)items + offset.at[i]));
    __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
    return (mv_lane_float4){{_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xee),
                             _mm256_shuffle_ps(c, d, 0x44), _mm256_shuffle_ps(c, d, 0xee)}};
}

void mv_draw_tile_avx2(const mv_kernel_params *params, int tile, float *scratch,
                       unsigned char *pixels) {
    draw_tile(params, tile, scratch, pixels);
}

void mv_sample_opacity_avx2(const mv_kernel_params *params, const mv_layer *layer,
                            const mv_opacity_query *query, float *amounts) {
    sample_opacity_row(params, layer, query, amounts);
}

void mv_sample_slice_avx2(const mv_kernel_params *params, const mv_layer *layer,
                          const mv_opacity_query *query, mv_slice_samples *samples) {
    sample_slice_row(params, layer, query, samples);
}
