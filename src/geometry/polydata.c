#include "geometry/polydata.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { MAX_PIECES = 1 << 16, MAX_ARRAYS = 1 << 20, MAX_COMPONENTS = 4 };

static const char *const cell_names[MV_CELL_KIND_COUNT] = {
    [MV_POLYGON] = "polygon", [MV_TRIANGLE_STRIP] = "strip", [MV_POLYLINE] = "line"};

bool mv_polydata_fail_kind(const char *kind, mv_error *error) {
    return mv_fail(error,
                   "it holds VTK's %.40s, and not polygonal data; list an image under \"volumes\", "
                   "or apply ParaView's filter Extract Surface and save that as .vtp",
                   kind);
}

mv_polydata_piece *mv_polydata_add_piece(mv_polydata *polydata, mv_error *error) {
    if (!(polydata->piece_count < MAX_PIECES ||
          mv_fail(error, "it has more than the limit of %d pieces", MAX_PIECES)) ||
        !mv_reserve(&polydata->pieces, &polydata->piece_room, polydata->piece_count + 1,
                    sizeof *polydata->pieces, error))
        return NULL;
    polydata->pieces[polydata->piece_count] = (mv_polydata_piece){0};
    return &polydata->pieces[polydata->piece_count++];
}

bool mv_polydata_add_array(mv_polydata *polydata, const char *name, bool is_normals,
                           mv_vtk_array data, mv_error *error) {
    if (!data.components || data.components > MAX_COMPONENTS)
        return true;
    if (polydata->array_count == MAX_ARRAYS)
        return mv_fail(error, "it has more than the limit of %d arrays", MAX_ARRAYS);
    mv_point_array array = {NULL, polydata->piece_count - 1, is_normals && data.components == 3,
                            data};
    if (!mv_reserve(&polydata->arrays, &polydata->array_room, polydata->array_count + 1,
                    sizeof array, error) ||
        !(array.name = mv_format(error, "%s", name)))
        return false;
    polydata->arrays[polydata->array_count++] = array;
    return true;
}

/* An array's decoded values. */
typedef struct {
    uint8_t *bytes;
    mv_type type;
} numbers;

static double number_at(numbers array, size_t index) {
    return mv_voxel_at(array.bytes, array.type, index);
}

/* The caller frees the bytes, even if this fails. */
static bool decode(const mv_geometry_file *file, const mv_vtk_array *array, size_t count,
                   numbers *out, mv_error *error) {
    *out = (numbers){NULL, array->type};
    if (count && !array->components)
        return mv_fail(error, "the array is missing");
    return (!count || mv_vtk_array_check(array, mv_geometry_contents(file), count, error)) &&
           (out->bytes = mv_geometry_alloc(count, mv_types[array->type].bytes, error)) &&
           (!count || mv_vtk_array_decode(array, mv_geometry_buffer(file), count,
                                          file->head.context, out->bytes, error));
}

static bool read_points(const mv_geometry_file *file, mv_polydata_piece *piece,
                        mv_geometry_builder *builder, mv_error *error) {
    piece->first_vertex = builder->geometry.vertex_count;
    if (piece->point_count && piece->points.components != 3)
        return mv_fail(error, "expected an array of three components");
    numbers coordinates;
    mv_vec *positions = decode(file, &piece->points, 3 * piece->point_count, &coordinates, error)
                            ? mv_geometry_add_vertices(builder, piece->point_count, error)
                            : NULL;
    for (size_t i = 0; positions && i < piece->point_count; i++)
        for (size_t a = 0; a < 3; a++)
            positions[i].at[a] = number_at(coordinates, 3 * i + a);
    free(coordinates.bytes);
    return positions != NULL;
}

typedef struct {
    const mv_polydata_piece *piece;
    mv_cell_kind kind;
    numbers offsets, indices;
    size_t index_count, next_index;
} cell_reader;

static bool read_cell(cell_reader *reader, size_t cell, mv_geometry_builder *builder,
                      mv_error *error) {
    const mv_polydata_piece *piece = reader->piece;
    mv_cell_layout layout = piece->cells[reader->kind].layout;
    double end = INFINITY;
    if (layout != MV_CELLS_COUNTED) {
        end = number_at(reader->offsets, cell + (layout == MV_CELLS_BOUNDED));
    } else if (reader->next_index < reader->index_count) {
        end = number_at(reader->indices, reader->next_index++);
        end += (double)reader->next_index;
    }
    if (!(end >= (double)reader->next_index && end <= (double)reader->index_count))
        return mv_fail(error, "its corners do not lie within the list of %zu", reader->index_count);
    for (; reader->next_index < (size_t)end; reader->next_index++)
        if (!mv_geometry_add_corner(builder, number_at(reader->indices, reader->next_index),
                                    piece->first_vertex, piece->point_count, error))
            return false;
    return mv_geometry_end_cell(builder, reader->kind, error);
}

