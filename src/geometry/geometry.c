#include "geometry/geometry.h"

#include <stdlib.h>
#include <string.h>

size_t mv_geometry_bytes(const mv_geometry *geometry) {
    size_t per_vertex = sizeof *geometry->positions + geometry->array_count * sizeof(double) +
                        (geometry->normals ? sizeof *geometry->normals : 0) +
                        (geometry->colors ? sizeof *geometry->colors : 0);
    size_t indices = 3 * geometry->triangle_count + geometry->line_count +
                     (geometry->line_vertices ? geometry->line_starts[geometry->line_count] : 0);
    size_t bytes = geometry->vertex_count * per_vertex + indices * sizeof(uint32_t);
    for (size_t i = 0; geometry->texts && i < geometry->vertex_count; i++)
        bytes += sizeof(char *) + strlen(geometry->texts[i]) + 1;
    return bytes;
}

mv_bounds mv_geometry_bounds(const mv_geometry *geometry) {
    mv_bounds bounds = mv_no_bounds;
    for (size_t i = 0; i < geometry->vertex_count; i++)
        if (mv_is_finite_vertex(geometry->positions[i]))
            mv_bounds_include(&bounds, geometry->positions[i]);
    return bounds;
}

void mv_geometry_release(mv_geometry *geometry) {
    for (size_t i = 0; geometry->texts && i < geometry->vertex_count; i++)
        free(geometry->texts[i]);
    for (size_t i = 0; i < geometry->array_count; i++) {
        free(geometry->arrays[i].name);
        free(geometry->arrays[i].values);
    }
    free(geometry->positions);
    free(geometry->triangles);
    free(geometry->line_starts);
    free(geometry->line_vertices);
    free(geometry->normals);
    free(geometry->colors);
    free((void *)geometry->texts);
    free(geometry->arrays);
    mv_path_list_release(&geometry->further_files);
    *geometry = (mv_geometry){0};
}

void mv_vertex_values_release(mv_vertex_values *values) {
    for (size_t i = 0; i < values->label_count; i++)
        free(values->labels[i].name);
    free(values->labels);
    free(values->values);
    mv_path_list_release(&values->further_files);
    *values = (mv_vertex_values){0};
}
