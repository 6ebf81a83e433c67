#include "render/shot.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"

/* t is a float. Up to this many steps its lattice is exact, with bits left for the cuts. */
#define MOST_STEPS 0x1p21
#define MOST_STEP_RATIO 0x1p40
/* In voxels: more than the nudge and the rounding of rays, however large a voxel appears. */
#define BOX_MARGIN 0x1p-7
/* Beyond this many voxels along a ray, rounding could exceed the margin of the cells. */
#define MOST_SKIPPED_VOXELS 0x1p19

static mv_vec in_view(const mv_camera *camera, mv_vec v) {
    return mv_vec_of(mv_dot(v, camera->right), mv_dot(v, camera->down), mv_dot(v, camera->forward));
}

/* The corners of part of a layer's box, as (right, down, depth) from the camera. */
static void view_corners(const mv_stage *stage, const mv_plan_layer *planned, mv_bounds part,
                         mv_vec corners[8]) {
    const mv_camera *camera = &stage->camera;
    const mv_affine *box = &planned->box_to_world;
    mv_affine map = {.origin = in_view(camera, mv_sub(box->origin, camera->position))};
    for (int a = 0; a < 3; a++)
        map.axis[a] = in_view(camera, box->axis[a]);
    mv_vec margin = mv_vec_of(BOX_MARGIN, BOX_MARGIN, BOX_MARGIN);
    mv_box_corners(&map, mv_sub(part.low, margin), mv_add(part.high, margin), corners);
}

static double pixel_size_at(const mv_camera *camera, double depth) {
    return camera->pixel_size + depth * camera->spread;
}

/* The pixels that a box may cover, with a little to spare. Empty if it is out of view. */
static mv_rect rect_of(const mv_stage *stage, const mv_vec corners[8]) {
    double pixel[8], per_pixel[8], deepest = 0;
    bool wraps = false;
    for (int c = 0; c < 8; c++) {
        pixel[c] = pixel_size_at(&stage->camera, corners[c].z);
        per_pixel[c] = 1 / pixel[c];
        deepest = mv_max(deepest, corners[c].z);
        wraps |= pixel[c] <= 0;
    }
    mv_rect rect;
    for (int a = 0; a < 2; a++) {
        double half = stage->half_size[a], low = INFINITY, high = -INFINITY;
        for (int c = 0; c < 8; c++) {
            double place = corners[c].at[a], edge = (half + 1) * pixel[c];
            /* Beside the camera a corner has no place in the picture, only a side of its edges. */
            low = mv_min(low, !wraps ? place * per_pixel[c] : place < edge ? -half : INFINITY);
            high = mv_max(high, !wraps ? place * per_pixel[c] : place > -edge ? half : -INFINITY);
        }
        if (deepest <= 0 || low > half + 1 || high < -half - 1)
            return (mv_rect){{0}, {0}};
        rect.first[a] = (int)mv_clamp(half + low - 0.25, 0, 2 * half - 1);
        rect.end[a] = (int)mv_clamp(half + high + 1.25, 1, 2 * half);
    }
    return rect;
}

/* The lesser of two bounds: over all directions, and over the corners of the field of view. */
static double rate_of(const mv_stage *stage, const mv_vec rows[3]) {
    const mv_camera *camera = &stage->camera;
    double anywhere = 0, within = 0;
    for (int a = 0; a < 3; a++)
        anywhere =
            mv_max(anywhere, fabs(mv_dot(rows[a], rows[0])) + fabs(mv_dot(rows[a], rows[1])) +
                                 fabs(mv_dot(rows[a], rows[2])));
    for (int c = 0; c < 4; c++) {
        double x = (c & 1 ? 1 : -1) * stage->half_size[0] * camera->spread;
        double y = (c & 2 ? 1 : -1) * stage->half_size[1] * camera->spread;
        mv_vec ray =
            mv_add(camera->forward, mv_add(mv_scale(camera->right, x), mv_scale(camera->down, y)));
        mv_vec in_box = mv_vec_of(mv_dot(rows[0], ray), mv_dot(rows[1], ray), mv_dot(rows[2], ray));
        within = mv_max(within, mv_dot(in_box, in_box));
    }
    return sqrt(mv_min(anywhere, within));
}

