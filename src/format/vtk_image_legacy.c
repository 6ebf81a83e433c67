/* VTK's legacy format, for structured points and for rectilinear grids with even spacing. */
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "format/vtk_image.h"
#include "format/vtk_legacy.h"

typedef struct {
    mv_vtk_legacy legacy;
    mv_vtk_image image;
    mv_vtk_image_array array; /* what the lines so far say of the next array */
    size_t tuples;            /* of each array of this section; 0 before the first section */
} legacy_reader;

static bool is(const char *word, const char *keyword) {
    return strcasecmp(word, keyword) == 0;
}

static bool read_extent(legacy_reader *reader, bool is_dimensions, mv_error *error) {
    double *extent = reader->array.extent;
    if (reader->tuples)
        return mv_fail(error, "it must come before the data");
    for (int i = 0; i < 6; i += 2) {
        extent[i] = 0;
        if (!mv_vtk_legacy_numbers(&reader->legacy, 2 - is_dimensions, extent + i + is_dimensions,
                                   error))
            return false;
        extent[i + 1] -= is_dimensions;
    }
    reader->image.piece_count = 1;
    return mv_vtk_check_extent(extent, error);
}

static bool check_has_extent(const legacy_reader *reader, mv_error *error) {
    return reader->image.piece_count || mv_fail(error, "DIMENSIONS must come before it");
}

static bool start_section(legacy_reader *reader, bool is_cell_data, mv_error *error) {
    if (!check_has_extent(reader, error) ||
        !mv_vtk_legacy_count(&reader->legacy, &reader->tuples, error))
        return false;
    reader->array.is_cell_data = is_cell_data;
    double expected = 1;
    for (int i = 0; i < 6; i += 2)
        expected *= fmax(1, reader->array.extent[i + 1] - reader->array.extent[i] + !is_cell_data);
    return (double)reader->tuples == expected ||
           mv_fail(error, "it is %zu, but the dimensions make %.0f", reader->tuples, expected);
}

/* Sets an axis's origin and spacing. A coordinate may be a tenth of a step from its even place. */
static bool place_axis(legacy_reader *reader, size_t axis, const uint8_t *coordinates, mv_type type,
                       size_t count, mv_error *error) {
    double first = mv_voxel_at(coordinates, type, 0);
    double step =
        count > 1 ? (mv_voxel_at(coordinates, type, count - 1) - first) / (double)(count - 1) : 1;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(mv_voxel_at(coordinates, type, i) - first - (double)i * step) <=
              fabs(step) / 10))
            return mv_vtk_fail_kind("RECTILINEAR_GRID with uneven spacing", error);
    reader->image.spacing[axis] = step;
    reader->image.origin[axis] = first - step * reader->array.extent[2 * axis];
    return true;
}

static bool read_coordinates(legacy_reader *reader, size_t axis, mv_error *error) {
    mv_vtk_legacy *legacy = &reader->legacy;
    size_t count;
    mv_vtk_array array;
    if (!check_has_extent(reader, error) || !mv_vtk_legacy_count(legacy, &count, error) ||
        !mv_vtk_legacy_array(legacy, mv_vtk_legacy_word(legacy).text, 1, count, &array, error))
        return false;
    double expected = reader->array.extent[2 * axis + 1] - reader->array.extent[2 * axis] + 1;
    if ((double)count != expected || !array.components)
        return mv_fail(error, "the dimensions call for %.0f numbers", expected);
    const mv_buffer file = {(uint8_t *)legacy->file.bytes, .size = legacy->file.size};
    uint8_t *coordinates = mv_alloc(count, mv_types[array.type].bytes, error);
    bool ok = coordinates &&
              mv_vtk_array_decode(&array, &file, count, &(mv_context){.threads = 1}, coordinates,
                                  error) &&
              place_axis(reader, axis, coordinates, array.type, count, error);
    free(coordinates);
    return ok;
}

/* Lists an array if it has numbers for each point or cell. */
static bool take_array(void *user, const char *name, const mv_vtk_array *data, size_t tuples,
                       mv_error *error) {
    legacy_reader *reader = user;
    mv_vtk_image_array array = reader->array;
    array.name = (char *)name;
    array.data = *data;
    return !tuples || tuples != reader->tuples || !data->components ||
           mv_vtk_image_add(&reader->image, array, error);
}

static bool read_keyword(legacy_reader *reader, const char *keyword, mv_error *error) {
    static const char *const coordinates[] = {"X_COORDINATES", "Y_COORDINATES", "Z_COORDINATES"};
    int axis = mv_names_find(MV_NAMES(coordinates), keyword);
    reader->array.is_scalars = is(keyword, "SCALARS") || is(keyword, "COLOR_SCALARS");
    if (axis >= 0)
        return read_coordinates(reader, (size_t)axis, error);
    if (is(keyword, "DIMENSIONS") || is(keyword, "EXTENT"))
        return read_extent(reader, is(keyword, "DIMENSIONS"), error);
    if (is(keyword, "SPACING") || is(keyword, "ASPECT_RATIO"))
        return mv_vtk_legacy_numbers(&reader->legacy, 3, reader->image.spacing, error);
    if (is(keyword, "ORIGIN"))
        return mv_vtk_legacy_numbers(&reader->legacy, 3, reader->image.origin, error);
    if (is(keyword, "POINT_DATA") || is(keyword, "CELL_DATA"))
        return start_section(reader, is(keyword, "CELL_DATA"), error);
    if (!reader->tuples && !is(keyword, "FIELD"))
        return mv_fail(error, "this is no keyword that may come before POINT_DATA or CELL_DATA");
    return mv_vtk_legacy_attribute(&reader->legacy, keyword, reader->tuples, take_array, reader,
                                   error);
}

static bool recognises(const mv_file_start *file) {
    static const char magic[] = "# vtk DataFile";
    return !file->is_gzip && strncasecmp(mv_start_text(file), magic, strlen(magic)) == 0;
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    legacy_reader reader = {.image = mv_vtk_empty_image()};
    mv_vtk_word word;
    if (!mv_vtk_legacy_open(&reader.legacy, file->whole, &word, error))
        return false;
    if (!is(word.text, "STRUCTURED_POINTS") && !is(word.text, "RECTILINEAR_GRID"))
        return mv_vtk_fail_kind(word.text, error);
    bool ok = true;
    while (ok && *(word = mv_vtk_legacy_word(&reader.legacy)).text)
        ok = read_keyword(&reader, word.text, error) || mv_error_context(error, "%.40s", word.text);
    ok = ok && mv_vtk_image_fill_header(&reader.image, file, header, error);
    mv_vtk_image_release(&reader.image);
    return ok;
}

const mv_format_reader mv_vtk_legacy_reader = {"VTK legacy", recognises, read_header,
                                               .load = mv_vtk_image_load, .names_arrays = true};
