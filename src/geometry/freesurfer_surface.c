/* FreeSurfer's surfaces of triangles. All numbers are big-endian. */
#include "base/text.h"
#include "base/words.h"
#include "geometry/formats.h"

enum { COUNTS_BYTES = 8, TRIPLE_BYTES = 12 };
enum { TAG_SCANNER_FLAG = 2, TAG_VOLUME = 20 };
enum { X_RAS, Y_RAS, Z_RAS, C_RAS, VECTOR_COUNT };

static const char *const vector_names[VECTOR_COUNT] = {"xras", "yras", "zras", "cras"};

/* The last byte is FE for triangles, and FD for the quadrangles of early versions. */
static bool recognises(const mv_file_start *head) {
    return head->start[0] == 0xff && head->start[1] == 0xff &&
           (head->start[2] == 0xfe || head->start[2] == 0xfd);
}

/* The points are in tkr space, whose origin is the centre of the volume that these lines describe,
 * and whose axes are that volume's -x, z and -y. */
static bool read_volume(mv_lines *lines, mv_affine *to_ras, mv_error *error) {
    mv_vec vectors[VECTOR_COUNT];
    for (unsigned seen = 0; seen != (1 << VECTOR_COUNT) - 1;) {
        char *line = mv_lines_next(lines), *equals = line ? strchr(line, '=') : NULL;
        if (!equals)
            return mv_fail(error, "too short: it ends within the description of its volume");
        *equals = '\0';
        const char *key = mv_trim(line), *value = mv_trim(equals + 1);
        if (strcmp(key, "valid") == 0 && *value == '0')
            return true;
        int row = mv_names_find(MV_NAMES(vector_names), key);
        if (row >= 0 && mv_parse_numbers(value, vectors[row].at, 3) != 3)
            return mv_fail(error, "its volume's %s is '%.80s', and not three numbers", key, value);
        seen |= row >= 0 ? 1U << row : 0;
    }
    *to_ras =
        (mv_affine){{mv_scale(vectors[X_RAS], -1), vectors[Z_RAS], mv_scale(vectors[Y_RAS], -1)},
                    vectors[C_RAS]};
    return mv_is_invertible(to_ras) || mv_fail(error, "the placement of its volume is singular");
}

/* A flag may say that the points are in the scanner's space already. */
static bool read_footer(mv_bytes footer, mv_affine *to_ras, mv_error *error) {
    if (mv_int32_at(footer.bytes, true) == TAG_SCANNER_FLAG) {
        if (mv_int32_at(footer.bytes + 4, true))
            return true;
        footer = mv_bytes_after(footer, 8);
    }
    if (mv_int32_at(footer.bytes, true) != TAG_VOLUME)
        return true;
    mv_lines lines;
    if (!mv_lines_open(&lines, mv_bytes_after(footer, 4), error))
        return false;
    bool ok = read_volume(&lines, to_ras, error);
    return mv_lines_close(&lines, error) && ok;
}

static bool read_triangles(const uint8_t *indices, size_t count, mv_geometry_builder *builder,
                           mv_error *error) {
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < 3; c++, indices += 4)
            if (!mv_geometry_add_corner(builder, mv_int32_at(indices, true), 0,
                                        builder->geometry.vertex_count, error))
                return mv_error_context(error, "triangle %zu of %zu", i + 1, count);
        if (!mv_geometry_end_cell(builder, MV_POLYGON, error))
            return false;
    }
    return true;
}

static bool read_surface(const mv_geometry_file *file, mv_geometry_builder *builder,
                         mv_error *error) {
    mv_bytes rest = mv_geometry_contents(file);
    if (rest.bytes[2] != 0xfe)
        return mv_fail(error, "this is a surface of quadrangles, which mvrender does not read; "
                              "convert it with: mris_convert IN OUT.gii");
    /* A comment ends in one or two line feeds. */
    const uint8_t *feed = memchr(rest.bytes, '\n', rest.size);
    rest =
        mv_bytes_after(rest, feed ? (size_t)(feed + 1 - rest.bytes) + (feed[1] == '\n') : SIZE_MAX);
    if (rest.size < COUNTS_BYTES)
        return mv_fail(error, "too short: it ends within its header");
    size_t vertex_count = mv_uint32_at(rest.bytes, true),
           triangle_count = mv_uint32_at(rest.bytes + 4, true);
    mv_bytes points = mv_bytes_after(rest, COUNTS_BYTES),
             triangles = mv_bytes_after(points, vertex_count * TRIPLE_BYTES);
    mv_affine to_ras = mv_scaling(mv_vec_of(1, 1, 1));
    if (!mv_check_room(points, (double)vertex_count, TRIPLE_BYTES, "vertices", error) ||
        !mv_check_room(triangles, (double)triangle_count, TRIPLE_BYTES, "triangles", error) ||
        !read_footer(mv_bytes_after(triangles, triangle_count * TRIPLE_BYTES), &to_ras, error) ||
        !mv_geometry_add_vertices(builder, vertex_count, error) ||
        !read_triangles(triangles.bytes, triangle_count, builder, error))
        return false;
    for (size_t i = 0; i < vertex_count; i++)
        builder->geometry.positions[i] =
            mv_vec_at(points.bytes + i * TRIPLE_BYTES, MV_FLOAT32, true);
    mv_geometry_place(builder, &to_ras);
    return true;
}

const mv_geometry_format mv_surface_format = {"FreeSurfer surface", recognises, read_surface,
                                              .has_no_signature = true};
