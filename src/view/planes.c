#include "view/planes.h"

#include "plan/curves.h"
#include "view/flat_layer.h"

/* The fraction of a cell's width or height that the content fills. */
#define CONTENT_FILLS 0.88

/* A colour is content if one of its components is further than this from the floor's. */
#define FAINTEST 0.12f

enum { LATTICE = 48 }; /* points along each side of a box, at which content is sought */

/* The premultiplied colour of a layer where there is nothing: that of the low end of its range, or
 * of 0 if the range is centred on that. */
static void find_floor(const mv_flat_layer *layer, float rgba[4]) {
    const mv_appearance *appearance = layer->planned->appearance;
    mv_value_range range = appearance->range;
    double color[4] = {0}, opacity = 0;
    if (!layer->has_regions && appearance->mode != MV_MODE_RGB && range.low < range.high)
        opacity = mv_appearance_at(appearance, range.low == -range.high ? 0 : range.low, color);
    for (int c = 0; c < 4; c++)
        rgba[c] = (float)((c < 3 ? color[c] : 1) * color[3] * opacity);
}

static bool is_content(const mv_flat_layer *layer, const float floor_rgba[4],
                       const mv_slice_samples *samples, int i) {
    float rgba[4];
    if (layer->has_regions)
        return mv_region_color(layer, samples->rgba[3][i], rgba);
    for (int c = 0; samples->rgba[3][i] > 0 && c < (layer->volume->is_base ? 3 : 4); c++)
        if (fabsf(samples->rgba[c][i] - floor_rgba[c]) > FAINTEST)
            return true;
    return false;
}

/* A small label can lie between the lattice's points, but not between the macrocells. */
static void include_small_labels(const mv_plan_layer *planned, mv_bounds *found) {
    double side = planned->layer.macrocell_size + 1;
    mv_vec spare = mv_vec_of(side, side, side);
    mv_bounds inner = {mv_add(planned->visible_bounds.low, spare),
                       mv_sub(planned->visible_bounds.high, spare)};
    if (!(planned->layer.flags & (MV_CLIPPED | MV_MASKED)) && !mv_bounds_are_empty(inner))
        mv_bounds_join(found, mv_map_bounds(&planned->box_to_world, inner));
}

/* A lone bright point of a base volume is taken for noise. */
static mv_bounds find_content(const mv_flat_layer *layer) {
    const mv_plan_layer *planned = layer->planned;
    mv_bounds box = planned->visible_bounds, found = mv_no_bounds;
    if (mv_bounds_are_empty(box))
        return found;
    mv_affine cells = mv_scaling(mv_scale(mv_sub(box.high, box.low), 1.0 / LATTICE));
    cells.origin = box.low;
    cells = mv_compose(&planned->box_to_world, &cells);
    float floor_rgba[4];
    find_floor(layer, floor_rgba);
    int run = layer->volume->is_base && !layer->has_regions ? 2 : 1;
    for (int z = 0; z < LATTICE; z++) {
        for (int y = 0; y < LATTICE; y++) {
            mv_slice_samples samples;
            mv_flat_layer_sample(layer, mv_map_point(&cells, mv_vec_of(0.5, y + 0.5, z + 0.5)),
                                 cells.axis[0], LATTICE, &samples);
            int first = LATTICE, end = 0;
            for (int x = 0, length = 0; x < LATTICE; x++) {
                length = is_content(layer, floor_rgba, &samples, x) ? length + 1 : 0;
                first = length >= run && !end ? x + 1 - run : first;
                end = length >= run ? x + 1 : end;
            }
            mv_bounds row = {mv_vec_of(first, y, z), mv_vec_of(end, y + 1, z + 1)};
            if (end)
                mv_bounds_join(&found, mv_map_bounds(&cells, row));
        }
    }
    if (planned->appearance->mode == MV_MODE_LABELS && !mv_bounds_are_empty(found))
        include_small_labels(planned, &found);
    return mv_bounds_are_empty(found) && !layer->volume->is_base ? mv_flat_layer_bounds(layer)
                                                                 : found;
}

static mv_bounds box_of(const mv_plan *plan, size_t index) {
    return mv_asset_bounds(mv_asset_at(plan->assets, index));
}

