/* Meshes, lines and points, and the files that hold them or their per-vertex values. Messages omit
 * the file's path. */
#ifndef MV_GEOMETRY_GEOMETRY_H
#define MV_GEOMETRY_GEOMETRY_H

#include "base/bounds.h"
#include "base/context.h"
#include "base/label.h"
#include "base/path_list.h"

enum {
    MV_MAX_VERTICES = INT32_MAX, /* also the most triangles, lines, or vertices along all lines */
    MV_MAX_VERTEX_ARRAYS = 256,
};

typedef enum { MV_GEOMETRY_MESH, MV_GEOMETRY_LINES, MV_GEOMETRY_POINTS } mv_geometry_kind;

/* A number for each vertex, under the file's name for it. */
typedef struct {
    char *name;
    double *values;
} mv_vertex_array;

/* A geometry owns all that it points to but `format`. It may have no vertices. Every index is below
 * `vertex_count`, but a position may be NaN or infinite, and a triangle degenerate. */
typedef struct {
    const char *format; /* the format's name, for people */
    mv_geometry_kind kind;
    size_t vertex_count;
    mv_vec *positions; /* in RAS if `has_space`, else as they stand in the file */
    bool has_space;    /* the file or its format says which anatomical space it is in */
    bool is_in_mm;     /* false if neither states a unit of length */

    size_t triangle_count; /* 0 unless this is a mesh */
    uint32_t (*triangles)[3];

    /* Line i runs through line_vertices[line_starts[i]] up to, but without,
     * line_vertices[line_starts[i + 1]]. It has at least one vertex. */
    size_t line_count;       /* 0 unless these are lines */
    uint32_t *line_starts;   /* NULL unless these are lines */
    uint32_t *line_vertices; /* NULL if the lines run through the vertices in order */

    /* Each of these three has an item for each vertex, or is NULL if the file has none. */
    float (*normals)[3];  /* of any length, which may be 0 or NaN */
    uint8_t (*colors)[4]; /* red, green, blue and alpha */
    char **texts;         /* in UTF-8; "" for a point without one */

    mv_vertex_array *arrays;
    size_t array_count;

    mv_path_list further_files; /* those that were read beside the file itself */
} mv_geometry;

/* An overlay: a value for each vertex of a geometry, from a file of its own. */
typedef struct {
    const char *format;
    size_t count;
    double *values;
    bool is_labels; /* the values are label numbers, and NaN for a vertex without a label */
    /* The file's table, sorted by number, with each number once. The names belong to the labels. */
    mv_label *labels;
    size_t label_count;
    mv_path_list further_files;
} mv_vertex_values;

typedef enum { MV_HOLDS_OTHER, MV_HOLDS_GEOMETRY, MV_HOLDS_VALUES } mv_file_content;

/* Finds what a file holds, mostly from its first bytes. It is MV_HOLDS_OTHER for a volume, a scene,
 * a folder, a pipe, and a file that cannot be opened. So it is that too for an overlay in a format
 * of volumes, although mv_vertex_values_read takes such a file. This fails only if the machine
 * does. */
bool mv_find_file_content(const mv_context *context, const char *path, mv_file_content *content,
                          mv_error *error);

/* This asks the same, and is false after a failure. */
bool mv_is_geometry_file(const mv_context *context, const char *path);

/* After a failure there is nothing to release. Warnings, which name the path, go to the log. */
bool mv_geometry_read(const mv_context *context, const char *path, mv_geometry *geometry,
                      mv_error *error);
void mv_geometry_release(mv_geometry *geometry);

/* As mv_geometry_read. This refuses any number of values but `vertex_count`, unless that is 0. */
bool mv_vertex_values_read(const mv_context *context, const char *path, size_t vertex_count,
                           mv_vertex_values *values, mv_error *error);
void mv_vertex_values_release(mv_vertex_values *values);

/* The memory that the geometry holds. */
size_t mv_geometry_bytes(const mv_geometry *geometry);

/* The bounds of the finite vertices. They are empty if there are none. */
mv_bounds mv_geometry_bounds(const mv_geometry *geometry);

static inline bool mv_is_finite_vertex(mv_vec position) {
    return isfinite(position.x) && isfinite(position.y) && isfinite(position.z);
}

/* The vertex at a place along the lines, as `line_starts` counts places. */
static inline uint32_t mv_line_vertex(const mv_geometry *geometry, uint32_t place) {
    return geometry->line_vertices ? geometry->line_vertices[place] : place;
}

#endif
