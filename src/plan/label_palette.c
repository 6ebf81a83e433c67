/* Colours for labels that have none, picked in Oklab, where equal steps look about equal. */
#include "base/exact.h"
#include "base/srgb.h"
#include "plan/label_table_search.h"

void mv_automatic_label_color(int64_t number, size_t layer, double color[4]) {
    /* Each hue is a golden angle from the last. Hues come close again after 8, 13, 21 or 34
     * numbers, and then the lightness or the chroma differs. None is dark or pale enough to be
     * lost on black or on white. */
    static const double lightnesses[] = {0.79, 0.66, 0.58}, chromas[] = {0.12, 0.16};
    enum { LAYER_STRIDE = 19, FIRST_HUE = 250 };
    uint64_t index = (uint64_t)number + LAYER_STRIDE * layer;
    double hue = FIRST_HUE + (double)(index * 0x61c8864680b583ebU >> 32) * (360 * 0x1p-32);
    double chroma = chromas[index % 2];
    mv_vec lab = mv_vec_of(lightnesses[index % 3], chroma * mv_cos_degrees(hue),
                           chroma * mv_sin_degrees(hue));

    static const mv_vec oklab_to_lms[] = {
        {{1, 0.3963378, 0.2158038}}, {{1, -0.1055613, -0.0638542}}, {{1, -0.0894842, -1.2914855}}};
    static const mv_vec lms_to_linear_rgb[] = {{{4.0767417, -3.3077116, 0.2309699}},
                                               {{-1.2684380, 2.6097574, -0.3413194}},
                                               {{-0.0041961, -0.7034186, 1.7076147}}};
    mv_vec lms;
    for (int c = 0; c < 3; c++) {
        double root = mv_dot(oklab_to_lms[c], lab);
        lms.at[c] = root * root * root;
    }
    /* Rounded to 8 bits, so that "#rrggbb" can state the same colour. */
    for (int c = 0; c < 3; c++)
        color[c] =
            round(255 * mv_srgb_from_linear(mv_clamp(mv_dot(lms_to_linear_rgb[c], lms), 0, 1))) /
            255;
    color[3] = 1;
}
