/* Colour interpolation in the colour spaces of VTK, which ParaView and Slicer use. */
#ifndef MV_TRANSFER_IMPORT_COLORS_H
#define MV_TRANSFER_IMPORT_COLORS_H

#include "base/error.h"
#include "base/lab.h"

static inline mv_vec mv_mix(mv_vec from, mv_vec to, double fraction) {
    return mv_add(from, mv_scale(mv_sub(to, from), fraction));
}

/* Interpolates `fraction` of the way between two colours. The arguments and the result are in
 * sRGB. */
typedef mv_vec mv_blend_fn(mv_vec from, mv_vec to, double fraction);
mv_blend_fn mv_blend_lab, mv_blend_diverging, mv_blend_hsv, mv_blend_hsv_wrapping;

/* The colour space "Lab/CIEDE2000" follows the perceptually shortest path through a lattice of RGB
 * colours. */
typedef struct mv_color_lattice mv_color_lattice;

enum { MV_LONGEST_COLOR_PATH = 17 * 17 * 17 };

typedef struct {
    size_t count;
    mv_vec colors[MV_LONGEST_COLOR_PATH];
    double fractions[MV_LONGEST_COLOR_PATH]; /* of the path's length at each colour, rising to 1 */
} mv_color_path;

mv_color_lattice *mv_color_lattice_create(mv_error *error); /* the caller frees it */

/* Finds the shortest path between the lattice's colours that are nearest to `from` and `to`. The
 * result is valid until the next call. */
const mv_color_path *mv_shortest_color_path(mv_color_lattice *lattice, mv_vec from, mv_vec to);

#endif
