/* TrackVis's tracks. Their points are millimetres from the corner of a volume that the header
 * describes. */
#include <ctype.h>
#include <stdlib.h>

#include "base/input.h"
#include "base/memory.h"
#include "geometry/formats.h"

/* Offsets and sizes in bytes. */
enum {
    DIMENSIONS = 6,
    VOXEL_SIZE = 12,
    SCALARS = 36,
    PROPERTIES = 238,
    VOXEL_TO_RAS = 440,
    VOXEL_ORDER = 948,
    LINE_COUNT = 988,
    VERSION = 992,
    HEADER_SIZE = 996,
    HEADER_BYTES = 1000,
    NAME_BYTES = 20,
    NUMBER_BYTES = 4
};

enum { NAME_COUNT = 10 };

/* The numbers that each point, or each line, has beside the positions. */
typedef struct {
    size_t count;
    double *values[MV_MAX_VERTEX_ARRAYS]; /* NULL for those that are left out */
} trk_arrays;

typedef struct {
    const uint8_t *header;
    bool big_endian;
    mv_bytes data;
    trk_arrays scalars, properties;
    size_t line_count, vertex_count;
} trk_reader;

static bool recognises(const mv_file_start *head) {
    return memcmp(head->start, "TRACK", 5) == 0 && head->start[5] <= ' ' &&
           memchr(head->start, 0, head->start_size);
}

static double number_at(const trk_reader *reader, const uint8_t *first, size_t index) {
    return mv_number_at(first + NUMBER_BYTES * index, MV_FLOAT32, reader->big_endian);
}

/* Finds the axis of the world that each axis of the map is nearest to, with no two the same. */
static void find_world_axes(const mv_affine *map, int along[3]) {
    double best = -1;
    for (int order = 0; order < 6; order++) {
        int first = order / 2, second = (first + 1 + order % 2) % 3;
        const int axes[3] = {first, second, 3 - first - second};
        double fit = 0;
        for (int a = 0; a < 3; a++)
            fit += fabs(mv_unit(map->axis[a]).at[axes[a]]);
        if (!order || fit > best) {
            best = fit;
            memcpy(along, axes, sizeof axes);
        }
    }
}

/* Makes the map from indices in the header's voxel order to those that the matrix takes. */
static bool reorder(const trk_reader *reader, const mv_affine *voxel_to_ras, mv_affine *map,
                    mv_error *error) {
    static const char letters[] = "RASLPI";
    const char *order = (const char *)reader->header + VOXEL_ORDER;
    order = *order ? order : "LPS";
    int along[3];
    find_world_axes(voxel_to_ras, along);
    *map = (mv_affine){0};
    for (int a = 0; a < 3; a++) {
        const char *letter = order[a] ? strchr(letters, toupper((unsigned char)order[a])) : NULL;
        int world = letter ? (int)(letter - letters) % 3 : 0;
        int from = (along[1] == world) + 2 * (along[2] == world);
        if (!letter || mv_length(map->axis[from]) > 0)
            return mv_fail(error, "its voxel_order, '%.3s', is not one such as LPS or RAS", order);
        bool is_flipped = (letter - letters < 3) != (voxel_to_ras->axis[from].at[world] > 0);
        map->axis[from].at[a] = is_flipped ? -1 : 1;
        if (is_flipped)
            map->origin.at[a] =
                mv_vec_at(reader->header + DIMENSIONS, MV_INT16, reader->big_endian).at[a] - 1;
    }
    return true;
}

static bool read_placement(const trk_reader *reader, mv_affine *to_ras, mv_error *error) {
    mv_vec size = mv_vec_at(reader->header + VOXEL_SIZE, MV_FLOAT32, reader->big_endian);
    mv_affine voxel_to_ras = mv_scaling(size), reordering;
    if (!mv_is_invertible(&voxel_to_ras))
        return mv_fail(error, "its voxel_size, %g x %g x %g, places no points", size.x, size.y,
                       size.z);
    const uint8_t *matrix = reader->header + VOXEL_TO_RAS;
    bool has_matrix = mv_int32_at(reader->header + VERSION, reader->big_endian) != 1 &&
                      number_at(reader, matrix, 15) != 0;
    for (size_t row = 0; has_matrix && row < 3; row++) {
        for (size_t a = 0; a < 3; a++)
            voxel_to_ras.axis[a].at[row] = number_at(reader, matrix, 4 * row + a);
        voxel_to_ras.origin.at[row] = number_at(reader, matrix, 4 * row + 3);
    }
    if (!mv_is_invertible(&voxel_to_ras))
        return mv_fail(error, "its vox_to_ras is singular");
    if (!reorder(reader, &voxel_to_ras, &reordering, error))
        return false;
    mv_affine to_voxel = mv_scaling(mv_vec_of(1 / size.x, 1 / size.y, 1 / size.z));
    to_voxel.origin = mv_vec_of(-0.5, -0.5, -0.5);
    to_voxel = mv_compose(&reordering, &to_voxel);
    *to_ras = mv_compose(&voxel_to_ras, &to_voxel);
    return true;
}

static size_t line_bytes(const trk_reader *reader, size_t points) {
    return NUMBER_BYTES * (1 + points * (3 + reader->scalars.count) + reader->properties.count);
}

