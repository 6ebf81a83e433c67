/* The ways in which VTK, and so ParaView and Slicer, goes from one colour to another. */
#ifndef MV_TRANSFER_IMPORT_COLORS_H
#define MV_TRANSFER_IMPORT_COLORS_H

#include "base/error.h"
#include "base/linear.h"

/* CIELAB under D65, with VTK's rounded constants. A colour beyond sRGB is scaled into it. */
mv_vec mv_lab_of_rgb(mv_vec rgb);
mv_vec mv_rgb_of_lab(mv_vec lab);

static inline mv_vec mv_mix(mv_vec from, mv_vec to, double share) {
    return mv_add(from, mv_scale(mv_sub(to, from), share));
}

/* The colour that is `share` of the way. All three are in RGB. */
typedef mv_vec mv_blend_fn(mv_vec from, mv_vec to, double share);
mv_blend_fn mv_blend_lab, mv_blend_diverging, mv_blend_hsv, mv_blend_hsv_wrapping;

/* "Lab/CIEDE2000" takes the way that looks shortest, through a lattice of colours. */
typedef struct mv_color_lattice mv_color_lattice;

enum { MV_LONGEST_COLOR_PATH = 17 * 17 * 17 };

typedef struct {
    size_t count;
    mv_vec colors[MV_LONGEST_COLOR_PATH];
    double shares[MV_LONGEST_COLOR_PATH]; /* of the whole way, rising to 1 */
} mv_color_path;

mv_color_lattice *mv_color_lattice_create(mv_error *error); /* for free() */

/* Between the lattice's colours nearest to these two. Valid until the next call. */
const mv_color_path *mv_shortest_color_path(mv_color_lattice *lattice, mv_vec from, mv_vec to);

#endif