/* The bounds of the visible boxes, or of all boxes if none is visible. */
static mv_bounds find_boxes(const mv_plan *plan) {
    mv_bounds boxes = mv_no_bounds;
    for (size_t i = 0; i < plan->layer_count; i++)
        mv_bounds_join(&boxes, box_of(plan, plan->layers[i].volume));
    for (size_t i = 0; !plan->layer_count && i < mv_first_slice_number(plan->scene); i++)
        mv_bounds_join(&boxes, box_of(plan, i));
    return boxes;
}

/* The picture's right and down. Neurologists look from above and from behind. */
static void orient(const mv_scene_planes *planes, mv_camera *camera) {
    *camera = (mv_camera){0};
    camera->right.at[planes->axis == 0] = planes->is_radiological ? -1 : 1;
    camera->down.at[planes->axis == 2 ? 1 : 2] = -1;
    camera->forward = mv_cross(camera->right, camera->down);
    camera->up = mv_scale(camera->down, -1);
}

/* Rounds to the largest power of ten that is at most `slack`, so that a label can be short and
 * true. */
static double rounded(double coordinate, double slack) {
    double power = 1;
    while (slack >= 1 ? power * 10 <= slack : power * slack < 1 && power < 1e300)
        power *= 10;
    return slack >= 1 ? round(coordinate / power) * power + 0.0
                      : round(coordinate * power) / power + 0.0;
}

void mv_planes_fit(mv_fit *fit, const mv_plan *plan, const mv_view_params *view) {
    mv_bounds boxes = find_boxes(plan), content = mv_no_bounds, outlined = mv_no_bounds;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *planned = &plan->layers[i];
        mv_flat_layer layer = planned->geometry ? (mv_flat_layer){0} : mv_flat_layer_of(plan, i);
        mv_bounds own = planned->geometry ? box_of(plan, planned->volume) : find_content(&layer);
        if (mv_bounds_are_empty(own))
            continue;
        mv_bounds_join(&content, own);
        if (planned->geometry || layer.volume->is_contour)
            mv_bounds_join(&outlined, own);
    }
    content = mv_bounds_are_empty(content) ? boxes : content;
    mv_bounds shown = view->camera.fits_content ? content : boxes,
              spread = mv_bounds_are_empty(outlined) ? content : outlined;
    const mv_scene_planes *planes = &view->planes;
    int axis = planes->axis;
    double apart = (spread.high.at[axis] - spread.low.at[axis]) / (double)(planes->count + 1);
    for (size_t i = 0; i < planes->count; i++) {
        fit->targets[i] = mv_bounds_centre(shown);
        fit->targets[i].at[axis] =
            rounded(spread.low.at[axis] + (double)(i + 1) * apart, apart / 8);
    }
    mv_camera camera;
    orient(planes, &camera);
    fit->distance = fabs(mv_dot(mv_sub(shown.high, shown.low), camera.right));
    fit->height = fabs(mv_dot(mv_sub(shown.high, shown.low), camera.down));
}

double mv_planes_pixel_size(const mv_fit *fit, const mv_panel *cell) {
    return mv_max(fit->distance / cell->width, fit->height / cell->height) / CONTENT_FILLS;
}

static bool check_meets_volume(const mv_plan *plan, int axis, double at, mv_error *error) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_bounds box = box_of(plan, plan->layers[i].volume);
        if (at >= box.low.at[axis] && at <= box.high.at[axis])
            return true;
    }
    mv_bounds boxes = find_boxes(plan);
    return !plan->layer_count ||
           mv_fail(error,
                   "at: the slice at %c = %g lies outside every volume; they reach from %g to %g",
                   "xyz"[axis], at, boxes.low.at[axis], boxes.high.at[axis]);
}

bool mv_plane_resolve(mv_panel *panel, const mv_plan *plan, const mv_view_params *view,
                      const mv_fit *fit, size_t index, double pixel_size, mv_error *error) {
    const mv_scene_planes *planes = &view->planes;
    const mv_scene_camera *given = &view->camera;
    mv_camera *camera = &panel->camera;
    orient(planes, camera);
    double at = planes->is_listed ? planes->at[index] : fit->targets[index].at[planes->axis];
    camera->target = given->target.is_given ? given->target.value : fit->targets[index];
    camera->target.at[planes->axis] = at;
    camera->position = camera->target;
    camera->pixel_size =
        (given->height > 0 ? given->height / panel->height : pixel_size) / given->zoom;
    return !planes->is_listed || check_meets_volume(plan, planes->axis, at, error);
}
