/* Units of length. */
#ifndef MV_BASE_UNITS_H
#define MV_BASE_UNITS_H

/* How many millimetres the unit is, under any of its usual spellings; 0 if it is not one. */
double mv_unit_in_mm(const char *name);

/* As mv_unit_in_mm, for a format that prescribes its symbols, where "Mm" is not "mm". This also
 * knows all the other lengths in OME's schema. */
double mv_unit_symbol_in_mm(const char *symbol);

/* The unit that is `mm` millimetres long, where `mm` came from mv_unit_in_mm. The name is for
 * typing, as "um", and the symbol is for printing, as "µm". */
const char *mv_unit_name(double mm);
const char *mv_unit_symbol(double mm);

#endif
