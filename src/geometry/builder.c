#include "geometry/builder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/machine.h"
#include "base/memory.h"
#include "base/text.h"
#include "geometry/polygon.h"

static bool check_memory(size_t bytes, mv_error *error) {
    return mv_memory_suffices((double)bytes) || mv_fail_memory(error, bytes);
}

void *mv_geometry_alloc(size_t count, size_t item_bytes, mv_error *error) {
    return check_memory(count * item_bytes, error) ? mv_alloc(count, item_bytes, error) : NULL;
}

/* As mv_reserve, within the limit. `what` names the items. */
static bool grow(void *array, size_t *room, size_t count, size_t item_bytes, const char *what,
                 mv_error *error) {
    if (count > MV_MAX_VERTICES)
        return mv_fail(error, "it has more than the limit of %d %s", MV_MAX_VERTICES, what);
    return count <= *room || (check_memory(mv_larger(count - *room, *room) * item_bytes, error) &&
                              mv_reserve(array, room, count, item_bytes, error));
}

mv_vec *mv_geometry_add_vertices(mv_geometry_builder *builder, size_t count, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    size_t first = geometry->vertex_count;
    if (!grow(&geometry->positions, &builder->vertex_room, mv_larger(first + count, 1),
              sizeof(mv_vec), "vertices", error))
        return NULL;
    geometry->vertex_count += count;
    return geometry->positions + first;
}

bool mv_geometry_add_point(mv_geometry_builder *builder, mv_vec position, const char *text,
                           mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    size_t index = geometry->vertex_count;
    if (text && !grow((void *)&geometry->texts, &builder->text_room, index + 1, sizeof text,
                      "vertices", error))
        return false;
    mv_vec *added = mv_geometry_add_vertices(builder, 1, error);
    if (!added)
        return false;
    *added = position;
    return !text || (geometry->texts[index] = mv_format(error, "%s", text));
}

bool mv_geometry_add_corner(mv_geometry_builder *builder, double index, size_t first, size_t count,
                            mv_error *error) {
    if (!(index >= 0 && index < (double)count && index == (double)(int64_t)index))
        return mv_fail(error, "it names vertex %.15g, but there are %zu vertices, counted from 0",
                       index, count);
    if (!grow(&builder->corners, &builder->corner_room, builder->corner_count + 1, sizeof(uint32_t),
              "corners", error))
        return false;
    builder->corners[builder->corner_count++] = (uint32_t)(first + (size_t)index);
    return true;
}

static bool add_triangles(mv_geometry_builder *builder, size_t count, bool is_strip,
                          mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    if (!grow(&geometry->triangles, &builder->triangle_room, geometry->triangle_count + count,
              sizeof *geometry->triangles, "triangles", error))
        return false;
    if (!is_strip && count > 1) {
        if (!grow(&builder->fans, &builder->fan_room, builder->fan_count + 1, sizeof *builder->fans,
                  "polygons", error))
            return false;
        builder->fans[builder->fan_count++] =
            (mv_triangle_fan){(uint32_t)geometry->triangle_count, (uint32_t)count};
    }
    const uint32_t *corners = builder->corners;
    for (size_t i = 0; i < count; i++) {
        uint32_t *triangle = geometry->triangles[geometry->triangle_count++];
        triangle[0] = corners[is_strip ? i + i % 2 : 0];
        triangle[1] = corners[is_strip ? i + 1 - i % 2 : i + 1];
        triangle[2] = corners[i + 2];
    }
    return true;
}

bool mv_geometry_end_line(mv_geometry_builder *builder, size_t end, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    if (!grow(&geometry->line_starts, &builder->start_room, geometry->line_count + 2,
              sizeof(uint32_t), "lines", error))
        return false;
    geometry->line_starts[0] = 0;
    if (end > geometry->line_starts[geometry->line_count])
        geometry->line_starts[++geometry->line_count] = (uint32_t)end;
    return true;
}

static bool add_polyline(mv_geometry_builder *builder, size_t count, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    size_t start = geometry->line_count ? geometry->line_starts[geometry->line_count] : 0;
    if (!grow(&geometry->line_vertices, &builder->line_vertex_room, start + count, sizeof(uint32_t),
              "vertices along its lines", error))
        return false;
    memcpy(geometry->line_vertices + start, builder->corners, count * sizeof(uint32_t));
    return mv_geometry_end_line(builder, start + count, error);
}

bool mv_geometry_end_cell(mv_geometry_builder *builder, mv_cell_kind kind, mv_error *error) {
    size_t count = builder->corner_count;
    builder->corner_count = 0;
    if (kind == MV_POLYLINE)
        return !count || add_polyline(builder, count, error);
    return count < 3 || add_triangles(builder, count - 2, kind == MV_TRIANGLE_STRIP, error);
}

