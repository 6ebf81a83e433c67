#include "renderer/figure.h"

#include <stdlib.h>

#include "base/memory.h"
#include "renderer/figure_layout.h"
#include "scene/panels.h"
#include "view/explain.h"

static mv_figure *allocate(size_t count, const mv_view_params *view, mv_error *error) {
    mv_figure *figure = mv_alloc(1, sizeof *figure + count * sizeof(mv_subfigure), error);
    if (figure)
        figure->view = *view;
    return figure;
}

/* Takes over the reference to the world. */
static bool add_subfigure(mv_figure *figure, mv_world *world, const mv_view_params *view,
                          const mv_fit *fit, mv_error *error) {
    mv_subfigure *added = &figure->subfigures[figure->count++];
    *added = (mv_subfigure){world, *view, .has_fit = fit != NULL,
                            .panels = mv_alloc(mv_panel_count(view), sizeof(mv_panel), error)};
    if (fit)
        added->fit = *fit;
    return added->panels != NULL;
}

mv_figure *mv_figure_create(mv_world *world, const mv_view_params *view, const mv_fit *fit,
                            mv_error *error) {
    MV_USE_C_LOCALE();
    mv_figure *figure = allocate(1, view, error);
    if (figure && add_subfigure(figure, mv_world_retain(world), view, fit, error) &&
        mv_lay_out_figure(figure, &world->scene, error))
        return figure;
    mv_figure_destroy(figure);
    return NULL;
}

static bool load_subfigure(mv_figure *figure, const mv_context *context, mv_scene *scene,
                           mv_subfigure_options options, mv_error *error) {
    mv_scene own;
    if (!mv_subfigure_scene(&own, scene, figure->count, context->shared.guard, error)) {
        mv_scene_release(&own);
        return false;
    }
    options.world.sibling = figure->count ? figure->subfigures->world : NULL;
    mv_world *world = mv_world_create(context, &own, &options.world, error);
    return world ? add_subfigure(figure, world, &world->scene.view, options.fit, error)
                 : mv_subfigure_error_context(scene, figure->count, error);
}

mv_figure *mv_figure_load(const mv_context *context, mv_scene *scene,
                          const mv_subfigure_options *options, mv_error *error) {
    MV_USE_C_LOCALE();
    size_t count = mv_subfigure_count(scene);
    mv_figure *figure = allocate(count, &scene->view, error);
    bool ok = figure != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = load_subfigure(figure, context, scene,
                            options ? options[i] : (mv_subfigure_options){0}, error);
    ok = ok && mv_lay_out_figure(
                   figure, scene->panel_count ? scene : &figure->subfigures->world->scene, error);
    mv_scene_release(scene);
    if (!ok)
        mv_figure_destroy(figure);
    return ok ? figure : NULL;
}

void mv_figure_destroy(mv_figure *figure) {
    if (!figure)
        return;
    mv_overlays_destroy(figure->overlays);
    for (size_t i = 0; i < figure->count; i++) {
        mv_buckets_destroy(figure->subfigures[i].buckets);
        mv_world_release(figure->subfigures[i].drawn);
        mv_world_release(figure->subfigures[i].world);
        free(figure->subfigures[i].panels);
    }
    free(figure);
}

const mv_subfigure *mv_main_subfigure(const mv_figure *figure) {
    for (size_t i = 0; i < figure->count; i++)
        if (!figure->subfigures[i].view.planes.is_given)
            return &figure->subfigures[i];
    return figure->subfigures;
}

static bool retain_world(void *user, mv_bucket bucket, mv_world *world, mv_error *error) {
    (void)bucket, (void)error;
    *(mv_world **)user = mv_world_retain(world);
    return true;
}

mv_world *mv_world_at_pixel(const mv_subfigure *subfigure, int x, int y, mv_error *error) {
    if (!subfigure->buckets)
        return mv_world_retain(subfigure->drawn);
    mv_world *world = NULL;
    mv_visit_buckets(subfigure->buckets, subfigure->panels, (mv_rect){{x, y}, {x + 1, y + 1}},
                     &subfigure->world->plan.context, retain_world, (void *)&world, error);
    return world;
}

void mv_figure_explain_emptiness(const mv_figure *figure, bool has_proved_empty,
                                 const mv_context *context) {
    MV_USE_C_LOCALE();
    const mv_subfigure *main = mv_main_subfigure(figure);
    mv_error why = {.message = "the slices meet nothing that shows"};
    bool is_sure = !main->view.planes.is_given &&
                   mv_explain_emptiness(&main->drawn->plan, &main->view, main->panels, &why);
    if (has_proved_empty || (is_sure && figure->count == 1 && !main->buckets))
        mv_warn(context, "the picture %s empty: %s", has_proved_empty ? "is" : "will be",
                why.message);
}
