#include "renderer/figure_layout.h"

#include "plan/centroid.h"
#include "scene/panels.h"
#include "view/cells.h"
#include "view/planes.h"

#define HEADER_EMS 1.7 /* the height of a row of titles */

static bool is_flat(const mv_subfigure *subfigure) {
    return subfigure->view.planes.is_given;
}

static mv_rect whole_picture(const mv_figure *figure) {
    return (mv_rect){{0, 0}, {figure->view.image.size[0], figure->view.image.size[1]}};
}

static bool ensure_overlays(mv_figure *figure, const mv_scene *scene, mv_error *error) {
    return figure->overlays ||
           (figure->overlays = mv_overlays_create(&scene->overlays, &figure->view, error));
}

/* Lays out the overlays of the whole figure. They get room of their own, and the grid the rest. */
static bool add_shared_overlays(mv_figure *figure, const mv_scene *scene, mv_rect *room,
                                mv_error *error) {
    const mv_plan *plans[MV_MAX_PANELS];
    for (size_t i = 0; i < figure->count; i++)
        plans[i] = &figure->subfigures[i].world->plan;
    mv_overlay_subject all = {&scene->overlays, &figure->view, *room, plans,
                              .plan_count = figure->count};
    return !scene->overlays.is_given || (ensure_overlays(figure, scene, error) &&
                                         mv_overlays_add(figure->overlays, &all, room, error));
}

static int header_rows(const mv_figure *figure, const mv_scene *scene) {
    bool is_needed = scene->layout.has_letters;
    for (size_t i = 0; i < scene->panel_count; i++)
        is_needed |= scene->panels[i].title && *scene->panels[i].title;
    return is_needed ? (int)ceil(HEADER_EMS * mv_text_pixels(&scene->overlays, &figure->view.image))
                     : 0;
}

/* A title may run on over the further planes in its row. */
static void add_heading(mv_figure *figure, const mv_scene *scene, size_t index,
                        const mv_rect *cells, int header) {
    const mv_scene_panel *panel = &scene->panels[index];
    mv_rect area = {{cells->first[0], cells->first[1] - header}, {cells->end[0], cells->first[1]}};
    for (size_t i = 1; i < panel->planes.count && cells[i].first[1] == cells->first[1] &&
                       cells[i].first[0] <= area.end[0] + scene->layout.gap;
         i++)
        area.end[0] = cells[i].end[0];
    mv_overlays_add_heading(figure->overlays,
                            &(mv_overlay_subject){&scene->overlays, &figure->view, .area = area},
                            scene->layout.has_letters ? index + 1 : 0, panel->title);
}

/* Gives each subfigure its cells, as the places and sizes of its first panels. */
static bool arrange(mv_figure *figure, const mv_scene *scene, mv_error *error) {
    mv_rect cells[MV_MAX_CELLS], room = cells[0] = whole_picture(figure);
    int header = header_rows(figure, scene);
    if (figure->has_grid && !(add_shared_overlays(figure, scene, &room, error) &&
                              mv_arrange_cells(scene, room, header, cells, error) &&
                              (!header || ensure_overlays(figure, scene, error))))
        return false;
    const mv_rect *cell = cells;
    for (size_t i = 0; i < figure->count; i++) {
        mv_subfigure *subfigure = &figure->subfigures[i];
        if (header)
            add_heading(figure, scene, i, cell, header);
        mv_scene_image *image = &subfigure->view.image;
        for (size_t p = 0; p < (is_flat(subfigure) ? subfigure->view.planes.count : 1); p++, cell++)
            subfigure->panels[p] =
                (mv_panel){cell->first[0], cell->first[1], mv_rect_side(*cell, 0),
                           .height = mv_rect_side(*cell, 1)};
        image->size[0] = subfigure->panels->width;
        image->size[1] = subfigure->panels->height;
        image->has_alpha = figure->view.image.has_alpha;
        image->text_pixels =
            figure->has_grid ? mv_text_pixels(&scene->overlays, &figure->view.image) : 0;
    }
    return true;
}

/* Replaces the centres of mass that the view names by their points. */
static bool locate_centroids(mv_view_params *view, const mv_plan *plan, mv_error *error) {
    mv_scene_camera *camera = &view->camera;
    camera->target.is_given |= camera->centroid.is_given;
    if (camera->centroid.is_given &&
        !mv_locate_centroid(plan->scene, plan->assets, &camera->centroid, &plan->context,
                            &camera->target.value, error))
        return mv_error_context(error, "camera.target");
    mv_scene_planes *planes = &view->planes;
    mv_vec point;
    if (!planes->centroid.is_given)
        return true;
    if (!mv_locate_centroid(plan->scene, plan->assets, &planes->centroid, &plan->context, &point,
                            error))
        return mv_error_context(error, "at");
    planes->is_listed = true;
    planes->at[0] = point.at[planes->axis];
    return true;
}

