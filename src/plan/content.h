/* Where in the world something shows. */
#ifndef MV_PLAN_CONTENT_H
#define MV_PLAN_CONTENT_H

#include "plan/plan.h"

/* All that shows is within about `reach` of the hull of the points. */
typedef struct {
    const mv_vec *points; /* they last as long as the plan */
    size_t count;
    double reach;
    mv_vec centre; /* of their bounds */
} mv_content_hull;

bool mv_content_find(mv_content_hull *content, const mv_plan *plan, mv_error *error);

/* A row of `count` points from `first`, with the `sides` of their small boxes, in a layer's box. */
mv_opacity_query mv_opacity_query_of(mv_vec first, const mv_vec sides[3], int count);

/* The layer as the probe takes it. */
static inline mv_layer mv_layer_for_queries(const mv_plan_layer *planned) {
    mv_layer layer = planned->layer;
    layer.view.extinction = 1;
    return layer;
}

#endif
