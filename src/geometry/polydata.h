/* VTK's polygonal data, as the readers of its legacy and XML files describe it before any array is
 * decoded. */
#ifndef MV_GEOMETRY_POLYDATA_H
#define MV_GEOMETRY_POLYDATA_H

#include "format/vtk_array.h"
#include "geometry/formats.h"

enum { MV_CELL_KIND_COUNT = MV_POLYLINE + 1 };

/* How a file says where each cell's indices end. */
typedef enum {
    MV_CELLS_COUNTED, /* each cell's indices follow their count, and there are no offsets */
    MV_CELLS_BOUNDED, /* the offsets are a 0, and then the ends */
    MV_CELLS_ENDED,   /* the offsets are the ends */
} mv_cell_layout;

/* An array that the file lacks has no components. */
typedef struct {
    mv_cell_layout layout;
    size_t count;
    mv_vtk_array offsets, connectivity;
    size_t connectivity_count; /* MV_CELLS_ENDED leaves this to the last offset */
} mv_polydata_cells;

typedef struct {
    size_t point_count;
    mv_vtk_array points;
    mv_polydata_cells cells[MV_CELL_KIND_COUNT];
    size_t first_vertex; /* set when the piece is read */
} mv_polydata_piece;

typedef struct {
    char *name;
    size_t piece;
    bool is_normals;
    mv_vtk_array data;
} mv_point_array;

/* Start from zeros. */
typedef struct {
    mv_polydata_piece *pieces;
    mv_point_array *arrays;
    size_t piece_count, piece_room, array_count, array_room;
} mv_polydata;

/* Appends an empty piece, and returns it; NULL on failure. */
mv_polydata_piece *mv_polydata_add_piece(mv_polydata *polydata, mv_error *error);

/* Lists an array of the last piece's point data, unless it is of no use. The name is copied. */
bool mv_polydata_add_array(mv_polydata *polydata, const char *name, bool is_normals,
                           mv_vtk_array data, mv_error *error);

bool mv_polydata_read(mv_polydata *polydata, const mv_geometry_file *file,
                      mv_geometry_builder *builder, mv_error *error);

void mv_polydata_release(mv_polydata *polydata);

/* Refuses another kind of data set, by the file's name for it. */
bool mv_polydata_fail_kind(const char *kind, mv_error *error);

#endif