static size_t sight_layers(mv_stage *stage, mv_sighting *seen, mv_rect *rects) {
    size_t count = 0;
    for (size_t i = 0; i < stage->plan->layer_count; i++) {
        const mv_plan_layer *planned = &stage->plan->layers[i];
        if (mv_bounds_are_empty(planned->shown))
            continue;
        mv_vec corners[8];
        view_corners(stage, planned, (mv_bounds){.high = planned->size}, corners);
        rects[count] = rect_of(stage, corners);
        if (!rects[count].end[0])
            continue;
        mv_sighting *it = &seen[count++];
        *it = (mv_sighting){.planned = planned};
        double grown = 0; /* samples should fall on the nearest face itself */
        for (int a = 0; a < 3; a++)
            grown +=
                BOX_MARGIN * fabs(mv_dot(planned->box_to_world.axis[a], stage->camera.forward));
        for (int c = 0; c < 8; c++) {
            stage->near = mv_min(stage->near, mv_max(corners[c].z + grown, 0));
            stage->breadth = mv_max(stage->breadth, fabs(corners[c].x) + fabs(corners[c].y));
            it->far = mv_max(it->far, corners[c].z);
            it->furthest = mv_max(it->furthest, mv_dot(corners[c], corners[c]));
        }
        it->furthest = sqrt(it->furthest);
        it->rate = rate_of(stage, planned->rows) * planned->fineness;
    }
    return count;
}

/* The longest ray from the near plane to the layer's back. */
static double reach_of(const mv_stage *stage, const mv_sighting *it) {
    double x = stage->half_size[0] * stage->camera.spread;
    double y = stage->half_size[1] * stage->camera.spread;
    return mv_min((it->far - stage->near) * sqrt(1 + x * x + y * y), it->furthest);
}

/* The layer with the most voxels costs the most, so the lattice suits it exactly. */
static double base_step(const mv_stage *stage, const mv_sighting *seen, size_t count) {
    double most_voxels = 0, its_rate = 0;
    for (size_t i = 0; i < count; i++) {
        mv_vec size = seen[i].planned->size;
        double voxels = size.x * size.y * size.z;
        if (voxels > most_voxels || (voxels == most_voxels && seen[i].rate > its_rate)) {
            most_voxels = voxels;
            its_rate = seen[i].rate;
        }
    }
    return stage->plan->scene->render.step / its_rate;
}

/* Gives each layer the longest step that it allows among the base times powers of two, and returns
 * the longest of all. Nothing here depends on the layers' order. */
static double choose_steps(mv_stage *stage, mv_sighting *seen, size_t count) {
    double base = base_step(stage, seen, count), longest = 0;
    for (size_t i = 0; i < count; i++) {
        /* A little over, so that rounding in a placement does not halve a step. */
        double wanted = stage->plan->scene->render.step / seen[i].rate * 1.0001;
        wanted = mv_max(wanted, 2 * reach_of(stage, &seen[i]) / MOST_STEPS);
        seen[i].step = base * mv_power_of_two_below(wanted / base);
        longest = mv_max(longest, seen[i].step);
    }
    stage->unit = longest;
    for (size_t i = 0; i < count; i++) {
        seen[i].step = mv_max(seen[i].step, longest / MOST_STEP_RATIO);
        stage->unit = mv_min(stage->unit, seen[i].step);
    }
    return longest;
}

/* A ray that runs exactly between two abutting boxes would be in both or neither, as rounding has
 * it. Moving the camera by a little more than rounding, and far less than a voxel, settles it. */
static mv_vec nudge_for(const mv_stage *stage, const mv_sighting *seen, size_t count) {
    double reach = 0, densest = 0;
    for (size_t i = 0; i < count; i++) {
        reach = mv_max(reach, reach_of(stage, &seen[i]));
        for (int a = 0; a < 3; a++)
            densest = mv_max(densest, mv_length(seen[i].planned->rows[a]));
    }
    double length = mv_min((stage->breadth + reach) * 0x1p-20, 0x1p-9 / densest);
    return mv_scale(mv_vec_of(1, 0.77, 0.59), length);
}

