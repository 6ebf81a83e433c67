/* The layers of geometry, and their surfaces as the host sees them. */
#ifndef MV_PLAN_GEOMETRY_LAYER_H
#define MV_PLAN_GEOMETRY_LAYER_H

#include "plan/builder.h"

/* The flags that say what an item's primitives are, and where its colours come from. */
mv_flags mv_geometry_flags(const mv_scene_geometry *item, const mv_geometry_asset *loaded);

/* Fills a layer's own slot, and that of its vertices' colours. */
bool mv_fill_geometry_slot(const mv_plan_builder *builder, size_t index, mv_error *error);

/* The colour that a vertex has from its file, its label or its value. It is transparent if it has
 * none. */
void mv_color_of_vertex(const mv_plan_layer *planned, size_t vertex, double color[4]);

/* Whether a layer's clip planes remove a point of its box. */
bool mv_is_clipped(const mv_plan *plan, const mv_plan_layer *planned, mv_vec point);

/* Calls `visit` for points in the world that cover the layer's unclipped surface about `spacing`
 * apart, with the area that each stands for. A thin sphere or tube gets points at its centre. */
typedef void mv_surface_visitor(void *user, mv_vec point, double area);
void mv_sample_surface(const mv_plan *plan, const mv_plan_layer *planned, double spacing,
                       mv_surface_visitor *visit, void *user);

#endif