static bool read_cells(const mv_geometry_file *file, const mv_polydata_piece *piece,
                       mv_cell_kind kind, mv_geometry_builder *builder, mv_error *error) {
    const mv_polydata_cells *cells = &piece->cells[kind];
    cell_reader reader = {piece, kind, .index_count = cells->connectivity_count};
    bool ok = cells->layout == MV_CELLS_COUNTED ||
              decode(file, &cells->offsets, cells->count + (cells->layout == MV_CELLS_BOUNDED),
                     &reader.offsets, error) ||
              mv_error_context(error, "the offsets of its %ss", cell_names[kind]);
    if (ok && cells->layout == MV_CELLS_ENDED) {
        double last = number_at(reader.offsets, cells->count - 1);
        reader.index_count = last > 0 ? (size_t)mv_min(last, 1e15) : 0;
    }
    ok = ok && (decode(file, &cells->connectivity, reader.index_count, &reader.indices, error) ||
                mv_error_context(error, "the connectivity of its %ss", cell_names[kind]));
    for (size_t i = 0; ok && i < cells->count; i++)
        ok = read_cell(&reader, i, builder, error) ||
             mv_error_context(error, "%s %zu of %zu", cell_names[kind], i + 1, cells->count);
    free(reader.offsets.bytes);
    free(reader.indices.bytes);
    return ok;
}

/* The pieces share the arrays of one name. */
static bool find_values(mv_geometry_builder *builder, const char *name, double **values,
                        mv_error *error) {
    const mv_geometry *geometry = &builder->geometry;
    for (size_t i = 0; i < geometry->array_count; i++) {
        *values = geometry->arrays[i].values;
        if (strcmp(geometry->arrays[i].name, name) == 0)
            return true;
    }
    return mv_geometry_add_array(builder, name, values, error);
}

/* A vector's value is its length. */
static double value_of(numbers array, size_t tuple, size_t components) {
    double squares = 0;
    for (size_t i = tuple * components; i < (tuple + 1) * components; i++)
        squares += number_at(array, i) * number_at(array, i);
    return components == 1 ? number_at(array, tuple) : sqrt(squares);
}

static bool read_point_array(const mv_geometry_file *file, const mv_polydata_piece *piece,
                             const mv_point_array *array, bool is_colors,
                             mv_geometry_builder *builder, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    size_t components = array->data.components;
    double *values = NULL;
    numbers stored;
    bool ok = decode(file, &array->data, piece->point_count * components, &stored, error) &&
              (array->is_normals ? mv_geometry_add_normals(builder, error)
               : is_colors       ? mv_geometry_add_colors(builder, error)
                                 : find_values(builder, array->name, &values, error));
    for (size_t i = 0, vertex = piece->first_vertex; ok && i < piece->point_count; i++, vertex++) {
        if (values)
            values[vertex] = value_of(stored, i, components);
        else if (is_colors)
            memcpy(geometry->colors[vertex], stored.bytes + i * components, components);
        for (size_t a = 0; array->is_normals && a < 3; a++)
            geometry->normals[vertex][a] = (float)number_at(stored, 3 * i + a);
    }
    free(stored.bytes);
    return ok || mv_error_context(error, "array '%.80s'", array->name);
}

/* The colours are those of the first array of three or four bytes for each point. */
static bool read_point_data(const mv_polydata *polydata, const mv_geometry_file *file,
                            mv_geometry_builder *builder, mv_error *error) {
    const char *colors_name = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < polydata->array_count; i++) {
        const mv_point_array *array = &polydata->arrays[i];
        bool is_colors = !array->is_normals && array->data.type == MV_UINT8 &&
                         array->data.components >= 3 &&
                         (!colors_name || strcmp(array->name, colors_name) == 0);
        colors_name = is_colors ? array->name : colors_name;
        ok = read_point_array(file, &polydata->pieces[array->piece], array, is_colors, builder,
                              error);
    }
    return ok;
}

bool mv_polydata_read(mv_polydata *polydata, const mv_geometry_file *file,
                      mv_geometry_builder *builder, mv_error *error) {
    for (size_t i = 0; i < polydata->piece_count; i++) {
        mv_polydata_piece *piece = &polydata->pieces[i];
        if (!read_points(file, piece, builder, error))
            return mv_error_context(error, "its points");
        for (int kind = 0; kind < MV_CELL_KIND_COUNT; kind++)
            if (piece->cells[kind].count &&
                !read_cells(file, piece, (mv_cell_kind)kind, builder, error))
                return false;
    }
    return read_point_data(polydata, file, builder, error);
}

void mv_polydata_release(mv_polydata *polydata) {
    for (size_t i = 0; i < polydata->array_count; i++)
        free(polydata->arrays[i].name);
    free(polydata->arrays);
    free(polydata->pieces);
}