static float to_float(double x) {
    return (float)mv_clamp(x, -1e25, 1e25);
}

/* Aims the coordinate that is 0 at `zero` and rises by `row` in the world. */
static void aim_axis(const mv_stage *stage, mv_vec row, mv_vec zero, mv_layer_axis *axis) {
    const mv_camera *camera = &stage->camera;
    /* Differences first, and in double precision: the scene may be far from the world's origin. */
    mv_vec start = mv_sub(camera->position, zero);
    start = mv_add(mv_add(start, mv_scale(camera->forward, stage->near)), stage->nudge);
    double right = mv_dot(row, camera->right), down = mv_dot(row, camera->down);
    double pixel = pixel_size_at(camera, stage->near);
    axis->origin = to_float(mv_dot(row, start));
    axis->origin_x = to_float(right * pixel);
    axis->origin_y = to_float(down * pixel);
    axis->direction = to_float(mv_dot(row, camera->forward) * stage->unit);
    axis->direction_x = to_float(right * camera->spread * stage->unit);
    axis->direction_y = to_float(down * camera->spread * stage->unit);
}

static bool has_nan(const mv_plan *plan, const mv_plan_layer *planned) {
    const mv_grid *grids = plan->grids[planned->layer.grid];
    return grids[0].has_nan ||
           ((planned->layer.flags & MV_RGB) && (grids[1].has_nan || grids[2].has_nan));
}

static mv_layer aim_layer(const mv_stage *stage, const mv_sighting *it) {
    const mv_plan_layer *planned = it->planned;
    mv_layer layer = planned->layer;
    double step = it->step;
    for (int a = 0; a < 3; a++) {
        aim_axis(stage, planned->rows[a], planned->box_to_world.origin, &layer.axis[a]);
        for (int c = 0; c < 3; c++)
            layer.gradient_to_world[a][c] = to_float(planned->rows[a].at[c] * step);
    }
    if (planned->slice)
        aim_axis(stage, mv_scale(planned->slice->plane.normal, 1 / stage->unit),
                 planned->slice_point, &layer.plane);
    layer.step = (float)(step / stage->unit);
    layer.extinction = (float)mv_min(stage->unit / planned->look->distance, 1e9);
    /* A long step could sweep across a gap of NaN, between values that are each clear. */
    bool may_bridge = has_nan(stage->plan, planned) && step * it->rate >= 1;
    if (stage->plan->skips && !may_bridge && reach_of(stage, it) * it->rate < MOST_SKIPPED_VOXELS)
        layer.flags |= MV_SKIPS;
    return layer;
}

/* How much longer than its depth a ray is, at the least or the most within a rectangle. */
static double obliquity(const mv_stage *stage, mv_rect rect, bool most) {
    double squares = 1;
    for (int a = 0; a < 2; a++) {
        double low = rect.first[a] - stage->half_size[a], high = rect.end[a] - stage->half_size[a];
        double off = (most ? mv_max(-low, high) : mv_clamp(0, low, high)) * stage->camera.spread;
        squares += off * off;
    }
    return sqrt(squares);
}

mv_extent mv_shot_extent(const mv_shot *shot, size_t layer, mv_bounds part) {
    const mv_stage *stage = &shot->stage;
    mv_vec corners[8];
    view_corners(stage, shot->seen[layer].planned, part, corners);
    double near = INFINITY, far = 0;
    for (int c = 0; c < 8; c++) {
        near = mv_min(near, mv_max(corners[c].z - stage->near, 0));
        far = mv_max(far, corners[c].z - stage->near);
    }
    mv_rect rect = rect_of(stage, corners);
    double spare = 2 * shot->seen[layer].step; /* covers the rounding of t */
    return (mv_extent){rect, (float)((near * obliquity(stage, rect, false) - spare) / stage->unit),
                       (float)((far * obliquity(stage, rect, true) + spare) / stage->unit)};
}

