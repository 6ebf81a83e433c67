/* Round numbers and tick marks, and how they are written. Logarithms and powers of ten are found by
 * printing and parsing decimal text, which unlike libm gives the same result on every machine. */
#ifndef MV_OVERLAY_NUMBERS_H
#define MV_OVERLAY_NUMBERS_H

#include "scene/overlays.h"
#include "transfer/scale.h"
#include "volume/grid.h"

enum { MV_LABEL_BYTES = 64 };

/* The largest of 1, 2 or 5 times a power of ten that is at most x, for finite x > 0. */
double mv_round_below(double x);

/* Writes a number to at most `digits` significant digits, from 1 to 6: "0.25", "3×10⁻⁷". */
void mv_number_label(double value, int digits, char label[MV_LABEL_BYTES]);

typedef struct {
    double value;
    char label[MV_LABEL_BYTES]; /* empty for a minor tick */
} mv_tick;

typedef struct {
    mv_tick all[160];
    size_t count;
} mv_ticks;

/* Chooses the ticks within `range`: those that the scene lists, or about as many round values as it
 * asks for. */
void mv_ticks_choose(mv_ticks *ticks, const mv_scene_ticks *asked, mv_value_range range,
                     mv_value_scale scale);

#endif
