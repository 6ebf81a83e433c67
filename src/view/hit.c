#include "view/hit.h"

#include "base/exact.h"
#include "plan/content.h"
#include "plan/geometry_layer.h"

enum { STEPS = 4096 }; /* across the bounds of all that shows */

/* The optical depth that stands for an opaque surface. */
#define OPAQUE_DEPTH 20.0

/* The middles of a ray's steps are at first + i * step. */
typedef struct {
    mv_vec first, step;
} stepped_ray;

typedef struct {
    const mv_plan *plan;
    stepped_ray ray; /* in the world */
    float depths[STEPS];
    float contrast; /* the greatest that a projection has, */
    int peak;       /* and the step at which it has that */
} ray_profile;

static mv_vec point_at(stepped_ray ray, double index) {
    return mv_add(ray.first, mv_scale(ray.step, index));
}

static float depth_of(double alpha) {
    return (float)(alpha < 1 ? fmin(-mv_ln(1 - alpha), OPAQUE_DEPTH) : OPAQUE_DEPTH);
}

static void add_volume(ray_profile *profile, const mv_plan_layer *planned, stepped_ray in_box) {
    mv_kernel_params params = mv_plan_kernel_params(profile->plan);
    mv_layer layer = mv_layer_for_queries(planned);
    mv_opacity_query row = mv_opacity_query_of(in_box.first, (mv_vec[3]){in_box.step}, STEPS);
    float amounts[STEPS + MV_POOL_PADDING];
    profile->plan->sample_opacity(&params, &layer, &row, amounts);
    for (int i = 0; i < STEPS; i++) {
        if (!(amounts[i] > 0))
            continue;
        if (planned->slice) {
            mv_vec normal = planned->slice->plane.normal;
            double height = mv_dot(normal, mv_sub(point_at(profile->ray, i), planned->slice_point));
            if (2 * fabs(height) <= fabs(mv_dot(normal, profile->ray.step)))
                profile->depths[i] += depth_of(amounts[i]);
        } else if (layer.flags & MV_PROJECTED) {
            profile->peak = amounts[i] > profile->contrast ? i : profile->peak;
            profile->contrast = fmaxf(profile->contrast, amounts[i]);
        } else if (layer.flags & MV_ISOSURFACE) {
            profile->depths[i] += depth_of(amounts[i]) / 2; /* two steps find each crossing */
        } else {
            profile->depths[i] +=
                (float)(amounts[i] * mv_length(profile->ray.step) / planned->appearance->distance);
        }
    }
}

/* One step of a ray in a shape's box, and whether it meets the shape. */
typedef struct {
    const mv_shape *shape;
    mv_vec from, to;
    bool meets;
} step_query;

static bool crosses_triangle(const step_query *query, const mv_vec corners[3]) {
    mv_vec normal = mv_cross(mv_sub(corners[1], corners[0]), mv_sub(corners[2], corners[0]));
    double before = mv_dot(normal, mv_sub(query->from, corners[0])),
           after = mv_dot(normal, mv_sub(query->to, corners[0]));
    if ((before < 0) == (after < 0))
        return false;
    mv_vec point =
        mv_add(query->from, mv_scale(mv_sub(query->to, query->from), before / (before - after)));
    for (int c = 0; c < 3; c++)
        if (mv_dot(normal, mv_cross(mv_sub(corners[(c + 1) % 3], corners[c]),
                                    mv_sub(point, corners[c]))) < 0)
            return false;
    return true;
}

/* A sphere counts as a tube of no length. */
static bool ends_in_tube(const step_query *query, mv_vec start, mv_vec end) {
    mv_vec axis = mv_sub(end, start), offset = mv_sub(query->to, start);
    double along = mv_dot(axis, axis) > 0 ? mv_dot(offset, axis) / mv_dot(axis, axis) : 0;
    return mv_length(mv_sub(offset, mv_scale(axis, mv_clamp(along, 0, 1)))) <=
           fmax(query->shape->layout.radius, mv_length(mv_sub(query->to, query->from)) / 2);
}

static void test_primitive(void *user, size_t primitive) {
    step_query *query = user;
    size_t count = mv_vertices_per_primitive(query->shape->kind);
    mv_vec corners[3] = {0};
    for (size_t v = 0; v < count; v++)
        corners[v] = mv_position_of(mv_shape_vertices(query->shape, primitive) + v);
    query->meets |= count == 3 ? crosses_triangle(query, corners)
                               : ends_in_tube(query, corners[0], corners[count - 1]);
}

static void add_geometry(ray_profile *profile, const mv_plan_layer *planned, stepped_ray in_box) {
    bool met = false;
    for (int i = 0; i < STEPS; i++) {
        step_query query = {planned->geometry_asset->shape, point_at(in_box, i - 0.5),
                            point_at(in_box, i + 0.5), false};
        mv_bounds bounds = {query.from, query.from};
        mv_bounds_include(&bounds, query.to);
        mv_shape_query(query.shape, bounds, test_primitive, &query);
        if (query.meets && !met && !mv_is_clipped(profile->plan, planned, query.to))
            profile->depths[i] += depth_of(planned->layer.opacity);
        met = query.meets;
    }
}

/* The step by which half of the light is lost that all steps take; or -1 if they take none. */
static int median_step(const float depths[STEPS]) {
    double total = 0, sum = 0;
    for (int i = 0; i < STEPS; i++)
        total += depths[i];
    double half = -mv_ln((1 + mv_exp(-fmin(total, OPAQUE_DEPTH))) / 2);
    for (int i = 0; total > 1e-3 && i < STEPS; i++)
        if ((sum += depths[i]) >= half)
            return i;
    return -1;
}

bool mv_find_hit(const mv_plan *plan, const mv_panel *panel, double x, double y, mv_vec *point) {
    const mv_camera *camera = &panel->camera;
    mv_vec offset = mv_add(mv_scale(camera->right, x - panel->left - panel->width / 2.0),
                           mv_scale(camera->down, y - panel->top - panel->height / 2.0));
    *point = mv_add(camera->position, mv_scale(offset, camera->pixel_size));
    if (plan->scene->view.planes.is_given)
        return true;
    mv_vec direction = mv_unit(mv_add(camera->forward, mv_scale(offset, camera->spread)));
    mv_bounds bounds = mv_plan_bounds(plan);
    if (mv_bounds_are_empty(bounds))
        return false;
    double middle = mv_dot(mv_sub(mv_bounds_centre(bounds), *point), direction);
    double radius = mv_length(mv_sub(bounds.high, bounds.low)) / 2;
    double enter = fmax(middle - radius, 0), step = (middle + radius - enter) / STEPS;
    if (!(step > 0))
        return false;
    ray_profile profile = {
        plan,
        {mv_add(*point, mv_scale(direction, enter + step / 2)), mv_scale(direction, step)},
        .peak = -1};
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *planned = &plan->layers[i];
        if (mv_bounds_are_empty(planned->visible_bounds))
            continue;
        mv_affine to_box = mv_invert(&planned->box_to_world);
        stepped_ray in_box = {mv_map_point(&to_box, profile.ray.first),
                              mv_map_direction(&to_box, profile.ray.step)};
        (planned->geometry ? add_geometry : add_volume)(&profile, planned, in_box);
    }
    /* One step farther, a point on a surface has the voxel that lies inside. */
    int median = median_step(profile.depths), found = median >= 0 ? median + 1 : profile.peak;
    *point = point_at(profile.ray, found);
    return found >= 0;
}
