/* VTK's legacy format, for polygonal data. */
#include <strings.h>

#include "format/field.h"
#include "format/vtk_legacy.h"
#include "geometry/polydata.h"

enum { UNUSED_CELLS = -1 };

static const mv_spelling cell_kinds[] = {{"POLYGONS", MV_POLYGON},
                                         {"TRIANGLE_STRIPS", MV_TRIANGLE_STRIP},
                                         {"LINES", MV_POLYLINE},
                                         {"VERTICES", UNUSED_CELLS}};

typedef struct {
    mv_vtk_legacy legacy;
    mv_polydata polydata;
    mv_polydata_piece *piece;
    mv_geometry_builder *builder;
    bool is_point_data, is_normals; /* of the section and of the keyword that are being read */
    size_t tuples;                  /* of each array of this section */
} legacy_reader;

static bool is(const char *word, const char *keyword) {
    return strcasecmp(word, keyword) == 0;
}

static bool recognises(const mv_file_start *head) {
    return mv_starts_with_text(head, "# vtk DataFile");
}

static bool find_content(mv_geometry_file *file, mv_file_content *content, mv_error *error) {
    char start[MV_FILE_START_BYTES + MV_BUFFER_SLACK] = "";
    memcpy(start, file->head.start, file->head.start_size);
    mv_vtk_legacy legacy;
    mv_vtk_word kind;
    if (!mv_vtk_legacy_open(&legacy, (mv_bytes){(uint8_t *)start, file->head.start_size}, &kind,
                            error) ||
        !is(kind.text, "POLYDATA"))
        *content = MV_HOLDS_OTHER;
    return true;
}

/* Reads the word for an array's type, and passes over the array. */
static bool read_typed_array(mv_vtk_legacy *legacy, size_t components, size_t tuples,
                             mv_vtk_array *array, mv_error *error) {
    return mv_vtk_legacy_array(legacy, mv_vtk_legacy_word(legacy).text, components, tuples, array,
                               error);
}

/* From version 5 on, the two numbers are the lengths of two arrays that have their own keywords. */
static bool read_cells(mv_vtk_legacy *legacy, mv_polydata_cells *cells, mv_error *error) {
    *cells = (mv_polydata_cells){.layout = MV_CELLS_COUNTED};
    size_t count;
    if (!mv_vtk_legacy_count(legacy, &count, error) ||
        !mv_vtk_legacy_count(legacy, &cells->connectivity_count, error))
        return false;
    cells->count = count;
    if (!mv_vtk_legacy_accept(legacy, "OFFSETS"))
        return mv_vtk_legacy_array(legacy, "int", 1, cells->connectivity_count,
                                   &cells->connectivity, error);
    cells->layout = MV_CELLS_BOUNDED;
    cells->count -= count > 0;
    return read_typed_array(legacy, 1, count, &cells->offsets, error) &&
           (mv_vtk_legacy_accept(legacy, "CONNECTIVITY") ||
            mv_fail(error, "expected CONNECTIVITY after %zu offsets", count)) &&
           read_typed_array(legacy, 1, cells->connectivity_count, &cells->connectivity, error);
}

/* A model that 3D Slicer saved as XML keeps its space in a field, also once it is converted. */
static bool take_array(void *user, const char *name, const mv_vtk_array *array, size_t tuples,
                       mv_error *error) {
    legacy_reader *reader = user;
    const uint8_t *text = reader->legacy.file.bytes + array->start;
    bool is_lps = !array->components && memmem(text, array->end - array->start, "LPS", 3);
    if (is(name, "SPACE") && !array->components &&
        (is_lps || memmem(text, array->end - array->start, "RAS", 3)))
        mv_geometry_set_space(reader->builder, is_lps);
    return !reader->is_point_data || tuples != reader->piece->point_count ||
           mv_polydata_add_array(&reader->polydata, name, reader->is_normals, *array, error);
}

static bool read_keyword(legacy_reader *reader, const char *keyword, mv_error *error) {
    mv_vtk_legacy *legacy = &reader->legacy;
    mv_polydata_piece *piece = reader->piece;
    const mv_spelling *kind = mv_spelling_find(MV_NAMES(cell_kinds), keyword);
    mv_polydata_cells unused;
    if (kind)
        return read_cells(
            legacy, kind->meaning == UNUSED_CELLS ? &unused : &piece->cells[kind->meaning], error);
    if (is(keyword, "POINTS"))
        return (!piece->points.components || mv_fail(error, "it comes a second time")) &&
               mv_vtk_legacy_count(legacy, &piece->point_count, error) &&
               read_typed_array(legacy, 3, piece->point_count, &piece->points, error);
    if (is(keyword, "POINT_DATA") || is(keyword, "CELL_DATA")) {
        reader->is_point_data = is(keyword, "POINT_DATA");
        return mv_vtk_legacy_count(legacy, &reader->tuples, error) &&
               (!reader->is_point_data || reader->tuples == piece->point_count ||
                mv_fail(error, "it is %zu, but there are %zu points", reader->tuples,
                        piece->point_count));
    }
    reader->is_normals = is(keyword, "NORMALS");
    return mv_vtk_legacy_attribute(legacy, keyword, reader->tuples, take_array, reader, error);
}

static bool read_legacy(const mv_geometry_file *file, mv_geometry_builder *builder,
                        mv_error *error) {
    legacy_reader reader = {.builder = builder};
    mv_vtk_word word;
    if (!mv_vtk_legacy_open(&reader.legacy, mv_geometry_contents(file), &word, error))
        return false;
    if (!is(word.text, "POLYDATA"))
        return mv_polydata_fail_kind(word.text, error);
    mv_geometry_find_space(builder, reader.legacy.file.bytes, reader.legacy.at);
    bool ok = (reader.piece = mv_polydata_add_piece(&reader.polydata, error)) != NULL;
    while (ok && *(word = mv_vtk_legacy_word(&reader.legacy)).text)
        ok = read_keyword(&reader, word.text, error) || mv_error_context(error, "%.40s", word.text);
    ok = ok && (reader.piece->points.components || mv_fail(error, "too short: it has no POINTS")) &&
         mv_polydata_read(&reader.polydata, file, builder, error);
    mv_polydata_release(&reader.polydata);
    return ok;
}

const mv_geometry_format mv_vtk_legacy_format = {"VTK legacy", recognises, read_legacy,
                                                 .find_content = find_content, .is_text = true};
