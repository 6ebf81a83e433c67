/* Units of length. */
#ifndef MV_BASE_UNITS_H
#define MV_BASE_UNITS_H

/* How many millimetres the unit is, under any of its usual spellings; 0 if it is not one. */
double mv_unit_in_mm(const char *name);

/* The same for a format that prescribes its symbols, where "Mm" is not "mm". It knows more. */
double mv_unit_symbol_in_mm(const char *symbol);

/* The unit that mv_unit_in_mm gave this for, as it is typed and as it is printed. */
const char *mv_unit_name(double mm);
const char *mv_unit_symbol(double mm);

#endif
