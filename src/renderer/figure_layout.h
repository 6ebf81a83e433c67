/* Lays out a figure whose subfigures have their worlds: its overlays, cells and cameras. */
#ifndef MV_RENDERER_FIGURE_LAYOUT_H
#define MV_RENDERER_FIGURE_LAYOUT_H

#include "renderer/figure.h"

/* `scene` is the one that has the `panels`, or else that of the only world. */
bool mv_lay_out_figure(mv_figure *figure, const mv_scene *scene, mv_error *error);

#endif