static bool fit_subfigure(mv_subfigure *subfigure, const mv_figure *figure, mv_error *error) {
    const mv_plan *plan = &subfigure->world->plan;
    mv_view_params *view = &subfigure->view;
    if (figure->view.image.bit_depth != plan->scene->view.image.bit_depth)
        return mv_fail(error,
                       figure->has_grid
                           ? "image.bit_depth must be the same in all of a figure"
                           : "image.bit_depth differs from the one that the scene was loaded for");
    if (!is_flat(subfigure) && (size_t)view->image.size[0] < mv_panel_count(view))
        return mv_fail(error, "camera.views: %zu views do not fit a width of %d; widen the picture",
                       mv_panel_count(view), view->image.size[0]);
    if (!locate_centroids(view, plan, error))
        return false;
    if (!subfigure->has_fit && is_flat(subfigure))
        mv_planes_fit(&subfigure->fit, plan, view);
    return subfigure->has_fit || is_flat(subfigure) ||
           mv_framing_find(&subfigure->fit, plan, view, mv_overlays_room, error);
}

/* The views of a camera divide the subfigure's cell into a row of panels. */
static bool place_cameras(mv_subfigure *subfigure, double slice_pixel, mv_error *error) {
    mv_panel cell = *subfigure->panels;
    size_t count = mv_panel_count(&subfigure->view);
    bool ok = is_flat(subfigure) ||
              mv_panels_resolve(subfigure->panels, &subfigure->view, &subfigure->fit, error);
    for (size_t p = 0; ok && p < count; p++) {
        if (is_flat(subfigure)) {
            ok = mv_plane_resolve(&subfigure->panels[p], &subfigure->world->plan, &subfigure->view,
                                  &subfigure->fit, p, slice_pixel, error);
        } else {
            subfigure->panels[p].left += cell.left;
            subfigure->panels[p].top = cell.top;
        }
    }
    return ok && mv_refine_or_divide(subfigure->world, &subfigure->view, subfigure->panels,
                                     &subfigure->drawn, &subfigure->buckets, error);
}

/* A slice panel's own overlays go into the cell of its last plane. */
static bool add_own_overlays(mv_figure *figure, const mv_scene *scene,
                             const mv_subfigure *subfigure, mv_error *error) {
    const mv_plan *plan = &subfigure->drawn->plan;
    size_t count = mv_panel_count(&subfigure->view);
    mv_overlay_subject own = {
        &plan->scene->overlays,      &subfigure->view,    .plans = &plan, .plan_count = 1,
        .panels = subfigure->panels, .panel_count = count};
    bool annotates = is_flat(subfigure) && subfigure->view.planes.is_annotated;
    bool has_overlays = own.asked->is_given || mv_has_point_texts(plan);
    if (!annotates && !has_overlays)
        return true;
    if (!ensure_overlays(figure, scene, error))
        return false;
    if (annotates)
        mv_overlays_annotate(figure->overlays, &own);
    const mv_panel *last = &subfigure->panels[count - 1];
    if (is_flat(subfigure)) {
        own.panels = last;
        own.panel_count = 1;
    }
    own.area = (mv_rect){{own.panels->left, last->top},
                         {last->left + last->width, last->top + last->height}};
    return !has_overlays || mv_overlays_add(figure->overlays, &own, NULL, error);
}

bool mv_lay_out_figure(mv_figure *figure, const mv_scene *scene, mv_error *error) {
    figure->has_grid = scene->panel_count > 0;
    for (size_t i = 0; i < figure->count; i++)
        figure->view.image.has_alpha |= figure->subfigures[i].view.image.background[3] < 1;
    figure->view.image.has_alpha |= figure->view.image.background[3] < 1;
    if (!arrange(figure, scene, error))
        return false;
    double slice_pixel = 0; /* all of a figure's slices have one scale */
    for (size_t i = 0; i < figure->count; i++) {
        mv_subfigure *subfigure = &figure->subfigures[i];
        if (!fit_subfigure(subfigure, figure, error))
            return mv_subfigure_error_context(scene, i, error);
        if (is_flat(subfigure) && !(subfigure->view.camera.height > 0))
            slice_pixel =
                mv_max(slice_pixel, mv_planes_pixel_size(&subfigure->fit, subfigure->panels));
    }
    for (size_t i = 0; i < figure->count; i++)
        if (!place_cameras(&figure->subfigures[i], slice_pixel, error) ||
            !add_own_overlays(figure, scene, &figure->subfigures[i], error))
            return mv_subfigure_error_context(scene, i, error);
    return !figure->overlays ||
           mv_overlays_finish(figure->overlays, &figure->subfigures->world->plan.context, error);
}
