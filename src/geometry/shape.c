#include "geometry/shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "geometry/bvh.h"
#include "geometry/normals.h"

/* In box units. The boxes of primitives are padded by more than a ray's rounding errors, and the
 * shape's own box by more than that. */
#define PRIMITIVE_PADDING 0x1p-10
#define BOX_PADDING 0x1p-6

enum { ITEMS_PER_TASK = 1 << 14 };

/* A segment of a line. Its neighbours' far vertices are its own where the line ends. */
typedef struct {
    uint32_t before, from, to, after;
} segment;

typedef struct {
    mv_shape *shape;
    const mv_geometry *geometry;
    mv_affine to_box;
    float (*positions)[3]; /* in the box; NaN where a vertex is no number */
    segment *segments;
    mv_adjacency adjacency;
    mv_primitive_box *boxes;
} shape_job;

static bool place_box(shape_job *job, const mv_affine *placement, double radius, mv_error *error) {
    mv_shape *shape = job->shape;
    mv_bounds bounds = mv_geometry_bounds(job->geometry);
    bounds = mv_bounds_are_empty(bounds) ? (mv_bounds){0} : mv_map_bounds(placement, bounds);
    mv_vec sides = mv_sub(bounds.high, bounds.low);
    double longest = fmax(fmax(sides.x, sides.y), sides.z) + 2 * radius;
    if (longest > 1e60 || (longest > 0 && longest < 1e-60))
        return mv_fail(error, "it is %g across, which cannot be drawn; see to its units", longest);
    double unit = longest > 0 ? mv_power_of_two_below(longest) / 128 : 1;
    double margin = radius + BOX_PADDING * unit;
    shape->box_to_geometry = mv_scaling(mv_vec_of(unit, unit, unit));
    for (int a = 0; a < 3; a++) {
        shape->box_to_geometry.origin.at[a] = bounds.low.at[a] - margin;
        shape->size.at[a] = (sides.at[a] + 2 * margin) / unit;
    }
    shape->layout.radius = (float)(radius / unit);
    job->to_box = mv_box_to_box(*placement, shape->box_to_geometry);
    return true;
}

static mv_vec position_at(const shape_job *job, uint32_t vertex) {
    const float *at = job->positions[vertex];
    return mv_vec_of(at[0], at[1], at[2]);
}

static bool place_vertices(void *user, size_t task, int worker, mv_error *error) {
    (void)worker, (void)error;
    const shape_job *job = user;
    size_t end = mv_smaller((task + 1) * ITEMS_PER_TASK, job->geometry->vertex_count);
    for (size_t v = task * ITEMS_PER_TASK; v < end; v++) {
        mv_vec point = mv_map_point(&job->to_box, job->geometry->positions[v]);
        for (int a = 0; a < 3; a++)
            job->positions[v][a] = mv_is_finite_vertex(point) ? (float)point.at[a] : NAN;
    }
    return true;
}

/* Lists the segments between a line's different vertices. A vertex that is no number parts the
 * line, and one that stands alone becomes a segment of no length. */
static size_t list_segments(const shape_job *job, size_t line, segment *segments) {
    const mv_geometry *lines = job->geometry;
    size_t count = 0;
    segment *last = NULL;
    for (uint32_t place = lines->line_starts[line]; place < lines->line_starts[line + 1]; place++) {
        uint32_t vertex = mv_line_vertex(lines, place);
        if (isnan(job->positions[vertex][0])) {
            job->shape->left_out++;
            last = NULL;
        } else if (!last) {
            *(last = &segments[count++]) = (segment){vertex, vertex, vertex, vertex};
        } else if (mv_length(mv_sub(position_at(job, vertex), position_at(job, last->to))) == 0) {
            continue;
        } else if (last->from == last->to) {
            last->to = last->after = vertex;
        } else {
            last->after = vertex;
            segments[count] = (segment){last->from, last->to, vertex, vertex};
            last = &segments[count++];
        }
    }
    return count;
}

/* The vertices of a triangle, a segment or a point, by its index in the geometry. */
static void find_vertices(const shape_job *job, uint32_t index, uint32_t vertices[3]) {
    vertices[0] = job->segments ? job->segments[index].from : index;
    vertices[1] = vertices[2] = job->segments ? job->segments[index].to : index;
    if (job->shape->kind == MV_GEOMETRY_MESH)
        memcpy(vertices, job->geometry->triangles[index], 3 * sizeof *vertices);
}

