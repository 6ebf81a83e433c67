/* Units of length. */
#ifndef MV_BASE_UNITS_H
#define MV_BASE_UNITS_H

/* How many millimetres the unit is, under any of its usual spellings; 0 if it is not one. */
double mv_unit_in_mm(const char *name);

/* The short name of the unit that mv_unit_in_mm gave this for. */
const char *mv_unit_name(double mm);

#endif
