#include "render/shot.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "render/rendering.h"

/* t is a float. Up to this many steps its lattice is exact, with bits left for the cuts. */
#define MOST_STEPS 0x1p21
#define MOST_STEP_RATIO 0x1p40
/* Beyond this many voxels along a ray, rounding could exceed the margin of the cells. */
#define MOST_SKIPPED_VOXELS 0x1p19

/* The longest ray from the near plane to the layer's back. */
static double reach_of(const mv_stage *stage, const mv_sighting *it) {
    return mv_min((it->far - stage->near) * stage->most_oblique, it->furthest);
}

/* The layer with the most voxels costs the most, so the lattice suits it exactly. */
static double base_step(const mv_stage *stage, const mv_sighting *seen, size_t count) {
    double most_voxels = 0, its_rate = 0;
    for (size_t i = 0; i < count; i++) {
        double voxels = seen[i].voxels;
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
    double reach = 0;
    for (size_t i = 0; i < count; i++)
        reach = mv_max(reach, reach_of(stage, &seen[i]));
    double length = mv_min((stage->breadth + reach) * 0x1p-20, 0x1p-9 / sqrt(stage->finest));
    return mv_scale(mv_vec_of(1, 0.77, 0.59), length);
}

static float to_float(double x) {
    return (float)mv_clamp(x, -1e25, 1e25);
}

/* Aims the coordinate that is 0 at `zero` and rises by `row` in the world. */
static inline void aim_axis(const mv_stage *stage, mv_vec row, mv_vec zero, mv_layer_axis *axis) {
    const mv_camera *camera = &stage->camera;
    /* Differences first, and in double precision: the scene may be far from the world's origin. */
    mv_vec start = mv_sub(camera->position, zero);
    start = mv_add(mv_add(start, mv_scale(camera->forward, stage->near)), stage->nudge);
    double right = mv_dot(row, camera->right), down = mv_dot(row, camera->down);
    double pixel = mv_pixel_size_at(camera, stage->near);
    axis->origin = to_float(mv_dot(row, start));
    axis->origin_x = to_float(right * pixel);
    axis->origin_y = to_float(down * pixel);
    axis->direction = to_float(mv_dot(row, camera->forward) * stage->unit);
    axis->direction_x = to_float(right * camera->spread * stage->unit);
    axis->direction_y = to_float(down * camera->spread * stage->unit);
}

static bool has_nan(const mv_plan *plan, const mv_plan_layer *planned) {
    const mv_grid *grids = plan->grids[planned->layer.sampler.grid];
    return grids[0].has_nan ||
           ((planned->layer.flags & MV_RGB) && (grids[1].has_nan || grids[2].has_nan));
}

static void aim_layer(const mv_stage *stage, const mv_sighting *it, mv_layer *layer) {
    const mv_plan_layer *planned = it->planned;
    if (!it->is_copied)
        *layer = planned->layer;
    layer->flags = planned->layer.flags;
    double step = it->step;
    for (int a = 0; a < 3; a++) {
        aim_axis(stage, planned->rows[a], planned->box_to_world.origin, &layer->view.axis[a]);
        for (int c = 0; (layer->flags & (MV_SHADED | MV_LIT)) && c < 3; c++)
            layer->view.gradient_to_world[a][c] = to_float(planned->rows[a].at[c] * step);
    }
    if (planned->slice)
        aim_axis(stage, mv_scale(planned->slice->plane.normal, 1 / stage->unit),
                 planned->slice_point, &layer->view.plane);
    layer->view.step = (float)(step / stage->unit);
    layer->view.extinction = (float)mv_min(stage->unit / planned->look->distance, 1e9);
    /* A long step could sweep across a gap of NaN, between values that are each clear. */
    bool may_bridge = step * it->rate >= 1 && has_nan(stage->plan, planned);
    if (stage->plan->skips && !may_bridge && reach_of(stage, it) * it->rate < MOST_SKIPPED_VOXELS)
        layer->flags |= MV_SKIPS;
}

static mv_frame frame_of(const mv_plan *plan, const mv_view_params *view, const mv_panel *panel) {
    const mv_scene_image *image = &view->image;
    double alpha = image->background[3];
    mv_frame frame = mv_plan_pools(plan);
    frame.width = panel->width;
    frame.height = image->size[1];
    frame.supersample = image->supersample;
    frame.channels = mv_rendering_format(view).channels;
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
    for (size_t i = 0; i < shot->layer_count; i++) {
        const mv_plan_layer *planned = seen[i].planned;
        mv_layer *layer = &shot->layers[i];
        aim_layer(stage, &seen[i], layer);
        /* A box matters to other layers only if it shortens their step, or if matter starts
         * abruptly at its faces. Even then, mixing it within one segment with what lies before the
         * face errs by less than the product of their optical depths, which may be too little to
         * see. Any other box need be listed only where it shows. */
        double misorder = planned->densest_edge * stage->densest * seen[i].step * seen[i].step;
        bool has_edge = misorder > shot->frame.opaque_below / 8;
        bool is_medium = !(layer->flags & (MV_SURFACE | MV_PROJECTED));
        if (is_medium && shot->layer_count > 1 &&
            (has_edge || layer->view.step < shot->frame.longest_step)) {
            layer->flags |= MV_CUTS;
        } else if ((layer->flags & MV_SKIPS) && planned->is_partly_shown) {
            shot->rects[i] = mv_stage_rect(stage, &seen[i], planned->shown);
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

void mv_shot_aim(mv_shot *shot, const mv_view_params *view, const mv_panel *panel) {
    const mv_plan *plan = shot->stage.plan;
    shot->frame = frame_of(plan, view, panel);
    shot->frame.layers = shot->layers;
    shot->layer_count = mv_stage_set(&shot->stage, panel, shot->seen, shot->rects);
    if (shot->layer_count)
        aim_layers(shot);
}

void mv_shot_release(mv_shot *shot) {
    free(shot->layers);
    free(shot->rects);
    free(shot->seen);
    *shot = (mv_shot){0};
}