static void list_boxes(const shape_job *job, size_t count) {
    mv_shape *shape = job->shape;
    float padding = shape->layout.radius + (float)PRIMITIVE_PADDING;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t vertices[3];
        find_vertices(job, index, vertices);
        const float *a = job->positions[vertices[0]], *b = job->positions[vertices[1]],
                    *c = job->positions[vertices[2]];
        if (isnan(a[0] + b[0] + c[0]) ||
            (shape->kind == MV_GEOMETRY_MESH && !job->adjacency.faces[index].has_area)) {
            shape->left_out++;
            continue;
        }
        mv_primitive_box *box = &job->boxes[shape->primitive_count++];
        for (int axis = 0; axis < 3; axis++) {
            box->low[axis] = (float)mv_min(mv_min(a[axis], b[axis]), c[axis]) - padding;
            box->high[axis] = (float)mv_max(mv_max(a[axis], b[axis]), c[axis]) + padding;
        }
        memcpy((float *)&box->low + 3, &index, sizeof index);
    }
}

/* The octahedral encoding that mv_unpack_direction reads. */
static int pack_direction(mv_vec direction) {
    const double half = (1 << (MV_DIRECTION_BITS - 1)) - 1;
    double sum = fabs(direction.x) + fabs(direction.y) + fabs(direction.z);
    double x = sum > 0 ? direction.x / sum : 0, y = sum > 0 ? direction.y / sum : 0;
    double u = direction.z < 0 ? copysign(1 - fabs(y), x) : x,
           v = direction.z < 0 ? copysign(1 - fabs(x), y) : y;
    return (int)(u * half + half + 0.5) | (int)(v * half + half + 0.5) << MV_DIRECTION_BITS;
}

static mv_vec heading(const shape_job *job, uint32_t from, uint32_t to) {
    mv_vec step = mv_sub(position_at(job, to), position_at(job, from));
    return from == to ? step : mv_unit(step);
}

/* A line that turns right back has no plane between its two segments, so both end there. */
static int pack_tangent(const shape_job *job, uint32_t before, uint32_t vertex, uint32_t after) {
    mv_vec in = heading(job, before, vertex), sum = mv_add(in, heading(job, vertex, after));
    bool turns_back = mv_length(sum) < 1e-3;
    return pack_direction(turns_back ? in : sum) |
           (before == vertex || after == vertex || turns_back ? MV_LINE_END : 0);
}

static mv_directions directions_of(const shape_job *job, uint32_t index) {
    mv_directions directions = {{0}};
    if (job->segments) {
        segment own = job->segments[index];
        directions.at[0] = pack_tangent(job, own.before, own.from, own.to);
        directions.at[1] = pack_tangent(job, own.from, own.to, own.after);
    }
    for (int corner = 0; !job->segments && corner < 3; corner++)
        directions.at[corner] = pack_direction(mv_corner_normal(&job->adjacency, index, corner));
    return directions;
}

static bool write_primitives(void *user, size_t task, int worker, mv_error *error) {
    (void)worker, (void)error;
    const shape_job *job = user;
    const mv_shape *shape = job->shape;
    size_t end = mv_smaller((task + 1) * ITEMS_PER_TASK, shape->primitive_count);
    for (size_t i = task * ITEMS_PER_TASK; i < end; i++) {
        uint32_t index, vertices[3];
        memcpy(&index, (const float *)&job->boxes[i].low + 3, sizeof index);
        find_vertices(job, index, vertices);
        mv_indexed_point *points = (mv_indexed_point *)mv_shape_vertices(shape, i);
        for (size_t v = 0; v < mv_vertices_per_primitive(shape->kind); v++) {
            memcpy(points[v].at, job->positions[vertices[v]], sizeof points[v].at);
            points[v].index = (int)vertices[v];
        }
        if (shape->kind == MV_GEOMETRY_POINTS)
            continue;
        mv_directions directions = directions_of(job, index);
        memcpy(&shape->rows[shape->layout.first_directions + i], &directions, sizeof directions);
    }
    return true;
}

