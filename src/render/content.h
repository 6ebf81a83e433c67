/* Where in the world something shows. */
#ifndef MV_RENDER_CONTENT_H
#define MV_RENDER_CONTENT_H

#include "render/plan.h"

/* All that shows is within about `reach` of the hull of the points. */
typedef struct {
    const mv_vec *points; /* they last as long as the plan */
    size_t count;
    double reach;
    mv_vec centre; /* of their bounds */
} mv_content;

bool mv_content_find(mv_content *content, const mv_plan *plan, mv_error *error);

/* A row of `count` points from `first`, with the `sides` of their small boxes, in a layer's box. */
mv_probe_row mv_probe_row_of(mv_vec first, const mv_vec sides[3], int count);

/* The layer as the probe takes it. */
static inline mv_layer mv_probed_layer(const mv_plan_layer *planned) {
    mv_layer layer = planned->layer;
    layer.view.extinction = 1;
    return layer;
}

#endif
