/* What the readers fill a geometry through. It checks the indices and the limits, and turns
 * polygons and strips into triangles. */
#ifndef MV_GEOMETRY_BUILDER_H
#define MV_GEOMETRY_BUILDER_H

#include "base/buffer.h"
#include "geometry/geometry.h"

typedef enum { MV_POLYGON, MV_TRIANGLE_STRIP, MV_POLYLINE } mv_cell_kind;

/* The triangles that stand for a polygon of four or more corners. */
typedef struct {
    uint32_t first, count;
} mv_triangle_fan;

/* Start from zeros. */
typedef struct {
    mv_geometry geometry;
    bool is_lps;           /* the positions and the normals are yet to be turned into RAS */
    size_t surplus_arrays; /* how many were left out for being past the limit */

    uint32_t *corners; /* of the cell that is being added */
    mv_triangle_fan *fans;
    size_t corner_count, fan_count;
    size_t vertex_room, triangle_room, start_room, line_vertex_room, text_room, array_room,
        corner_room, fan_room;
} mv_geometry_builder;

/* As mv_alloc, but this fails if a large block would not fit the machine's free memory. */
void *mv_geometry_alloc(size_t count, size_t item_bytes, mv_error *error);

/* Appends vertices, and returns the first for the caller to fill in; NULL on failure. */
mv_vec *mv_geometry_add_vertices(mv_geometry_builder *builder, size_t count, mv_error *error);

/* Appends a vertex with a copy of its text. A geometry has texts for all its vertices, or none. */
bool mv_geometry_add_point(mv_geometry_builder *builder, mv_vec position, const char *text,
                           mv_error *error);

/* Appends a corner to the current cell. `index` counts from 0 among the `count` vertices that start
 * at `first`. Those may be added later. */
bool mv_geometry_add_corner(mv_geometry_builder *builder, double index, size_t first, size_t count,
                            mv_error *error);

/* Makes triangles or a line of the corners since the last cell. Too few corners make nothing. */
bool mv_geometry_end_cell(mv_geometry_builder *builder, mv_cell_kind kind, mv_error *error);

/* Makes a line of the vertices from the end of the last line up to `end`, unless there are none.
 * This is for formats without indices, and makes the geometry one of lines even so. */
bool mv_geometry_end_line(mv_geometry_builder *builder, size_t end, mv_error *error);

/* These need all the vertices to have been added. Normals start as zeros, colours as opaque white,
 * and an array's values as NaN. Past the limit on arrays, this succeeds and sets *values to NULL.
 */
bool mv_geometry_add_normals(mv_geometry_builder *builder, mv_error *error);
bool mv_geometry_add_colors(mv_geometry_builder *builder, mv_error *error);
bool mv_geometry_add_array(mv_geometry_builder *builder, const char *name, double **values,
                           mv_error *error);

/* A colour's component as a byte, where `full` is the value of full intensity. */
static inline uint8_t mv_color_byte(double component, double full) {
    return component > 0 ? (uint8_t)lround(255 * mv_min(component / full, 1)) : 0;
}

/* Takes the space from 3D Slicer's SPACE=LPS or SPACE=RAS, if the text has either. */
void mv_geometry_find_space(mv_geometry_builder *builder, const void *text, size_t size);
void mv_geometry_set_space(mv_geometry_builder *builder, bool is_lps);

/* Maps the positions into RAS in millimetres. If the map mirrors, the triangles are reversed, so
 * that they keep facing outwards. */
void mv_geometry_place(mv_geometry_builder *builder, const mv_affine *to_ras);

/* Completes the geometry, and moves it out of the builder. */
mv_geometry mv_geometry_finish(mv_geometry_builder *builder);

void mv_geometry_builder_release(mv_geometry_builder *builder);

#endif
