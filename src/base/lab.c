#include "base/lab.h"

#include "base/exact.h"
#include "base/srgb.h"

static const mv_vec white = {{0.9505, 1, 1.089}};

mv_vec mv_lab_of_rgb(mv_vec rgb) {
    static const mv_vec to_xyz[] = {
        {{0.4124, 0.3576, 0.1805}}, {{0.2126, 0.7152, 0.0722}}, {{0.0193, 0.1192, 0.9505}}};
    mv_vec light, root;
    for (int c = 0; c < 3; c++)
        light.at[c] = mv_srgb_to_linear(rgb.at[c]);
    for (int c = 0; c < 3; c++) {
        double fraction = mv_dot(to_xyz[c], light) / white.at[c];
        root.at[c] = fraction > 0.008856 ? mv_cbrt(fraction) : 7.787 * fraction + 16.0 / 116;
    }
    return mv_vec_of(116 * root.y - 16, 500 * (root.x - root.y), 200 * (root.y - root.z));
}

mv_vec mv_rgb_of_lab(mv_vec lab) {
    static const mv_vec to_light[] = {
        {{3.2406, -1.5372, -0.4986}}, {{-0.9689, 1.8758, 0.0415}}, {{0.0557, -0.2040, 1.0570}}};
    double middle = (lab.x + 16) / 116, brightest = 1;
    mv_vec root = mv_vec_of(middle + lab.y / 500, middle, middle - lab.z / 200), xyz, rgb;
    for (int c = 0; c < 3; c++) {
        double cube = root.at[c] * root.at[c] * root.at[c];
        xyz.at[c] = white.at[c] * (cube > 0.008856 ? cube : (root.at[c] - 16.0 / 116) / 7.787);
    }
    for (int c = 0; c < 3; c++) {
        rgb.at[c] = mv_max(mv_srgb_from_linear(mv_dot(to_light[c], xyz)), 0);
        brightest = mv_max(brightest, rgb.at[c]);
    }
    return mv_scale(rgb, 1 / brightest);
}
