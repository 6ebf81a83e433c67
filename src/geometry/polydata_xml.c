/* VTK's XML format for polygonal data, .vtp. */
#include <stdlib.h>

#include "base/xml.h"
#include "format/field.h"
#include "format/vtk_xml.h"
#include "geometry/polydata.h"

/* The depths of the elements: VTKFile, PolyData, Piece or FieldData, and a part of a piece. */
enum { ROOT, DATA_SET, PIECE, PART };

/* What holds the next array, beside the kinds of cell. */
enum { POINTS = MV_CELL_KIND_COUNT, POINT_DATA, FIELD_DATA, UNUSED };

static const mv_spelling parts[] = {{"Polys", MV_POLYGON},
                                    {"Strips", MV_TRIANGLE_STRIP},
                                    {"Lines", MV_POLYLINE},
                                    {"Points", POINTS},
                                    {"PointData", POINT_DATA}};

typedef struct {
    mv_vtk_xml xml;
    mv_polydata polydata;
    bool is_in_piece;
    int part, part_depth;
    char *normals;      /* the name that PointData marks; or NULL */
    mv_vtk_array space; /* 3D Slicer's field */
    bool has_space;
} vtp_reader;

static bool is(const char *name, const char *other) {
    return name && strcmp(name, other) == 0;
}

static bool recognises(const mv_file_start *head) {
    const char *start = mv_start_text(head);
    return *start == '<' && (strstr(start, "<VTKFile") || mv_has_ending(head, ".vtp"));
}

/* A long comment may come before the root element. */
static bool find_content(mv_geometry_file *file, mv_file_content *content, mv_error *error) {
    (void)error;
    const char *root = strstr(mv_start_text(&file->head), "<VTKFile");
    if (root && !strstr(root, "\"PolyData\"") && !strstr(root, "'PolyData'"))
        *content = MV_HOLDS_OTHER;
    return true;
}

static bool read_count(const char **attributes, const char *part, size_t *count, mv_error *error) {
    char name[32];
    snprintf(name, sizeof name, "NumberOf%s", part);
    double number = 0;
    if (!mv_vtk_xml_numbers(attributes, name, 1, &number, error))
        return false;
    if (!(number >= 0 && number <= MV_MAX_VERTICES && number == floor(number)))
        return mv_fail(error, "%s is %.15g, and not a count within the limit of %d", name, number,
                       MV_MAX_VERTICES);
    *count = (size_t)number;
    return true;
}

static bool read_piece(vtp_reader *reader, const char **attributes, mv_error *error) {
    mv_polydata_piece *piece = mv_polydata_add_piece(&reader->polydata, error);
    bool ok = piece && read_count(attributes, "Points", &piece->point_count, error);
    for (size_t i = 0; ok && i < MV_CELL_KIND_COUNT; i++) {
        mv_polydata_cells *cells = &piece->cells[parts[i].meaning];
        cells->layout = MV_CELLS_ENDED;
        ok = read_count(attributes, parts[i].name, &cells->count, error);
    }
    return ok;
}

static bool read_part(vtp_reader *reader, const char *name, const char **attributes,
                      mv_error *error) {
    const mv_spelling *part = mv_spelling_find(MV_NAMES(parts), name);
    const char *normals = mv_xml_attribute(attributes, "Normals");
    reader->part = part ? part->meaning : UNUSED;
    reader->part_depth = PART;
    free(reader->normals);
    reader->normals = NULL;
    return !normals || (reader->normals = mv_format(error, "%s", normals));
}

