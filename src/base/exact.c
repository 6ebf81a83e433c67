#include "base/exact.h"

#include <math.h>

double mv_sin_degrees(double degrees) {
    double turned = remainder(degrees, 360);
    if (fabs(turned) > 90)
        turned = copysign(180, turned) - turned;
    if (fabs(turned) == 90)
        return copysign(1, turned);
    double x = turned * (M_PI / 180), series = 1;
    for (int n = 23; n > 1; n -= 2)
        series = 1 - series * x * x / (n * (n - 1));
    return x * series;
}

double mv_cos_degrees(double degrees) {
    return mv_sin_degrees(90 - fabs(remainder(degrees, 360)));
}

double mv_angle_degrees(double x, double y) {
    double small = fmin(fabs(x), fabs(y)), large = fmax(fabs(x), fabs(y));
    double tangent = large > 0 ? small / large : 0, series = 0;
    /* Halving the angle twice makes the series short. */
    for (int i = 0; i < 2; i++)
        tangent /= 1 + sqrt(1 + tangent * tangent);
    for (int n = 23; n > 0; n -= 2)
        series = 1.0 / n - series * tangent * tangent;
    double degrees = 4 * tangent * series * (180 / M_PI);
    degrees = fabs(y) > fabs(x) ? 90 - degrees : degrees;
    return copysign(x < 0 ? 180 - degrees : degrees, y);
}

double mv_ln(double x) {
    int exponent;
    double mantissa = frexp(x, &exponent);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }
    /* ln m = 2 atanh s */
    double s = (mantissa - 1) / (mantissa + 1), series = 0;
    for (int n = 21; n > 0; n -= 2)
        series = series * s * s + 1.0 / n;
    return 2 * s * series + exponent * M_LN2;
}

double mv_exp(double x) {
    if (!(fabs(x) < 750))
        return x < 0 ? 0 : x * INFINITY;
    /* ln 2 in two parts, of which the first has few enough bits for its multiples to be exact. */
    double doublings = round(x * M_LOG2E);
    double rest = (x - doublings * 0x1.62e42feep-1) - doublings * 0x1.a39ef35793c76p-33, series = 1;
    for (int n = 14; n > 0; n--)
        series = 1 + series * rest / n;
    return ldexp(series, (int)doublings);
}

double mv_cbrt(double x) {
    int exponent;
    frexp(x, &exponent);
    double root = ldexp(1, exponent / 3);
    for (int i = 0; i < 12; i++)
        root += (x / (root * root) - root) / 3;
    return root;
}

double mv_power_of_two_below(double x) {
    int exponent;
    frexp(x, &exponent);
    return ldexp(1, exponent - 1);
}