/* A count of 0 in the header says that the lines go on to the end of the file. */
static bool count_lines(trk_reader *reader, const mv_file_start *head, mv_error *error) {
    size_t stated = mv_uint32_at(reader->header + LINE_COUNT, reader->big_endian);
    mv_bytes rest = reader->data;
    for (; stated ? reader->line_count < stated : rest.size; reader->line_count++) {
        if (!rest.size)
            return mv_fail(error, "too short: its header gives %zu lines, but it has %zu", stated,
                           reader->line_count);
        size_t points = mv_uint32_at(rest.bytes, reader->big_endian);
        if (line_bytes(reader, points) > rest.size)
            return mv_fail(error,
                           "too short: line %zu, of %zu points, needs %zu bytes, but only %zu are "
                           "left",
                           reader->line_count + 1, points, line_bytes(reader, points), rest.size);
        rest = mv_bytes_after(rest, line_bytes(reader, points));
        reader->vertex_count += points;
    }
    if (rest.size)
        mv_warn(head->context,
                "%s: %zu bytes after the %zu lines that its header gives are ignored", head->path,
                rest.size, stated);
    return true;
}

/* Ten names follow the count. nibabel lets a name stand for several numbers, by writing how many
 * after the name's NUL. */
static bool add_arrays(const uint8_t *names, const char *unnamed, trk_arrays *arrays,
                       mv_geometry_builder *builder, mv_error *error) {
    builder->surplus_arrays += arrays->count > MV_MAX_VERTEX_ARRAYS;
    for (size_t i = 0, slot = 0, part = 0; i < mv_smaller(arrays->count, MV_MAX_VERTEX_ARRAYS);
         i++) {
        char stored[NAME_BYTES + 2] = "", name[2 * NAME_BYTES + 8];
        if (slot < NAME_COUNT)
            memcpy(stored, names + slot * NAME_BYTES, NAME_BYTES);
        size_t parts = *stored ? strtoul(stored + strlen(stored) + 1, NULL, 10) : 1;
        if (*stored && parts <= 1)
            snprintf(name, sizeof name, "%s", stored);
        else
            snprintf(name, sizeof name, "%s_%zu", *stored ? stored : unnamed, *stored ? part : i);
        if (!mv_geometry_add_array(builder, name, &arrays->values[i], error))
            return false;
        part = part + 1 < parts ? part + 1 : 0;
        slot += !part;
    }
    return true;
}

static void store_values(const trk_reader *reader, const trk_arrays *arrays, const uint8_t *numbers,
                         size_t vertex) {
    for (size_t i = 0; i < MV_MAX_VERTEX_ARRAYS && arrays->values[i]; i++)
        arrays->values[i][vertex] = number_at(reader, numbers, i);
}

/* Each point takes the properties of its line. */
static bool read_lines(const trk_reader *reader, mv_geometry_builder *builder, mv_error *error) {
    size_t stride = NUMBER_BYTES * (3 + reader->scalars.count), vertex = 0;
    mv_bytes rest = reader->data;
    bool ok = mv_geometry_end_line(builder, 0, error);
    for (size_t line = 0; ok && line < reader->line_count; line++) {
        size_t points = mv_uint32_at(rest.bytes, reader->big_endian);
        if (line_bytes(reader, points) > rest.size || vertex + points > reader->vertex_count)
            return mv_input_fail_changed(error);
        const uint8_t *point = rest.bytes + NUMBER_BYTES, *properties = point + points * stride;
        for (; point < properties; point += stride, vertex++) {
            builder->geometry.positions[vertex] = mv_vec_at(point, MV_FLOAT32, reader->big_endian);
            store_values(reader, &reader->scalars, point + 3 * NUMBER_BYTES, vertex);
            store_values(reader, &reader->properties, properties, vertex);
        }
        rest = mv_bytes_after(rest, line_bytes(reader, points));
        ok = mv_geometry_end_line(builder, vertex, error);
    }
    return ok;
}

static bool read_trk(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file);
    if (contents.size < HEADER_BYTES)
        return mv_fail(error, "too short: it ends within its header");
    const uint8_t *header = contents.bytes;
    bool big_endian = mv_int32_at(header + HEADER_SIZE, true) == HEADER_BYTES;
    if (mv_int32_at(header + HEADER_SIZE, big_endian) != HEADER_BYTES)
        return mv_fail(error, "its header is damaged: hdr_size is not %d", HEADER_BYTES);
    trk_reader reader = {header, big_endian, mv_bytes_after(contents, HEADER_BYTES),
                         .scalars.count = mv_uint16_at(header + SCALARS, big_endian),
                         .properties.count = mv_uint16_at(header + PROPERTIES, big_endian)};
    mv_affine to_ras;
    if (!read_placement(&reader, &to_ras, error) || !count_lines(&reader, &file->head, error) ||
        !mv_geometry_add_vertices(builder, reader.vertex_count, error) ||
        !add_arrays(header + SCALARS + 2, "scalar", &reader.scalars, builder, error) ||
        !add_arrays(header + PROPERTIES + 2, "property", &reader.properties, builder, error) ||
        !read_lines(&reader, builder, error))
        return false;
    mv_geometry_place(builder, &to_ras);
    return true;
}

const mv_geometry_format mv_trk_format = {"TRK", recognises, .read = read_trk};
