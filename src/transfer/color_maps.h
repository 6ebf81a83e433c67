/* The built-in colour maps. */
#ifndef MV_TRANSFER_COLOR_MAPS_H
#define MV_TRANSFER_COLOR_MAPS_H

#include "base/text.h"
#include "transfer/curve.h"

extern const mv_names mv_color_maps;

/* In both functions, a name that ends in _r means the reverse of a map. */
bool mv_is_color_map(const char *name);
bool mv_color_map_load(mv_curve *curve, const char *name, mv_error *error);

#endif
