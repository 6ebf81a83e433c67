/* Building a bounding-volume hierarchy by the binned surface-area heuristic. */
#ifndef MV_GEOMETRY_BVH_H
#define MV_GEOMETRY_BVH_H

#include "base/context.h"
#include "kernel/data.h"

typedef float mv_float_vector __attribute__((vector_size(4 * sizeof(float))));

/* The box of a primitive. The fourth value of `low` is the caller's, and that of `high` is not
 * used. */
typedef struct {
    mv_float_vector low, high;
} mv_primitive_box;

typedef struct {
    mv_bvh_node *nodes; /* the root is first; the caller frees them */
    size_t node_count;
} mv_bvh;

/* Builds the hierarchy of at least one box, and sorts the boxes into the order of its leaves. The
 * result does not depend on the number of threads. */
bool mv_bvh_build(mv_bvh *bvh, mv_primitive_box *boxes, size_t count, const mv_context *context,
                  mv_error *error);

#endif
