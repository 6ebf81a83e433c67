/* Small functions over lanes (kernel/backend.h), which give the same bits on every back end. */
#ifndef MV_KERNEL_MATHS_H
#define MV_KERNEL_MATHS_H

MV_INLINE lane_f lane_clamp(lane_f x, lane_f low, lane_f high) {
    return lane_min(lane_max(x, low), high);
}

MV_INLINE lane_f lane_mix(lane_f a, lane_f b, lane_f weight) {
    return a + weight * (b - a);
}

/* For 0 <= x < 2^31. */
MV_INLINE lane_f lane_floor(lane_f x) {
    return lane_to_float(lane_truncate(x));
}

/* Rounds x >= 0 down to a multiple of `unit`, which is a power of two. The result is at most a
 * billion units. */
MV_INLINE lane_f mv_round_down(lane_f x, lane_f unit) {
    lane_f inverse = lane_from_bits(0x7f000000 - lane_to_bits(unit));
    return lane_floor(lane_min(x * inverse, lane_of(1e9f))) * unit;
}

MV_INLINE lane_mask lane_is_nan(lane_f x) {
    return (lane_to_bits(x) & 0x7fffffff) > 0x7f800000;
}

MV_INLINE lane_mask lane_true(void) {
    return lane_of(0.0f) == 0.0f;
}

/* `x` where the mask is set, else 0. */
MV_INLINE lane_f lane_keep(lane_mask mask, lane_f x) {
    return lane_select(mask, x, lane_of(0.0f));
}

MV_INLINE lane_f mv_dot_lanes(const lane_f a[3], const lane_f b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

MV_INLINE lane_f mv_dot_with(const float a[3], const lane_f b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Moves x >= 0 by `count` units in the last place. A tiny x is raised first, so that the result is
 * never a denormal, which a GPU may flush to 0. */
MV_INLINE lane_f mv_add_ulps(lane_f x, int count) {
    return lane_from_bits(lane_to_bits(lane_max(x, lane_of(1e-30f))) + count);
}

#ifndef MV_FAST_MATHS

/* 2^x for x <= 0, to a few parts in ten million; never below 2^-60. */
MV_INLINE lane_f mv_exp2(lane_f x) {
    x = lane_max(x, lane_of(-60.0f));
    lane_i whole = lane_truncate(x - 0.5f);
    lane_f y = (x - lane_to_float(whole)) * 0.69314718f;
    lane_f y2 = y * y, high = (1.0f / 24 + y * (1.0f / 120)) + y2 * (1.0f / 720);
    lane_f series = (1.0f + y) + y2 * ((0.5f + y * (1.0f / 6)) + y2 * high);
    return series * lane_from_bits((whole + 127) << 23);
}

/* The base-2 logarithm of a positive x that is not denormal. */
MV_INLINE lane_f mv_log2(lane_f x) {
    /* Split at sqrt(1/2), which leaves a mantissa m near 1; then ln m = 2 atanh s. */
    lane_i above = lane_to_bits(x) - 0x3f3504f3;
    lane_f mantissa = lane_from_bits((above & 0x7fffff) + 0x3f3504f3);
    lane_f s = (mantissa - 1.0f) / (mantissa + 1.0f), s2 = s * s;
    lane_f series = (1.0f + s2 * (1.0f / 3)) + (s2 * s2) * (1.0f / 5 + s2 * (1.0f / 7));
    return lane_to_float(above >> 23) + 2.88539008f * s * series;
}

#endif

/* The largest optical depth for which mv_thin_mean_transmittance is valid. */
#define MV_THIN 0.5f
/* (1 - e^-depth) / depth, the fraction of the light emitted in a segment that gets out of it, for a
 * depth up to MV_THIN. The polynomial is within 4e-6, and is free of the cancellation that the
 * formula has near 0. */
MV_INLINE lane_f mv_thin_mean_transmittance(lane_f depth) {
    return 1.0f + depth * (-0.49984021f + depth * (0.16467963f + depth * -0.03452005f));
}

/* (1 - e^-depth) / depth, for any optical depth. */
MV_INLINE lane_f mv_mean_transmittance(lane_f depth) {
    lane_f thick = (1.0f - mv_exp2(depth * -1.44269504f)) / lane_max(depth, lane_of(MV_THIN));
    return lane_select(depth > MV_THIN, thick, mv_thin_mean_transmittance(depth));
}

#endif
