#include "transfer/import_colors.h"

#include "base/exact.h"

#define DEGREES (180 / M_PI)

mv_vec mv_blend_lab(mv_vec from, mv_vec to, double fraction) {
    return mv_rgb_of_lab(mv_mix(mv_lab_of_rgb(from), mv_lab_of_rgb(to), fraction));
}

/* Lab in polar form, as in Moreland, "Diverging color maps for scientific visualization". */
typedef struct {
    double magnitude, saturation, hue; /* the angles in degrees */
} polar;

#define GRAYISH (0.05 * DEGREES)

static polar polar_of(mv_vec rgb) {
    mv_vec lab = mv_lab_of_rgb(rgb);
    polar color = {.magnitude = mv_length(lab)};
    if (color.magnitude > 0.001)
        color.saturation = mv_angle_degrees(lab.x, sqrt(lab.y * lab.y + lab.z * lab.z));
    if (color.saturation > 0.001 * DEGREES)
        color.hue = mv_angle_degrees(lab.y, lab.z);
    return color;
}

/* A gray has no hue, so it gets the one that makes the ramp to `vivid` perceptually even. This is
 * Moreland's AdjustHue. */
static void adjust_hue(polar *gray, polar vivid) {
    if (gray->saturation >= GRAYISH || vivid.saturation <= GRAYISH)
        return;
    gray->hue = vivid.hue;
    if (vivid.magnitude >= gray->magnitude - 0.1)
        return;
    double spin = vivid.saturation *
                  sqrt(gray->magnitude * gray->magnitude - vivid.magnitude * vivid.magnitude) /
                  (vivid.magnitude * mv_sin_degrees(vivid.saturation));
    gray->hue += vivid.hue > -54 ? spin : -spin;
}

mv_vec mv_blend_diverging(mv_vec from, mv_vec to, double fraction) {
    polar a = polar_of(from), b = polar_of(to);
    if (mv_min(a.saturation, b.saturation) > GRAYISH &&
        fabs(remainder(a.hue - b.hue, 360)) > 59.4) {
        polar pale = {.magnitude = mv_max(88, mv_max(a.magnitude, b.magnitude))};
        *(fraction < 0.5 ? &b : &a) = pale;
        fraction = 2 * fraction - (fraction >= 0.5);
    }
    adjust_hue(&a, b);
    adjust_hue(&b, a);
    b.hue = a.hue + remainder(b.hue - a.hue, 360); /* the short way round */
    mv_vec mixed = mv_mix(mv_vec_of(a.magnitude, a.saturation, a.hue),
                          mv_vec_of(b.magnitude, b.saturation, b.hue), fraction);
    double chroma = mixed.x * mv_sin_degrees(mixed.y);
    return mv_rgb_of_lab(mv_vec_of(mixed.x * mv_cos_degrees(mixed.y),
                                   chroma * mv_cos_degrees(mixed.z),
                                   chroma * mv_sin_degrees(mixed.z)));
}

/* The hue counts sixths of a turn. */
static mv_vec hsv_of(mv_vec rgb) {
    int top = rgb.x >= rgb.y && rgb.x >= rgb.z ? 0 : rgb.y >= rgb.z ? 1 : 2;
    double value = rgb.at[top], spread = value - mv_min(rgb.x, mv_min(rgb.y, rgb.z));
    if (spread == 0)
        return mv_vec_of(0, 0, value);
    double hue = 2 * top + (rgb.at[(top + 1) % 3] - rgb.at[(top + 2) % 3]) / spread;
    return mv_vec_of(hue < 0 ? hue + 6 : hue, spread / value, value);
}

static mv_vec rgb_of_hsv(mv_vec hsv) {
    mv_vec rgb;
    for (int c = 0; c < 3; c++)
        rgb.at[c] = hsv.z * (1 - hsv.y * mv_clamp(fabs(remainder(hsv.x - 2 * c, 6)) - 1, 0, 1));
    return rgb;
}

mv_vec mv_blend_hsv(mv_vec from, mv_vec to, double fraction) {
    return rgb_of_hsv(mv_mix(hsv_of(from), hsv_of(to), fraction));
}

mv_vec mv_blend_hsv_wrapping(mv_vec from, mv_vec to, double fraction) {
    mv_vec a = hsv_of(from), b = hsv_of(to);
    if (fabs(a.x - b.x) > 3)
        (a.x > b.x ? &a : &b)->x -= 6;
    return rgb_of_hsv(mv_mix(a, b, fraction));
}