static bool read_array(vtp_reader *reader, const char **attributes, mv_bytes text,
                       mv_error *error) {
    const char *name = mv_xml_attribute(attributes, "Name");
    name = name ? name : "";
    if (reader->part == UNUSED || (reader->part == FIELD_DATA && !is(name, "SPACE")))
        return true;
    mv_vtk_array array;
    if (!mv_vtk_xml_read_array(&reader->xml, attributes, text, &array, error))
        return mv_error_context(error, "array '%.80s'", name);
    if (reader->part == POINT_DATA)
        return mv_polydata_add_array(&reader->polydata, name, is(reader->normals, name), array,
                                     error);
    if (reader->part == FIELD_DATA) {
        reader->space = array;
        reader->has_space = !array.components;
        return true;
    }
    mv_polydata_piece *piece = &reader->polydata.pieces[reader->polydata.piece_count - 1];
    if (reader->part == POINTS)
        piece->points = array;
    else if (is(name, "offsets"))
        piece->cells[reader->part].offsets = array;
    else if (is(name, "connectivity"))
        piece->cells[reader->part].connectivity = array;
    return true;
}

static bool read_element(void *user, const char *name, const char **attributes, int depth,
                         mv_bytes text, mv_error *error) {
    vtp_reader *reader = user;
    if (is(name, MV_VTK_APPENDED_DATA))
        return mv_vtk_xml_read_appended(&reader->xml, attributes, text, error);
    if (depth == ROOT) {
        const char *kind = mv_xml_attribute(attributes, "type");
        return is(kind, "PolyData") ? mv_vtk_xml_read_root(&reader->xml, attributes, error)
                                    : mv_polydata_fail_kind(kind ? kind : name, error);
    }
    if (depth <= PIECE) {
        reader->is_in_piece = is(name, "Piece");
        reader->part = is(name, "FieldData") ? FIELD_DATA : UNUSED;
        reader->part_depth = depth;
        return !reader->is_in_piece || read_piece(reader, attributes, error);
    }
    if (depth == PART && reader->is_in_piece)
        return read_part(reader, name, attributes, error);
    return depth != reader->part_depth + 1 || !(is(name, "DataArray") || is(name, "Array")) ||
           read_array(reader, attributes, text, error);
}

static bool locate_arrays(vtp_reader *reader, mv_error *error) {
    const mv_vtk_xml *xml = &reader->xml;
    mv_polydata *polydata = &reader->polydata;
    bool ok = mv_vtk_xml_locate(xml, &reader->space, error);
    for (size_t i = 0; ok && i < polydata->array_count; i++)
        ok = mv_vtk_xml_locate(xml, &polydata->arrays[i].data, error);
    for (size_t i = 0; ok && i < polydata->piece_count; i++) {
        mv_polydata_piece *piece = &polydata->pieces[i];
        ok = mv_vtk_xml_locate(xml, &piece->points, error);
        for (int kind = 0; ok && kind < MV_CELL_KIND_COUNT; kind++)
            ok = mv_vtk_xml_locate(xml, &piece->cells[kind].offsets, error) &&
                 mv_vtk_xml_locate(xml, &piece->cells[kind].connectivity, error);
    }
    return ok;
}

/* A string is stored as its bytes and a NUL. One of another length names some other space. */
static bool read_space(const vtp_reader *reader, const mv_geometry_file *file,
                       mv_geometry_builder *builder, mv_error *error) {
    uint8_t name[sizeof "LPS"];
    if (!mv_vtk_array_decode(&reader->space, mv_geometry_buffer(file), sizeof name,
                             file->head.context, name, error))
        return error->fault == MV_BAD_INPUT;
    bool is_lps = memcmp(name, "LPS", sizeof name) == 0;
    if (is_lps || memcmp(name, "RAS", sizeof name) == 0)
        mv_geometry_set_space(builder, is_lps);
    return true;
}

static bool read_vtp(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    vtp_reader reader = {{.file = mv_geometry_contents(file)}, .part = UNUSED};
    bool ok =
        mv_xml_visit_tags(reader.xml.file, MV_VTK_APPENDED_DATA, read_element, &reader, error) &&
        locate_arrays(&reader, error) &&
        (!reader.has_space || read_space(&reader, file, builder, error)) &&
        mv_polydata_read(&reader.polydata, file, builder, error);
    free(reader.normals);
    mv_polydata_release(&reader.polydata);
    return ok;
}

const mv_geometry_format mv_vtp_format = {"VTK XML", recognises, read_vtp,
                                          .find_content = find_content, .is_text = true};