static bool write_rows(shape_job *job, const mv_context *context, mv_error *error) {
    mv_shape *shape = job->shape;
    size_t count = shape->primitive_count;
    mv_bvh bvh;
    bool ok = mv_bvh_build(&bvh, job->boxes, count, context, error);
    shape->layout.first_vertex =
        (unsigned)(bvh.node_count * sizeof *bvh.nodes / sizeof *shape->rows);
    shape->layout.first_directions =
        shape->layout.first_vertex + (unsigned)(count * mv_vertices_per_primitive(shape->kind));
    shape->row_count =
        shape->layout.first_directions + (shape->kind == MV_GEOMETRY_POINTS ? 0 : count);
    /* The nodes stay where they are, and the primitives follow them. */
    size_t bytes = shape->row_count * sizeof *shape->rows;
    shape->rows = ok ? realloc(bvh.nodes, bytes) : NULL;
    if (!shape->rows) {
        free(bvh.nodes);
        return ok && mv_fail_memory(error, bytes);
    }
    return mv_parallel_for(context, mv_divide_up(count, ITEMS_PER_TASK), write_primitives, job,
                           error);
}

static bool build(shape_job *job, const mv_context *context, mv_error *error) {
    const mv_geometry *geometry = job->geometry;
    size_t count = geometry->kind == MV_GEOMETRY_MESH     ? geometry->triangle_count
                   : geometry->kind == MV_GEOMETRY_POINTS ? geometry->vertex_count
                   : geometry->line_count ? geometry->line_starts[geometry->line_count]
                                          : 0;
    if (count > MV_MAX_PRIMITIVES || geometry->vertex_count > 3 * (size_t)MV_MAX_PRIMITIVES)
        return mv_fail(error, "it has %zu %s, and at most %d can be drawn; save fewer of them",
                       mv_larger(count, geometry->vertex_count / 3),
                       geometry->kind == MV_GEOMETRY_MESH ? "triangles" : "points",
                       MV_MAX_PRIMITIVES);
    job->positions = mv_alloc(geometry->vertex_count, sizeof *job->positions, error);
    job->boxes = mv_alloc(count, sizeof *job->boxes, error);
    if (!job->positions || !job->boxes ||
        !mv_parallel_for(context, mv_divide_up(geometry->vertex_count, ITEMS_PER_TASK),
                         place_vertices, job, error))
        return false;
    if (geometry->kind == MV_GEOMETRY_LINES) {
        if (!(job->segments = mv_alloc(count, sizeof *job->segments, error)))
            return false;
        count = 0;
        for (size_t line = 0; line < geometry->line_count; line++)
            count += list_segments(job, line, job->segments + count);
    }
    if (geometry->kind == MV_GEOMETRY_MESH &&
        !mv_adjacency_build(&job->adjacency, geometry, mv_length(job->to_box.axis[0]), context,
                            error))
        return false;
    list_boxes(job, count);
    return !job->shape->primitive_count || write_rows(job, context, error);
}

bool mv_shape_build(mv_shape *shape, const mv_geometry *geometry, const mv_affine *placement,
                    double radius, const mv_context *context, mv_error *error) {
    *shape = (mv_shape){.kind = geometry->kind};
    shape_job job = {shape, .geometry = geometry};
    bool ok = place_box(&job, placement, radius, error) && build(&job, context, error);
    free(job.positions);
    free(job.segments);
    free(job.boxes);
    mv_adjacency_release(&job.adjacency);
    return ok;
}

void mv_shape_release(mv_shape *shape) {
    free(shape->rows);
    *shape = (mv_shape){0};
}

void mv_shape_query(const mv_shape *shape, mv_bounds bounds,
                    void (*visit)(void *user, size_t primitive), void *user) {
    const mv_bvh_node *nodes = (const mv_bvh_node *)shape->rows;
    int stack[MV_BVH_DEPTH + 2] = {0};
    for (int height = shape->primitive_count > 0; height;) {
        int node = stack[--height];
        for (int i = node < 0 ? MV_LEAF_FIRST(node) : 0; node < 0 && i < MV_LEAF_END(node); i++)
            visit(user, (size_t)i);
        for (int side = 0; node >= 0 && side < 2; side++) {
            const mv_indexed_point *corners = nodes[node].corners[side];
            if (!mv_bounds_are_empty((mv_bounds){mv_position_of(&corners[0]), bounds.high}) &&
                !mv_bounds_are_empty((mv_bounds){bounds.low, mv_position_of(&corners[1])}))
                stack[height++] = corners[0].index;
        }
    }
}
