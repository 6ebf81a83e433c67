/* The kernel's lanes as GNU vectors; kernel/backend.h lists what they must offer.
 *
 * An instruction set's file defines MV_LANES, includes this, and then defines the functions that
 * are only declared here. Each function must give the same bits on all instruction sets. */
#ifndef MV_CPU_LANES_H
#define MV_CPU_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernel/data.h"

#define MV_INLINE static inline __attribute__((always_inline))
#define MV_NOINLINE static __attribute__((noinline, unused))
#define MV_UNROLL _Pragma("GCC unroll 9")
#define MV_NO_UNROLL _Pragma("GCC unroll 1")

#define MV_AVOIDS_ARRAYS 0
#define MV_WITH_INDEX(index, value, statement)                                                     \
    do {                                                                                           \
        int index = (value);                                                                       \
        statement;                                                                                 \
    } while (0)

typedef float lane_f __attribute__((vector_size(4 * MV_LANES)));
typedef int32_t lane_i __attribute__((vector_size(4 * MV_LANES)));
typedef lane_i lane_mask; /* -1 or 0 */

/* Byte offsets below 2^31, kept in memory. The processor's load ports read them from there one by
 * one at little cost, whereas extracting them from a register would occupy the busy vector
 * ports. */
typedef union {
    lane_i all;
    uint32_t at[MV_LANES];
} lane_offsets;

/* Stores `values` in a lane_offsets. The empty asm stops the compiler from keeping them in a
 * register. */
#define LANE_SPILL(offsets, values)                                                                \
    do {                                                                                           \
        (offsets).all = (values);                                                                  \
        __asm__("" : "+m"(offsets));                                                               \
    } while (0)

/* Sets the offsets for lane_gather. A hardware gather takes them from a register, so they need no
 * spill. */
#ifdef MV_HAS_GATHER
#define LANE_OFFSETS(offsets, values) ((offsets).all = (values))
#else
#define LANE_OFFSETS LANE_SPILL
#endif

/* a < b ? a : b and a > b ? a : b, so `b` wins a tie between zeros and whenever one is NaN. */
MV_INLINE lane_f lane_min(lane_f a, lane_f b);
MV_INLINE lane_f lane_max(lane_f a, lane_f b);
MV_INLINE lane_f lane_select(lane_mask mask, lane_f a, lane_f b);
MV_INLINE lane_f lane_sqrt(lane_f x);
MV_INLINE unsigned lane_ballot(lane_mask mask);
MV_INLINE float lane_reduce_min(lane_f x);
MV_INLINE lane_f lane_shuffle(lane_f x, lane_i lanes);
/* The four bytes at base + offset, which need not be aligned. */
MV_INLINE lane_i lane_gather(const void *base, const lane_offsets *offsets);
/* Likewise eight bytes, as two words. */
MV_INLINE void lane_gather_pairs(const void *base, const lane_offsets *offsets, lane_i words[2]);
/* Likewise two doubles, each less `origin` and then rounded to a float. */
MV_INLINE void lane_gather_doubles(const void *base, const lane_offsets *offsets, double origin,
                                   lane_f values[2]);

MV_INLINE lane_i lane_of_int(int x) {
    return x + (lane_i){0};
}

MV_INLINE lane_f lane_of(float x) {
    return x - (lane_f){0};
}

/* Each lane's own index. It is a literal, so that expressions of it are folded at compile time. */
MV_INLINE lane_i lane_index(void) {
#if MV_LANES == 4
    return (lane_i){0, 1, 2, 3};
#elif MV_LANES == 8
    return (lane_i){0, 1, 2, 3, 4, 5, 6, 7};
#else
    return (lane_i){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#endif
}

MV_INLINE float lane_extract(lane_f x, int lane) {
    return x[lane];
}

MV_INLINE lane_i lane_to_bits(lane_f x) {
    return (lane_i)x;
}

MV_INLINE lane_f lane_from_bits(lane_i bits) {
    return (lane_f)bits;
}

MV_INLINE lane_i lane_truncate(lane_f x) {
    return __builtin_convertvector(x, lane_i);
}

MV_INLINE lane_f lane_to_float(lane_i x) {
    return __builtin_convertvector(x, lane_f);
}

MV_INLINE lane_f lane_saturate(lane_f x) {
    return lane_min(lane_max(x, lane_of(0.0f)), lane_of(1.0f));
}

MV_INLINE lane_f lane_abs(lane_f x) {
    return lane_from_bits(lane_to_bits(x) & 0x7fffffff);
}

MV_INLINE lane_mask lane_not(lane_mask mask) {
    return ~mask;
}

MV_INLINE lane_i lane_count(lane_mask mask) {
    return -mask;
}

MV_INLINE bool lane_any(lane_mask mask) {
    return lane_ballot(mask) != 0;
}

MV_INLINE bool lane_any_in_walk(lane_mask mask) {
    return lane_any(mask);
}

MV_INLINE lane_f lane_product(lane_f a, lane_f b) {
    return a * b;
}

MV_INLINE lane_f lane_product_sum(lane_f a, lane_f b, lane_f c) {
    return a * b + c;
}

MV_INLINE int lane_bit_count(unsigned bits) {
    return __builtin_popcount(bits);
}

MV_INLINE int lane_lowest_bit(unsigned bits) {
    return __builtin_ctz(bits);
}

MV_INLINE float lane_reduce_max(lane_f x) {
    return -lane_reduce_min(-x);
}

MV_INLINE lane_f lane_load(const float *from) {
    lane_f x;
    memcpy(&x, from, sizeof x);
    return x;
}

MV_INLINE void lane_store(float *to, lane_f x) {
    memcpy(to, &x, sizeof x);
}

MV_INLINE void lane_store_one(float *to, float x) {
    *to = x;
}

MV_INLINE int32_t mv_load_word(const void *base, size_t offset) {
    int32_t word;
    memcpy(&word, (const char *)base + offset, sizeof word);
    return word;
}

#endif
