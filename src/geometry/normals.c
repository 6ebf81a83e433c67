#include "geometry/normals.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "base/parallel.h"

/* Triangles whose normals have a smaller cosine than this meet in a crease. */
#define CREASE_COSINE 0.35f

/* The tip of a cone or the centre of a disc may have very many triangles. So many of them count. */
enum { MOST_NEIGHBOURS = 64, TRIANGLES_PER_TASK = 1 << 14 };

typedef struct {
    mv_adjacency *adjacency;
    double scale;
} normals_job;

static bool measure_faces(void *user, size_t task, int worker, mv_error *error) {
    (void)worker, (void)error;
    const normals_job *job = user;
    const mv_geometry *mesh = job->adjacency->mesh;
    size_t end = mv_smaller((task + 1) * TRIANGLES_PER_TASK, mesh->triangle_count);
    for (size_t i = task * TRIANGLES_PER_TASK; i < end; i++) {
        const uint32_t *corners = mesh->triangles[i];
        mv_vec edges[3];
        for (int c = 0; c < 3; c++)
            edges[c] =
                mv_scale(mv_sub(mesh->positions[corners[(c + 1) % 3]], mesh->positions[corners[c]]),
                         job->scale);
        mv_vec normal = mv_cross(edges[2], edges[0]);
        double length = mv_length(normal);
        mv_face *face = &job->adjacency->faces[i];
        face->has_area = isnormal(length);
        for (int c = 0; face->has_area && c < 3; c++) {
            face->normal[c] = (float)(normal.at[c] / length);
            face->angles[c] =
                (float)mv_angle_degrees(-mv_dot(edges[c], edges[(c + 2) % 3]), length);
        }
    }
    return true;
}

bool mv_adjacency_build(mv_adjacency *adjacency, const mv_geometry *mesh, double scale,
                        const mv_context *context, mv_error *error) {
    size_t count = mesh->triangle_count;
    *adjacency = (mv_adjacency){mesh, mv_alloc(count, sizeof *adjacency->faces, error),
                                mv_alloc(mesh->vertex_count + 2, sizeof(uint32_t), error),
                                mv_alloc(3 * count, sizeof(uint32_t), error)};
    uint32_t *starts = adjacency->starts;
    if (!adjacency->faces || !starts || !adjacency->corners)
        return false;
    for (size_t i = 0; i < 3 * count; i++)
        starts[mesh->triangles[i / 3][i % 3] + 2]++;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        starts[v + 2] += starts[v + 1];
    for (size_t i = 0; i < 3 * count; i++)
        adjacency->corners[starts[mesh->triangles[i / 3][i % 3] + 1]++] = (uint32_t)i;
    return mv_parallel_for(context, mv_divide_up(count, TRIANGLES_PER_TASK), measure_faces,
                           &(normals_job){adjacency, scale}, error);
}

void mv_adjacency_release(mv_adjacency *adjacency) {
    free(adjacency->faces);
    free(adjacency->starts);
    free(adjacency->corners);
    *adjacency = (mv_adjacency){0};
}

static mv_vec vec_of_floats(const float at[3]) {
    return mv_vec_of(at[0], at[1], at[2]);
}

mv_vec mv_corner_normal(const mv_adjacency *adjacency, size_t triangle, int corner) {
    const mv_geometry *mesh = adjacency->mesh;
    uint32_t vertex = mesh->triangles[triangle][corner];
    if (mesh->normals && isnormal(mv_length(vec_of_floats(mesh->normals[vertex]))))
        return vec_of_floats(mesh->normals[vertex]);
    mv_vec own = vec_of_floats(adjacency->faces[triangle].normal), sum = {0};
    size_t first = adjacency->starts[vertex], end = adjacency->starts[vertex + 1];
    for (size_t i = first, stride = mv_divide_up(end - first, MOST_NEIGHBOURS); i < end;
         i += stride) {
        const mv_face *face = &adjacency->faces[adjacency->corners[i] / 3];
        mv_vec other = vec_of_floats(face->normal);
        if (mv_dot(own, other) > CREASE_COSINE)
            sum = mv_add(sum, mv_scale(other, face->angles[adjacency->corners[i] % 3]));
    }
    return mv_dot(sum, own) > 0 ? sum : own;
}
