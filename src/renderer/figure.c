#include "renderer/figure.h"

#include <stdlib.h>

#include "base/memory.h"
#include "view/explain.h"

static bool lay_out(mv_figure *figure, const mv_fit *fit, mv_error *error) {
    const mv_plan *plan = &figure->world->plan;
    const mv_view_params *view = &figure->view;
    if (view->image.bit_depth != plan->scene->view.image.bit_depth)
        return mv_fail(error, "image.bit_depth differs from the one that the scene was loaded for");
    if ((size_t)view->image.size[0] < mv_panel_count(view))
        return mv_fail(error, "camera.views: %zu views do not fit a width of %d; widen the picture",
                       mv_panel_count(view), view->image.size[0]);
    if (fit)
        figure->fit = *fit;
    return (fit || mv_framing_find(&figure->fit, plan, view, mv_overlays_room, error)) &&
           mv_panels_resolve(figure->panels, view, &figure->fit, error) &&
           (!plan->scene->overlays.is_given ||
            (figure->overlays =
                 mv_overlays_create(plan, view, figure->panels, &plan->context, error)));
}

mv_figure *mv_figure_create(mv_world *world, const mv_view_params *view, const mv_fit *fit,
                            mv_error *error) {
    MV_USE_C_LOCALE();
    mv_figure *figure =
        mv_alloc(1, sizeof *figure + mv_panel_count(view) * sizeof(mv_panel), error);
    if (!figure)
        return NULL;
    figure->world = mv_world_retain(world);
    figure->view = *view;
    if (lay_out(figure, fit, error))
        return figure;
    mv_figure_destroy(figure);
    return NULL;
}

void mv_figure_destroy(mv_figure *figure) {
    if (!figure)
        return;
    mv_overlays_destroy(figure->overlays);
    mv_world_release(figure->world);
    free(figure);
}

void mv_figure_explain_emptiness(const mv_figure *figure, bool has_proved_empty,
                                 const mv_context *context) {
    MV_USE_C_LOCALE();
    const mv_plan *plan = &figure->world->plan;
    mv_error why;
    if (mv_explain_emptiness(plan, &figure->view, figure->panels, &why) || has_proved_empty)
        mv_warn(context, "the picture %s empty: %s", has_proved_empty ? "is" : "will be",
                why.message);
}
