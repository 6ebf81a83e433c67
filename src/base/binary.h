/* Numbers as binary files store them. */
#ifndef MV_BASE_BINARY_H
#define MV_BASE_BINARY_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/linear.h"
#include "base/voxel.h"

/* Whether numbers in this byte order must be reversed for this machine. */
static inline bool mv_needs_swap(bool big_endian) {
    return big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* An unsigned integer of `width` bytes, which is at most 8. */
static inline uint64_t mv_unsigned_at(const uint8_t *bytes, size_t width, bool big_endian) {
    uint64_t word = 0;
    for (size_t i = 0; i < width; i++)
        word = word << 8 | bytes[big_endian ? i : width - 1 - i];
    return word;
}

static inline uint16_t mv_uint16_at(const uint8_t *bytes, bool big_endian) {
    return (uint16_t)mv_unsigned_at(bytes, 2, big_endian);
}

static inline uint32_t mv_uint32_at(const uint8_t *bytes, bool big_endian) {
    return (uint32_t)mv_unsigned_at(bytes, 4, big_endian);
}

static inline int32_t mv_int32_at(const uint8_t *bytes, bool big_endian) {
    return (int32_t)mv_unsigned_at(bytes, 4, big_endian);
}

static inline double mv_float32_at(const uint8_t *bytes, bool big_endian) {
    int32_t word = mv_int32_at(bytes, big_endian);
    float number;
    memcpy(&number, &word, sizeof number);
    return number;
}

static inline double mv_float64_at(const uint8_t *bytes, bool big_endian) {
    uint64_t word = mv_unsigned_at(bytes, sizeof word, big_endian);
    double number;
    memcpy(&number, &word, sizeof number);
    return number;
}

static inline double mv_number_at(const uint8_t *bytes, mv_type type, bool big_endian) {
    if (!mv_needs_swap(big_endian))
        return mv_voxel_at(bytes, type, 0);
    uint8_t swapped[sizeof(double)] = {0};
    for (size_t i = 0, width = mv_types[type].bytes; i < width; i++)
        swapped[i] = bytes[width - 1 - i];
    return mv_voxel_at(swapped, type, 0);
}

static inline mv_vec mv_vec_at(const uint8_t *bytes, mv_type type, bool big_endian) {
    size_t width = mv_types[type].bytes;
    return mv_vec_of(mv_number_at(bytes, type, big_endian),
                     mv_number_at(bytes + width, type, big_endian),
                     mv_number_at(bytes + 2 * width, type, big_endian));
}

/* Converts the bits of a 16-bit float. */
static inline float mv_widen_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31 ? fraction ? NAN : INFINITY
                 : exponent     ? (float)(1024 + fraction) * (float)(1 << exponent) * 0x1p-25f
                                : (float)fraction * 0x1p-24f;
    return half >> 15 ? -size : size;
}

#endif
