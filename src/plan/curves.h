/* What an appearance's curves give a value, once its scale, gamma and threshold are applied. */
#ifndef MV_PLAN_CURVES_H
#define MV_PLAN_CURVES_H

#include "plan/appearance.h"

/* The colour and the opacity of a true value. `color` has its own alpha, which multiplies the
 * opacity, and is 0 within the threshold. */
double mv_appearance_at(const mv_appearance *appearance, double value, double color[4]);

/* Whether the curves are to be read as they are, on a linear scale or a logarithmic one. */
static inline bool mv_has_plain_curves(const mv_appearance *appearance) {
    return appearance->scale.kind != MV_SCALE_SYMLOG && !appearance->gamma &&
           !appearance->threshold;
}

/* Gives `linear`, which is zeroed, plain curves on a linear scale that follow the appearance's
 * within `tolerance`. They need suit only the values from `lowest` up. Release it even if this
 * fails. */
bool mv_linearize_curves(mv_appearance *linear, const mv_appearance *appearance, double lowest,
                         double tolerance, mv_error *error);

#endif
