/* An estimate of the work in a picture, by which a back end is chosen. It reads no clock, so a
 * command makes the same choice each time. It is seldom wrong by more than a factor of two. */
#ifndef MV_VIEW_COST_H
#define MV_VIEW_COST_H

#include "view/viewport.h"

/* The time that one core of a recent processor needs to draw the viewport's panel, in ms. */
double mv_estimate_core_ms(const mv_viewport *viewport);

#endif
