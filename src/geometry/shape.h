/* A shape is a geometry's primitives as the kernel reads them (mv_layer_geometry): triangles,
 * spheres or the segments of tubes, with their bounding-volume hierarchy. */
#ifndef MV_GEOMETRY_SHAPE_H
#define MV_GEOMETRY_SHAPE_H

#include "geometry/geometry.h"
#include "kernel/data.h"

typedef struct {
    mv_geometry_kind kind;
    /* The longest side of its box is from 128 to 256 box units long, wherever the geometry lies. */
    mv_affine box_to_geometry;
    mv_vec size;
    mv_layer_geometry layout;
    mv_indexed_point *rows;
    size_t row_count, primitive_count;
    size_t left_out; /* primitives that are degenerate, or have a vertex that is no number */
} mv_shape;

/* `placement` is applied to the vertices first, and `radius` is a length after that. Release the
 * shape even if this fails. */
bool mv_shape_build(mv_shape *shape, const mv_geometry *geometry, const mv_affine *placement,
                    double radius, const mv_context *context, mv_error *error);
void mv_shape_release(mv_shape *shape);

static inline size_t mv_vertices_per_primitive(mv_geometry_kind kind) {
    return kind == MV_GEOMETRY_MESH ? 3 : kind == MV_GEOMETRY_LINES ? 2 : 1;
}

static inline const mv_indexed_point *mv_shape_vertices(const mv_shape *shape, size_t primitive) {
    return shape->rows + shape->layout.first_vertex +
           primitive * mv_vertices_per_primitive(shape->kind);
}

static inline mv_vec mv_position_of(const mv_indexed_point *point) {
    return mv_vec_of(point->at[0], point->at[1], point->at[2]);
}

/* Calls `visit` for at least each primitive that meets these bounds in the shape's box. */
void mv_shape_query(const mv_shape *shape, mv_bounds bounds,
                    void (*visit)(void *user, size_t primitive), void *user);

#endif
