/* Units of length. */
#ifndef MV_BASE_UNITS_H
#define MV_BASE_UNITS_H

/* How many millimetres the unit is, under any of its usual spellings; 0 if it is not one. */
double mv_unit_in_mm(const char *name);

#endif
