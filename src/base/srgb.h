/* Conversion between sRGB-encoded components and linear light, both from 0 to 1. */
#ifndef MV_BASE_SRGB_H
#define MV_BASE_SRGB_H

#include "base/exact.h"

static inline double mv_srgb_to_linear(double stored) {
    return stored > 0.04045 ? mv_exp(2.4 * mv_ln((stored + 0.055) / 1.055)) : stored / 12.92;
}

static inline double mv_srgb_from_linear(double light) {
    return light > 0.0031308 ? 1.055 * mv_exp(mv_ln(light) / 2.4) - 0.055 : 12.92 * light;
}

#endif
