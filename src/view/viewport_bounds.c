#include "view/viewport_bounds.h"

/* Boxes are grown by this many voxels, which exceeds the nudge and the rounding of rays, however
 * large a voxel appears. */
#define BOX_MARGIN 0x1p-7

static mv_vec in_view(const mv_camera *camera, mv_vec v) {
    return mv_vec_of(mv_dot(v, camera->right), mv_dot(v, camera->down), mv_dot(v, camera->forward));
}

/* A box's corners in view space: (right, down, depth) from the camera. Each coordinate has its own
 * array, so that the compiler can vectorise. */
typedef struct {
    double at[3][8];
} view_corners;

static mv_affine box_in_view(const mv_camera *camera, const mv_affine *box) {
    mv_affine map = {.origin = in_view(camera, mv_sub(box->origin, camera->position))};
    for (int a = 0; a < 3; a++)
        map.axis[a] = in_view(camera, box->axis[a]);
    return map;
}

static void find_corners(const mv_affine *box, mv_bounds part, view_corners *corners) {
    for (int r = 0; r < 3; r++) {
        double *at = corners->at[r];
        at[0] = box->origin.at[r];
        for (int a = 0; a < 3; a++) {
            double low = box->axis[a].at[r] * (part.low.at[a] - BOX_MARGIN);
            double high = box->axis[a].at[r] * (part.high.at[a] + BOX_MARGIN);
            for (int c = 0; c < 1 << a; c++) {
                at[c + (1 << a)] = at[c] + high;
                at[c] += low;
            }
        }
    }
}

static void corners_in_view(const mv_viewport_bounds *bounds, const mv_plan_layer *planned,
                            mv_bounds part, view_corners *corners) {
    mv_affine box = box_in_view(&bounds->camera, &planned->box_to_world);
    find_corners(&box, part, corners);
}

/* The range of eight numbers. They are compared in pairs, so that the comparisons need not wait for
 * each other. */
static mv_value_range span_of(const double x[8]) {
    mv_value_range half[4];
    for (int i = 0; i < 4; i++)
        half[i] = (mv_value_range){mv_min(x[i], x[i + 4]), mv_max(x[i], x[i + 4])};
    return (mv_value_range){
        mv_min(mv_min(half[0].low, half[1].low), mv_min(half[2].low, half[3].low)),
        mv_max(mv_max(half[0].high, half[1].high), mv_max(half[2].high, half[3].high))};
}

/* The pixel range along axis `a` of a box that reaches behind the camera. Such corners cannot be
 * projected, so each is only tested against the frustum's two side planes. */
static mv_value_range span_around_camera(const mv_viewport_bounds *bounds,
                                         const view_corners *corners, int a) {
    double half = bounds->half_size[a];
    mv_value_range span = {INFINITY, -INFINITY};
    for (int c = 0; c < 8; c++) {
        double edge = (half + 1) * mv_pixel_size_at(&bounds->camera, corners->at[2][c]);
        span.low = corners->at[a][c] < edge ? -half : span.low;
        span.high = corners->at[a][c] > -edge ? half : span.high;
    }
    return span;
}

/* The pixels that a box may cover, with a little to spare. Empty if it is out of view. */
static mv_rect rect_of(const mv_viewport_bounds *bounds, const view_corners *corners) {
    mv_value_range depths = span_of(corners->at[2]);
    double places[2][8];
    for (int c = 0; c < 8; c++) {
        double per_pixel = 1 / mv_pixel_size_at(&bounds->camera, corners->at[2][c]);
        for (int a = 0; a < 2; a++)
            places[a][c] = corners->at[a][c] * per_pixel;
    }
    mv_rect rect;
    for (int a = 0; a < 2; a++) {
        double half = bounds->half_size[a];
        mv_value_range span = mv_pixel_size_at(&bounds->camera, depths.low) > 0
                                  ? span_of(places[a])
                                  : span_around_camera(bounds, corners, a);
        if (depths.high <= 0 || span.low > half + 1 || span.high < -half - 1)
            return (mv_rect){{0}, {0}};
        rect.first[a] = (int)mv_clamp(half + span.low - 0.25, 0, 2 * half - 1);
        rect.end[a] = (int)mv_clamp(half + span.high + 1.25, 1, 2 * half);
    }
    return rect;
}

/* A bound on the voxels that a ray passes per world unit. It is the lesser of two: one over all
 * directions, and one over the corners of the field of view. */
static double rate_of(const mv_viewport_bounds *bounds, const mv_vec rows[3]) {
    const mv_camera *camera = &bounds->camera;
    double anywhere = 0, within = 0;
    for (int a = 0; a < 3; a++)
        anywhere =
            mv_max(anywhere, fabs(mv_dot(rows[a], rows[0])) + fabs(mv_dot(rows[a], rows[1])) +
                                 fabs(mv_dot(rows[a], rows[2])));
    for (int c = 0; c < 4; c++) {
        double x = (c & 1 ? 1 : -1) * bounds->half_size[0] * camera->spread;
        double y = (c & 2 ? 1 : -1) * bounds->half_size[1] * camera->spread;
        mv_vec ray =
            mv_add(camera->forward, mv_add(mv_scale(camera->right, x), mv_scale(camera->down, y)));
        mv_vec in_box = mv_vec_of(mv_dot(rows[0], ray), mv_dot(rows[1], ray), mv_dot(rows[2], ray));
        within = mv_max(within, mv_dot(in_box, in_box));
    }
    return sqrt(mv_min(anywhere, within));
}

