/* Smooth normals for the corners of a mesh's triangles. */
#ifndef MV_GEOMETRY_NORMALS_H
#define MV_GEOMETRY_NORMALS_H

#include "geometry/geometry.h"

typedef struct {
    float normal[3]; /* of unit length */
    float angles[3]; /* at its corners */
    bool has_area;
} mv_face;

/* The triangles around each vertex. */
typedef struct {
    const mv_geometry *mesh;
    mv_face *faces;
    /* Vertex v has the corners from starts[v] to starts[v + 1], each as 3 x triangle + corner. */
    uint32_t *starts, *corners;
} mv_adjacency;

/* `scale` takes the mesh's lengths to moderate numbers. Release the result even if this fails. */
bool mv_adjacency_build(mv_adjacency *adjacency, const mv_geometry *mesh, double scale,
                        const mv_context *context, mv_error *error);
void mv_adjacency_release(mv_adjacency *adjacency);

/* The file's normal at a corner of a triangle that has an area. Where that has none, it is the mean
 * over the triangles around the vertex that lie on the same side of any crease, weighted by their
 * angles there. */
mv_vec mv_corner_normal(const mv_adjacency *adjacency, size_t triangle, int corner);

#endif