bool mv_geometry_add_normals(mv_geometry_builder *builder, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    if (!geometry->normals)
        geometry->normals =
            mv_geometry_alloc(geometry->vertex_count, sizeof *geometry->normals, error);
    return geometry->normals != NULL;
}

bool mv_geometry_add_colors(mv_geometry_builder *builder, mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    if (!geometry->colors && (geometry->colors = mv_geometry_alloc(
                                  geometry->vertex_count, sizeof *geometry->colors, error)))
        memset(geometry->colors, UINT8_MAX, geometry->vertex_count * sizeof *geometry->colors);
    return geometry->colors != NULL;
}

bool mv_geometry_add_array(mv_geometry_builder *builder, const char *name, double **values,
                           mv_error *error) {
    mv_geometry *geometry = &builder->geometry;
    *values = NULL;
    if (geometry->array_count == MV_MAX_VERTEX_ARRAYS) {
        builder->surplus_arrays++;
        return true;
    }
    if (!mv_reserve(&geometry->arrays, &builder->array_room, geometry->array_count + 1,
                    sizeof *geometry->arrays, error))
        return false;
    mv_vertex_array *array = &geometry->arrays[geometry->array_count++];
    *array = (mv_vertex_array){.name = mv_format(error, "%s", name)};
    if (!array->name ||
        !(array->values = mv_geometry_alloc(geometry->vertex_count, sizeof(double), error)))
        return false;
    for (size_t i = 0; i < geometry->vertex_count; i++)
        array->values[i] = NAN;
    *values = array->values;
    return true;
}

void mv_geometry_set_space(mv_geometry_builder *builder, bool is_lps) {
    builder->geometry.has_space = true;
    builder->is_lps = is_lps;
}

void mv_geometry_find_space(mv_geometry_builder *builder, const void *text, size_t size) {
    static const char markers[2][sizeof "SPACE=RAS"] = {"SPACE=RAS", "SPACE=LPS"};
    const size_t length = strlen(markers[0]);
    for (size_t at = 0; at + length <= size; at++)
        for (int is_lps = 0; is_lps < 2; is_lps++)
            if (strncasecmp((const char *)text + at, markers[is_lps], length) == 0)
                mv_geometry_set_space(builder, is_lps);
}

void mv_geometry_place(mv_geometry_builder *builder, const mv_affine *to_ras) {
    mv_geometry *geometry = &builder->geometry;
    for (size_t i = 0; i < geometry->vertex_count; i++)
        geometry->positions[i] = mv_map_point(to_ras, geometry->positions[i]);
    bool is_mirrored = mv_determinant(to_ras) < 0;
    for (size_t i = 0; is_mirrored && i < geometry->triangle_count; i++) {
        uint32_t *triangle = geometry->triangles[i], second = triangle[1];
        triangle[1] = triangle[2];
        triangle[2] = second;
    }
    geometry->has_space = geometry->is_in_mm = true;
}

/* This is a half turn about z, so the winding stays. */
static void turn_lps_to_ras(mv_geometry *geometry) {
    for (size_t i = 0; i < geometry->vertex_count; i++) {
        for (int a = 0; a < 2; a++) {
            geometry->positions[i].at[a] *= -1;
            if (geometry->normals)
                geometry->normals[i][a] *= -1;
        }
    }
}

/* Gives back the room that an array was grown by and did not use. */
static void *trimmed(void *array, size_t count, size_t item_bytes) {
    void *smaller = array && count ? reallocarray(array, count, item_bytes) : NULL;
    return smaller ? smaller : array;
}

mv_geometry mv_geometry_finish(mv_geometry_builder *builder) {
    mv_geometry geometry = builder->geometry;
    builder->geometry = (mv_geometry){0};
    for (const mv_triangle_fan *fan = builder->fans; builder->fan_count;
         builder->fan_count--, fan++)
        mv_retriangulate_if_concave(geometry.positions, geometry.triangles + fan->first,
                                    fan->count);
    if (builder->is_lps)
        turn_lps_to_ras(&geometry);
    if (geometry.triangle_count) {
        free(geometry.line_starts);
        free(geometry.line_vertices);
        geometry.line_starts = geometry.line_vertices = NULL;
        geometry.line_count = 0;
    }
    geometry.kind = geometry.triangle_count ? MV_GEOMETRY_MESH
                    : geometry.line_starts  ? MV_GEOMETRY_LINES
                                            : MV_GEOMETRY_POINTS;
    geometry.positions = trimmed(geometry.positions, geometry.vertex_count, sizeof(mv_vec));
    geometry.triangles =
        trimmed(geometry.triangles, geometry.triangle_count, sizeof *geometry.triangles);
    return geometry;
}

void mv_geometry_builder_release(mv_geometry_builder *builder) {
    mv_geometry_release(&builder->geometry);
    free(builder->corners);
    free(builder->fans);
}