static mv_frame frame_of(const mv_plan *plan, const mv_panel *panel) {
    const mv_scene_image *image = &plan->scene->image;
    double alpha = image->background[3];
    mv_frame frame = mv_plan_pools(plan);
    frame.width = panel->width;
    frame.height = image->size[1];
    frame.supersample = image->supersample;
    frame.channels = alpha < 1 ? 4 : 3;
    frame.bytes_per_channel = image->bit_depth / 8;
    frame.spread = (float)panel->camera.spread;
    frame.longest_step = 1;
    frame.until = MV_NEVER;
    /* What is left cannot move the pixel by half a step. */
    frame.opaque_below = image->bit_depth == 8 ? 0x1p-9f : 0x1p-17f;
    frame.background[3] = (float)alpha;
    for (int c = 0; c < 3; c++)
        frame.background[c] = (float)(image->background[c] * alpha);
    return frame;
}

static void aim_layers(mv_shot *shot) {
    mv_stage *stage = &shot->stage;
    const mv_sighting *seen = shot->seen;
    double longest_step = choose_steps(stage, shot->seen, shot->layer_count);
    shot->frame.longest_step = (float)(longest_step / stage->unit);
    stage->nudge = nudge_for(stage, seen, shot->layer_count);
    double densest = 0;
    for (size_t i = 0; i < shot->layer_count; i++)
        densest = mv_max(densest, seen[i].planned->densest);
    for (size_t i = 0; i < shot->layer_count; i++) {
        const mv_plan_layer *planned = seen[i].planned;
        mv_layer *layer = &shot->layers[i];
        *layer = aim_layer(stage, &seen[i]);
        /* A box matters to other layers only if it shortens their step, or if matter starts
         * abruptly at its faces. Even then, mixing it within one segment with what lies before the
         * face errs by less than the product of their optical depths, which may be too little to
         * see. Any other box need be listed only where it shows. */
        double misorder = planned->densest * densest * seen[i].step * seen[i].step;
        bool has_edge = planned->has_hard_edge && misorder > shot->frame.opaque_below / 8;
        bool is_medium = !(layer->flags & (MV_SURFACE | MV_PROJECTED));
        if (is_medium && shot->layer_count > 1 &&
            (has_edge || layer->step < shot->frame.longest_step)) {
            layer->flags |= MV_CUTS;
        } else if ((layer->flags & MV_SKIPS) && planned->is_partly_shown) {
            shot->rects[i] = mv_shot_extent(shot, i, planned->shown).rect;
        }
        shot->frame.flags |= layer->flags;
    }
    for (int a = 0; (shot->frame.flags & MV_LIT) && a < 3; a++) {
        mv_vec row = {0};
        row.at[a] = 1 / stage->plan->light_cell;
        aim_axis(stage, row, stage->plan->light_origin, &shot->frame.lighting.axis[a]);
    }
}

bool mv_shot_create(mv_shot *shot, const mv_plan *plan, mv_error *error) {
    *shot = (mv_shot){.stage.plan = plan,
                      .layers = mv_alloc(plan->layer_count, sizeof *shot->layers, error),
                      .rects = mv_alloc(plan->layer_count, sizeof *shot->rects, error),
                      .seen = mv_alloc(plan->layer_count, sizeof *shot->seen, error)};
    return shot->layers && shot->rects && shot->seen;
}

void mv_shot_aim(mv_shot *shot, const mv_panel *panel) {
    const mv_plan *plan = shot->stage.plan;
    shot->frame = frame_of(plan, panel);
    shot->frame.layers = shot->layers;
    shot->stage = (mv_stage){.plan = plan,
                             .camera = panel->camera,
                             .half_size = {shot->frame.width / 2.0, shot->frame.height / 2.0},
                             .near = INFINITY};
    shot->layer_count = sight_layers(&shot->stage, shot->seen, shot->rects);
    if (shot->layer_count)
        aim_layers(shot);
}

void mv_shot_release(mv_shot *shot) {
    free(shot->layers);
    free(shot->rects);
    free(shot->seen);
    *shot = (mv_shot){0};
}
