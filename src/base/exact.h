/* Transcendental functions built from + - * / alone, so that they give the same bits everywhere.
 * Those of libm differ in the last bit from machine to machine, so nothing on the way to a pixel
 * may use them. (sqrt is correctly rounded, and may be used.) */
#ifndef MV_BASE_EXACT_H
#define MV_BASE_EXACT_H

/* Exactly 0 and ±1 at multiples of 90 degrees. */
double mv_sin_degrees(double degrees);
double mv_cos_degrees(double degrees);

/* As atan2(y, x), in degrees from -180 to 180; 0 for the origin. */
double mv_angle_degrees(double x, double y);

/* For finite x > 0. */
double mv_ln(double x);
double mv_cbrt(double x);

/* For any x: 0 or infinity where the result is beyond a double. */
double mv_exp(double x);

/* The largest power of two that is at most x, for finite x > 0. */
double mv_power_of_two_below(double x);

#endif
