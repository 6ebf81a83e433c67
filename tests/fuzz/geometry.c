/* A file as geometry and as an overlay, in whatever format recognises it. It is named as a table,
 * which is tried last. The input's second part is the data file that a GIFTI file may name. */
#include "geometry/geometry.h"
#include "sandbox.h"

enum { SEEDS_VERTICES = 8 };

static void expect_sound(const mv_geometry *geometry) {
    expect((geometry->kind == MV_GEOMETRY_MESH) == (geometry->triangle_count > 0) &&
               (geometry->kind == MV_GEOMETRY_LINES) == (geometry->line_starts != NULL),
           "the kind is that of the cells", geometry->format);
    for (size_t i = 0; i < 3 * geometry->triangle_count; i++)
        expect(geometry->triangles[i / 3][i % 3] < geometry->vertex_count,
               "a triangle's corners are vertices", geometry->format);
    for (size_t i = 0; geometry->line_starts && i < geometry->line_count; i++) {
        uint32_t start = geometry->line_starts[i], end = geometry->line_starts[i + 1];
        expect(start < end, "a line has a vertex", geometry->format);
        for (uint32_t place = start; place < end; place++)
            expect(mv_line_vertex(geometry, place) < geometry->vertex_count,
                   "a line runs through vertices", geometry->format);
    }
    expect(mv_geometry_bytes(geometry) >= geometry->vertex_count * sizeof(mv_vec) &&
               (geometry->vertex_count || mv_bounds_are_empty(mv_geometry_bounds(geometry))),
           "the size and the bounds follow from the vertices", geometry->format);
}

static void read_values(const mv_context *context, size_t vertex_count) {
    mv_error error = {0};
    mv_vertex_values values;
    if (!checked(mv_vertex_values_read(context, "a.csv", vertex_count, &values, &error), &error))
        return;
    expect(!vertex_count || values.count == vertex_count, "each vertex has a value", values.format);
    for (size_t i = 1; i < values.label_count; i++)
        expect(values.labels[i - 1].number < values.labels[i].number, "labels rise", values.format);
    mv_vertex_values_release(&values);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("a.csv", take_part(&input));
    put_file("a.raw", input);
    const mv_context context = {.shared.guard = guard, .threads = 1};
    mv_error error = {0};
    mv_geometry geometry;
    if (checked(mv_geometry_read(&context, "a.csv", &geometry, &error), &error)) {
        expect_sound(&geometry);
        mv_geometry_release(&geometry);
    }
    read_values(&context, mv_is_geometry_file(&context, "a.csv") || size % 2 ? 0 : SEEDS_VERTICES);
    return 0;
}
