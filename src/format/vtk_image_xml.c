/* VTK's XML format for images, .vti. */
#include <stdlib.h>

#include "base/text.h"
#include "base/xml.h"
#include "format/vtk_image.h"
#include "format/vtk_xml.h"

/* The depths of the elements: VTKFile, ImageData, Piece, PointData or CellData, and DataArray. */
enum { ROOT, IMAGE, PIECE, DATA, ARRAY };

typedef struct {
    mv_vtk_xml xml;
    mv_vtk_image image;
    double whole_extent[6];
    int depth;                /* the next element counts only if it is no deeper than this */
    mv_vtk_image_array array; /* what the enclosing elements say of the next array */
    char *scalars;            /* the name that the enclosing element marks; or NULL */
} vti_reader;

static bool read_root(vti_reader *reader, const char **attributes, mv_error *error) {
    const char *kind = mv_xml_attribute(attributes, "type");
    if (kind && strcmp(kind, "ImageData") != 0)
        return mv_vtk_fail_kind(kind, error);
    return mv_vtk_xml_read_root(&reader->xml, attributes, error);
}

static bool read_image(vti_reader *reader, const char **attributes, mv_error *error) {
    mv_vtk_image *image = &reader->image;
    return mv_vtk_xml_numbers(attributes, "WholeExtent", 6, reader->whole_extent, error) &&
           mv_vtk_xml_numbers(attributes, "Origin", 3, image->origin, error) &&
           mv_vtk_xml_numbers(attributes, "Spacing", 3, image->spacing, error) &&
           mv_vtk_xml_numbers(attributes, "Direction", 9, image->direction, error);
}

static bool read_piece(vti_reader *reader, const char **attributes, mv_error *error) {
    double *extent = reader->array.extent;
    memcpy(extent, reader->whole_extent, sizeof reader->whole_extent);
    if (!mv_vtk_xml_numbers(attributes, "Extent", 6, extent, error))
        return false;
    if (extent[1] < extent[0] || extent[3] < extent[2] || extent[5] < extent[4]) {
        reader->depth = PIECE; /* the piece is empty */
        return true;
    }
    reader->array.piece = reader->image.piece_count++;
    for (int i = 0; i < 6; i += 2)
        if (extent[i] < reader->whole_extent[i] || extent[i + 1] > reader->whole_extent[i + 1])
            return mv_fail(error, "the Extent of piece %zu reaches outside the WholeExtent",
                           reader->image.piece_count);
    return mv_vtk_check_extent(extent, error);
}

static bool read_data(vti_reader *reader, bool is_cell_data, const char **attributes,
                      mv_error *error) {
    const char *scalars = mv_xml_attribute(attributes, "Scalars");
    reader->array.is_cell_data = is_cell_data;
    free(reader->scalars);
    reader->scalars = NULL;
    return !scalars || (reader->scalars = mv_format(error, "%s", scalars));
}

static bool read_array(vti_reader *reader, const char **attributes, mv_bytes text,
                       mv_error *error) {
    mv_vtk_image_array array = reader->array;
    array.name = (char *)mv_xml_attribute(attributes, "Name");
    array.is_scalars = array.name && reader->scalars && strcmp(array.name, reader->scalars) == 0;
    if (!mv_vtk_xml_read_array(&reader->xml, attributes, text, &array.data, error))
        return mv_error_context(error, "array '%.80s'", array.name ? array.name : "");
    return !array.data.components || mv_vtk_image_add(&reader->image, array, error);
}

static bool read_element(void *user, const char *name, const char **attributes, int depth,
                         mv_bytes text, mv_error *error) {
    vti_reader *reader = user;
    if (strcmp(name, MV_VTK_APPENDED_DATA) == 0)
        return mv_vtk_xml_read_appended(&reader->xml, attributes, text, error);
    if (depth > reader->depth)
        return true;
    reader->depth = depth + 1;
    if (depth == ROOT)
        return read_root(reader, attributes, error);
    if (depth == IMAGE && strcmp(name, "ImageData") == 0)
        return read_image(reader, attributes, error);
    if (depth == PIECE && strcmp(name, "Piece") == 0)
        return read_piece(reader, attributes, error);
    if (depth == DATA && (strcmp(name, "PointData") == 0 || strcmp(name, "CellData") == 0))
        return read_data(reader, *name == 'C', attributes, error);
    if (depth == ARRAY && (strcmp(name, "DataArray") == 0 || strcmp(name, "Array") == 0))
        return read_array(reader, attributes, text, error);
    reader->depth = depth; /* what lies within any other element is passed over */
    return true;
}

/* A long comment may come before the root element. */
static bool recognises(const mv_file_start *file) {
    const char *start = mv_start_text(file);
    return !file->is_gzip && *start == '<' &&
           (strstr(start, "<VTKFile") || mv_ends_with(file->path, ".vti"));
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    vti_reader reader = {{.file = file->whole},
                         mv_vtk_empty_image(),
                         .whole_extent = {NAN, NAN, NAN, NAN, NAN, NAN}};
    bool ok = mv_xml_visit_tags(file->whole, MV_VTK_APPENDED_DATA, read_element, &reader, error);
    for (size_t i = 0; ok && i < reader.image.array_count; i++)
        ok = mv_vtk_xml_locate(&reader.xml, &reader.image.arrays[i].data, error);
    ok = ok && mv_vtk_image_fill_header(&reader.image, file, header, error);
    free(reader.scalars);
    mv_vtk_image_release(&reader.image);
    return ok;
}

const mv_format_reader mv_vti_reader = {"VTK XML", recognises, read_header,
                                        .load = mv_vtk_image_load, .names_arrays = true};
