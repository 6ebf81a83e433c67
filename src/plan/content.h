/* The outline of a plan's content: where in the world something is opaque enough to be seen. */
#ifndef MV_PLAN_CONTENT_H
#define MV_PLAN_CONTENT_H

#include "plan/plan.h"

/* Everything visible lies within about `reach` world units of the convex hull of the points. */
typedef struct {
    const mv_vec *points; /* in world space; they last as long as the plan */
    size_t count;
    double reach;
    mv_vec centre; /* of the points' bounding box */
} mv_content_hull;

/* Finds the hull by sampling the layers' opacity, or takes it from the cache. It has no points if
 * nothing is visible. */
bool mv_content_find(mv_content_hull *content, const mv_plan *plan, mv_error *error);

/* An opacity query for a row of `count` points that starts at `first`. Each point stands for a
 * small box with edges `sides`, and sides[0] leads to the next point. All are in a layer's box
 * coordinates. */
mv_opacity_query mv_opacity_query_of(mv_vec first, const mv_vec sides[3], int count);

/* A copy of the layer for opacity queries, which then return the table's extinction unscaled. */
static inline mv_layer mv_layer_for_queries(const mv_plan_layer *planned) {
    mv_layer layer = planned->layer;
    layer.view.extinction = 1;
    return layer;
}

#endif
