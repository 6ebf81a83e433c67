/* Points on the surface of a geometry, from which its shadows and its content are found. */
#include "plan/geometry_layer.h"

/* The spacing grows until a layer has about this many points more than it has primitives. */
#define MOST_POINTS 2e7

typedef struct {
    const mv_plan *plan;
    const mv_plan_layer *planned;
    mv_affine world_to_box;
    double spacing, radius;
    mv_surface_visitor *visit; /* NULL while the points are only counted */
    void *user;
    double count;
} surface_walk;

bool mv_is_clipped(const mv_plan *plan, const mv_plan_layer *planned, mv_vec point) {
    mv_index_range range = planned->layer.clip_planes;
    bool is_removed = true;
    for (int i = 0; i < range.count; i++) {
        const mv_clip_plane *plane = &plan->pools.clip_planes[range.first + i];
        is_removed &= mv_dot(mv_vec_of(plane->normal[0], plane->normal[1], plane->normal[2]),
                             point) > plane->offset;
        if (!plane->joins_next && is_removed)
            return true;
        is_removed |= !plane->joins_next;
    }
    return false;
}

static void put(const surface_walk *walk, mv_vec point, double area) {
    if (!walk->planned->layer.clip_planes.count ||
        !mv_is_clipped(walk->plan, walk->planned, mv_map_point(&walk->world_to_box, point)))
        walk->visit(walk->user, point, area);
}

static int parts_of(const surface_walk *walk, double length) {
    return (int)mv_clamp(ceil(length / walk->spacing), 1, 1 << 14);
}

/* Counts the points of a primitive, and returns whether to visit them. */
static bool wants_points(surface_walk *walk, double count) {
    walk->count += count - 1;
    return walk->visit != NULL;
}

static mv_vec mixed(mv_vec a, mv_vec b, double weight) {
    return mv_add(a, mv_scale(mv_sub(b, a), weight));
}

/* Rows of points run parallel to the shortest edge, and towards the opposite corner. */
static void sample_triangle(surface_walk *walk, const mv_vec corners[3]) {
    double lengths[3];
    int tip = 0;
    for (int c = 0; c < 3; c++) {
        lengths[c] = mv_length(mv_sub(corners[(c + 1) % 3], corners[(c + 2) % 3]));
        tip = lengths[c] < lengths[tip] ? c : tip;
    }
    mv_vec a = corners[(tip + 1) % 3], b = corners[(tip + 2) % 3];
    int across = parts_of(walk, lengths[tip]),
        rows = parts_of(walk, mv_max(lengths[(tip + 1) % 3], lengths[(tip + 2) % 3]));
    if (!wants_points(walk, (double)across * rows))
        return;
    double area = mv_length(mv_cross(mv_sub(b, a), mv_sub(corners[tip], a))) / (across * rows);
    for (int row = 0; row < rows; row++) {
        double height = (row + 0.5) / rows;
        for (int i = 0; i < across; i++)
            put(walk, mixed(mixed(a, b, (i + 0.5) / across), corners[tip], height),
                area * (1 - height));
    }
}

/* The points of a cube's faces are moved onto the sphere. */
static void sample_sphere(surface_walk *walk, mv_vec centre) {
    double area = 4 * M_PI * walk->radius * walk->radius;
    int side = walk->radius < walk->spacing / 2 ? 0 : parts_of(walk, 2 * walk->radius);
    if (!wants_points(walk, mv_max(6.0 * side * side, 1)))
        return;
    if (!side)
        put(walk, centre, area);
    for (int face = 0; face < 6; face++) {
        for (int i = 0; i < side * side; i++) {
            mv_vec outward;
            int row = i / side;
            outward.at[face / 2] = face % 2 ? 1 : -1;
            outward.at[(face / 2 + 1) % 3] = (2.0 * (i % side) + 1) / side - 1;
            outward.at[(face / 2 + 2) % 3] = (2.0 * row + 1) / side - 1;
            put(walk, mv_add(centre, mv_scale(mv_unit(outward), walk->radius)),
                area / (6.0 * side * side));
        }
    }
}

static void sample_tube(surface_walk *walk, mv_vec from, mv_vec to) {
    double length = mv_length(mv_sub(to, from)), circumference = 2 * M_PI * walk->radius;
    int rings = parts_of(walk, length),
        around = walk->radius < walk->spacing / 2 ? 1 : parts_of(walk, circumference);
    if (length == 0 || around > 1) {
        sample_sphere(walk, from);
        sample_sphere(walk, to);
    }
    if (length == 0 || !wants_points(walk, (double)rings * around))
        return;
    mv_vec axis = mv_scale(mv_sub(to, from), 1 / length), outward = {0};
    if (around > 1)
        outward =
            mv_scale(mv_unit(mv_cross(axis, mv_vec_of(fabs(axis.x) < 0.5, fabs(axis.x) >= 0.5, 0))),
                     walk->radius);
    for (int i = 0; i < around; i++) {
        mv_vec offset = i ? mv_rotate(outward, axis, 360.0 * i / around) : outward;
        for (int ring = 0; ring < rings; ring++)
            put(walk, mv_add(mixed(from, to, (ring + 0.5) / rings), offset),
                length * circumference / ((double)rings * around));
    }
}

static void sample_primitives(surface_walk *walk) {
    const mv_shape *shape = walk->planned->geometry_asset->shape;
    walk->count = 0;
    for (size_t i = 0; i < shape->primitive_count; i++) {
        mv_vec corners[3] = {0};
        for (size_t v = 0; v < mv_vertices_per_primitive(shape->kind); v++)
            corners[v] = mv_map_point(&walk->planned->box_to_world,
                                      mv_position_of(&mv_shape_vertices(shape, i)[v]));
        if (shape->kind == MV_GEOMETRY_MESH)
            sample_triangle(walk, corners);
        else if (shape->kind == MV_GEOMETRY_LINES)
            sample_tube(walk, corners[0], corners[1]);
        else
            sample_sphere(walk, corners[0]);
    }
}

void mv_sample_surface(const mv_plan *plan, const mv_plan_layer *planned, double spacing,
                       mv_surface_visitor *visit, void *user) {
    surface_walk walk = {plan,
                         planned,
                         mv_invert(&planned->box_to_world),
                         spacing,
                         planned->geometry_asset->radius,
                         .user = user};
    for (sample_primitives(&walk); walk.count > MOST_POINTS; sample_primitives(&walk))
        walk.spacing *= 1.1 * sqrt(walk.count / MOST_POINTS);
    walk.visit = visit;
    sample_primitives(&walk);
}
