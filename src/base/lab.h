/* The colour space CIELAB. */
#ifndef MV_BASE_LAB_H
#define MV_BASE_LAB_H

#include "base/linear.h"

/* Conversions between sRGB and CIELAB under D65, with VTK's rounded constants. A colour outside the
 * sRGB gamut is scaled into it. */
mv_vec mv_lab_of_rgb(mv_vec rgb);
mv_vec mv_rgb_of_lab(mv_vec lab);

#endif