/* Returns whether a layer is in view. If so, describes it and adds it to `bounds`. */
static bool find_if_visible(mv_viewport_bounds *bounds, const mv_plan_layer *planned,
                            mv_visible_layer *visible, mv_rect *rect) {
    mv_affine box = box_in_view(&bounds->camera, &planned->box_to_world);
    view_corners corners;
    find_corners(&box, (mv_bounds){.high = planned->size}, &corners);
    *rect = rect_of(bounds, &corners);
    if (!rect->end[0])
        return false;
    double sideways[8], squared[8];
    for (int c = 0; c < 8; c++) {
        mv_vec corner = mv_vec_of(corners.at[0][c], corners.at[1][c], corners.at[2][c]);
        sideways[c] = fabs(corner.x) + fabs(corner.y);
        squared[c] = mv_dot(corner, corner);
    }
    mv_value_range depths = span_of(corners.at[2]);
    /* The margin is taken off again, so that samples fall on the nearest face itself. */
    double grown = BOX_MARGIN * (fabs(box.axis[0].z) + fabs(box.axis[1].z) + fabs(box.axis[2].z));
    bounds->near = mv_min(bounds->near, mv_max(depths.low + grown, 0));
    bounds->breadth = mv_max(bounds->breadth, span_of(sideways).high);
    bounds->max_extinction = mv_max(bounds->max_extinction, planned->max_extinction);
    for (int a = 0; a < 3; a++)
        bounds->finest =
            mv_max(bounds->finest, mv_dot(planned->world_to_box[a], planned->world_to_box[a]));
    *visible = (mv_visible_layer){planned,
                                  rate_of(bounds, planned->world_to_box) * planned->oversampling,
                                  depths.high,
                                  sqrt(span_of(squared).high),
                                  planned->size.x * planned->size.y * planned->size.z,
                                  .is_copied = visible->planned == planned};
    return true;
}

/* The least or the `most` ratio of a ray's length to its depth, over the pixels of a rectangle. */
static double obliquity(const mv_viewport_bounds *bounds, mv_rect rect, bool most) {
    double squares = 1;
    for (int a = 0; a < 2; a++) {
        double low = rect.first[a] - bounds->half_size[a],
               high = rect.end[a] - bounds->half_size[a];
        double off = (most ? mv_max(-low, high) : mv_clamp(0, low, high)) * bounds->camera.spread;
        squares += off * off;
    }
    return sqrt(squares);
}

size_t mv_find_visible_layers(mv_viewport_bounds *bounds, const mv_panel *panel,
                              mv_visible_layer *visible, mv_rect *rects) {
    const mv_plan *plan = bounds->plan;
    mv_rect picture = {{0, 0}, {panel->width, panel->height}};
    *bounds = (mv_viewport_bounds){.plan = plan,
                                   .camera = panel->camera,
                                   .half_size = {picture.end[0] / 2.0, picture.end[1] / 2.0},
                                   .near = INFINITY};
    bounds->most_oblique = obliquity(bounds, picture, true);
    size_t count = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        if (!mv_bounds_are_empty(plan->layers[i].visible_bounds))
            count += find_if_visible(bounds, &plan->layers[i], &visible[count], &rects[count]);
    return count;
}

mv_rect mv_screen_rect(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                       mv_bounds part) {
    view_corners corners;
    corners_in_view(bounds, visible->planned, part, &corners);
    return rect_of(bounds, &corners);
}

mv_extent mv_screen_extent(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                           mv_bounds part) {
    view_corners corners;
    corners_in_view(bounds, visible->planned, part, &corners);
    mv_value_range depths = span_of(corners.at[2]);
    double near = mv_max(depths.low - bounds->near, 0), far = mv_max(depths.high - bounds->near, 0);
    mv_rect rect = rect_of(bounds, &corners);
    double spare = 2 * visible->step; /* covers the rounding of t */
    return (mv_extent){rect,
                       (float)((near * obliquity(bounds, rect, false) - spare) / bounds->unit),
                       (float)((far * obliquity(bounds, rect, true) + spare) / bounds->unit)};
}

double mv_voxels_per_pixel(const mv_viewport_bounds *bounds, const mv_visible_layer *visible) {
    const mv_plan_layer *planned = visible->planned;
    const mv_camera *camera = &bounds->camera;
    /* What shows of a pyramid differs between buckets, and they must all get the same rays. */
    mv_bounds seen =
        bounds->plan->coarse ? (mv_bounds){.high = planned->size} : planned->visible_bounds;
    mv_vec centre = mv_map_point(&planned->box_to_world, mv_bounds_centre(seen));
    double most = 0, depth = mv_dot(mv_sub(centre, camera->position), camera->forward);
    for (int a = 0; a < 3; a++) {
        mv_vec row = in_view(camera, planned->world_to_box[a]);
        if (planned->size.at[a] > 1)
            most = mv_max(most, row.x * row.x + row.y * row.y);
    }
    return sqrt(most) * mv_pixel_size_at(camera, mv_max(depth, 0));
}
