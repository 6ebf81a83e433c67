/* A few rays probe each layer, and count the samples that are neither skipped nor hidden. */
#include "view/cost.h"

#include "plan/content.h"

enum {
    POINTS = 48, /* along a probe */
    PIXELS_PER_PROBE = 4096,
    MOST_PROBES = 256, /* in all layers, although each layer gets at least one */
};

/* The costs in ns, as measured on the benchmark's workloads. */
#define RAY_NS 60.0
#define SURFACE_NS 150.0
#define GEOMETRY_NS 200.0
#define RAMP_SAMPLE_NS 3.0
#define PROJECTED_SAMPLE_NS 8.0
#define TABLE_SAMPLE_NS 15.0
#define SHADED_SAMPLE_NS 22.0
#define FINE_FACTOR 2.0

/* The optical depth behind which a ray ends. */
#define OPAQUE_DEPTH 6.0

/* The part of a ray that lies within a layer's visible bounds, in box coordinates. */
typedef struct {
    mv_vec origin, direction;
    double enter, leave;
} probe;

/* `x` and `y` are in pixels from the picture's centre. */
static probe probe_at(const mv_layer *layer, mv_bounds bounds, double x, double y) {
    probe ray = {.leave = INFINITY};
    for (int a = 0; a < 3; a++) {
        mv_layer_axis axis = layer->view.axis[a];
        ray.origin.at[a] = axis.origin + x * axis.origin_x + y * axis.origin_y;
        ray.direction.at[a] = axis.direction + x * axis.direction_x + y * axis.direction_y;
        double low = (bounds.low.at[a] - ray.origin.at[a]) / ray.direction.at[a],
               high = (bounds.high.at[a] - ray.origin.at[a]) / ray.direction.at[a];
        ray.enter = fmax(ray.enter, fmin(low, high));
        ray.leave = fmin(ray.leave, fmax(low, high));
    }
    return ray;
}

static double samples_along(const mv_viewport *viewport, size_t index, probe ray) {
    const mv_layer *layer = &viewport->layers[index];
    double stride = (ray.leave - ray.enter) / POINTS;
    if (!(stride > 0 && isfinite(stride)))
        return 0;
    mv_vec sides[3] = {mv_scale(ray.direction, stride)};
    mv_opacity_query row = mv_opacity_query_of(
        mv_add(ray.origin, mv_scale(ray.direction, ray.enter + stride / 2)), sides, POINTS);
    mv_layer queried = mv_layer_for_queries(viewport->visible[index].planned);
    float amounts[POINTS + MV_POOL_PADDING];
    viewport->bounds.plan->sample_opacity(&viewport->params, &queried, &row, amounts);
    double length = 0, depth = 0;
    for (int i = 0; i < POINTS && depth < OPAQUE_DEPTH; i++) {
        length += amounts[i] > 0 ? stride : 0;
        depth += layer->flags & MV_PROJECTED ? 0 : amounts[i] * layer->view.extinction * stride;
    }
    return length / layer->view.step;
}

/* The mean cost of a ray within the layer's rectangle, which has that many `pixels`. */
static double ray_ns(const mv_viewport *viewport, size_t index, double pixels) {
    const mv_layer *layer = &viewport->layers[index];
    if (layer->flags & (MV_SURFACE | MV_GEOMETRY))
        return layer->flags & MV_GEOMETRY ? GEOMETRY_NS : SURFACE_NS;
    mv_rect rect = viewport->rects[index];
    double wanted = fmin(pixels / PIXELS_PER_PROBE, MOST_PROBES / (double)viewport->layer_count);
    int side = (int)fmax(sqrt(wanted), 1);
    double samples = 0;
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            double x = rect.first[0] + (column + 0.5) / side * mv_rect_side(rect, 0),
                   y = rect.first[1] + (row + 0.5) / side * mv_rect_side(rect, 1);
            samples += samples_along(
                viewport, index,
                probe_at(layer, viewport->visible[index].planned->visible_bounds,
                         x - viewport->params.width / 2.0, y - viewport->params.height / 2.0));
        }
    }
    double sample_ns = layer->flags & (MV_SHADED | MV_POST_CLASSIFY) ? SHADED_SAMPLE_NS
                       : layer->flags & MV_PROJECTED                 ? PROJECTED_SAMPLE_NS
                       : layer->flags & MV_RAMP                      ? RAMP_SAMPLE_NS
                                                                     : TABLE_SAMPLE_NS;
    return RAY_NS + sample_ns * samples / (side * side);
}

double mv_estimate_core_ms(const mv_viewport *viewport) {
    const mv_kernel_params *params = &viewport->params;
    double ns = 0;
    for (size_t i = 0; i < viewport->layer_count; i++) {
        double pixels = fmax(mv_rect_side(viewport->rects[i], 0), 0) *
                        fmax(mv_rect_side(viewport->rects[i], 1), 0);
        ns += pixels * ray_ns(viewport, i, pixels);
    }
    int side = params->supersample;
    for (int i = 0; i < MV_MINIFIED_AREAS; i++)
        side = params->minified[i].supersample > side ? params->minified[i].supersample : side;
    return ns * 1e-6 * side * side * (params->flags & MV_FINE ? FINE_FACTOR : 1);
}
