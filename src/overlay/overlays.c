#include "overlay/overlays.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "image/raster.h"
#include "overlay/layout.h"
#include "view/picture_format.h"

struct mv_overlays {
    mv_canvas canvas;
    mv_png_format format;
    mv_area room;
    mv_raster first_strip;
};

/* The overlays, in the order in which they choose their places. A wide legend comes early, since
 * anything in a corner would push it into the picture. A legend at a side can use what is left. */
static const struct {
    bool (*draw)(mv_overlay_layout *, mv_error *);
    bool is_large; /* a fit to the content keeps clear of it */
} drawers[] = {
    {mv_draw_captions, true},     {mv_draw_wide_legend, true}, {mv_draw_view_captions, true},
    {mv_draw_orientation, false}, {mv_draw_scale_bar, false},  {mv_draw_colorbars, true},
    {mv_draw_side_legend, true},
};

/* If the overlays do not all fit, they are laid out again at this fraction of the size, up to
 * MAX_SHRINKINGS times. */
#define SHRINKING 0.88
enum { MAX_SHRINKINGS = 10 };

static double lightness(const double color[3]) {
    return 0.299 * color[0] + 0.587 * color[1] + 0.114 * color[2];
}

/* The background as it shows on a page of this gray. */
static void on_page(const double background[4], double page, double shown[3]) {
    for (int c = 0; c < 3; c++)
        shown[c] = background[c] * background[3] + page * (1 - background[3]);
}

/* Chooses the colour of text and lines. A transparent picture is assumed to be shown on a white
 * page. */
static mv_paint choose_paint(const mv_scene *scene, const double background[4]) {
    double shown[3];
    on_page(background, 1, shown);
    double gray = lightness(shown) < 0.5 ? 1 : 0;
    mv_paint paint = {{gray, gray, gray, 1}, .has_halo = true};
    if (scene->overlays.color.is_given)
        memcpy(paint.color, scene->overlays.color.value, sizeof paint.color);
    return paint;
}

/* The halo around text has the background's colour, so that it shows only over a volume. If the
 * text has too little contrast with that colour, the halo is black or white. */
static void choose_halo(const double background[4], const mv_paint *paint, double halo[4]) {
    double page = lightness(paint->color) < 0.5 ? 1 : 0;
    on_page(background, page, halo);
    if (fabs(lightness(halo) - lightness(paint->color)) < 0.2)
        halo[0] = halo[1] = halo[2] = page;
    halo[3] = 0.75 * paint->color[3];
}

/* The largest part of `room` that lies to one side of `taken`. */
static mv_area beside(mv_area room, mv_area taken) {
    mv_area parts[] = {room, room, room, room}, best = {0};
    parts[0].left = mv_max(room.left, taken.right);
    parts[1].top = mv_max(room.top, taken.bottom);
    parts[2].right = mv_min(room.right, taken.left);
    parts[3].bottom = mv_min(room.bottom, taken.top);
    double most = 0;
    for (size_t i = 0; i < MV_COUNT(parts); i++) {
        double area = mv_max(parts[i].right - parts[i].left, 0) * (parts[i].bottom - parts[i].top);
        best = area > most ? parts[i] : best;
        most = mv_max(most, area);
    }
    return best;
}

static bool draw_all(mv_overlay_layout *layout, mv_error *error) {
    layout->placed_count = 0;
    layout->is_crowded = false;
    layout->room = layout->picture;
    layout->canvas->halo_width = 0.16 * layout->em;
    mv_canvas_begin(layout->canvas);
    for (size_t i = 0; i < MV_COUNT(drawers); i++) {
        size_t first = layout->placed_count;
        if (!drawers[i].draw(layout, error)) {
            mv_error cause = *error;
            mv_error_set(error, cause.fault, "%s%s", cause.fault == MV_BAD_INPUT ? "overlays." : "",
                         cause.message);
            return false;
        }
        for (size_t placed = first; drawers[i].is_large && placed < layout->placed_count; placed++)
            layout->room = beside(layout->room, layout->placed[placed]);
    }
    return true;
}

static bool lay_out(mv_overlay_layout *layout, mv_error *error) {
    mv_draw_outlines(layout);
    size_t outline_marks = layout->canvas->count;
    layout->em = layout->asked->text_size * layout->side;
    for (int shrinkings = 0; draw_all(layout, error); shrinkings++) {
        if (!layout->is_crowded || shrinkings == MAX_SHRINKINGS)
            return true;
        layout->canvas->count = outline_marks;
        layout->em *= SHRINKING;
    }
    return false;
}

static mv_overlays *create_unrasterized(const mv_plan *plan, const mv_view_params *view,
                                        const mv_panel *panels, mv_error *error) {
    const mv_scene_image *image = &view->image;
    mv_overlays *overlays = mv_alloc(1, sizeof *overlays, error);
    if (!overlays)
        return NULL;
    overlays->format = mv_picture_format(view);
    mv_overlay_layout layout = {
        .plan = plan,
        .asked = &plan->scene->overlays,
        .panels = panels,
        .panel_count = mv_panel_count(view),
        .canvas = &overlays->canvas,
        .paint = choose_paint(plan->scene, image->background),
        .picture = {0, 0, image->size[0], image->size[1]},
        .side = mv_min(image->size[0], image->size[1]),
    };
    if (mv_canvas_create(layout.canvas, error) && lay_out(&layout, error)) {
        choose_halo(image->background, &layout.paint, layout.canvas->halo_color);
        overlays->room = layout.room;
        return overlays;
    }
    mv_overlays_destroy(overlays);
    return NULL;
}

mv_overlays *mv_overlays_create(const mv_plan *plan, const mv_view_params *view,
                                const mv_panel *panels, const mv_context *context,
                                mv_error *error) {
    mv_overlays *overlays = create_unrasterized(plan, view, panels, error);
    if (overlays && mv_rasterize(&overlays->first_strip, &overlays->canvas, overlays->format.width,
                                 0, mv_rows_per_strip(&overlays->format), context, error))
        return overlays;
    mv_overlays_destroy(overlays);
    return NULL;
}

bool mv_overlays_paint(const mv_overlays *overlays, uint8_t *rows, int top, int count,
                       const mv_context *context, mv_error *error) {
    mv_raster later = {0};
    bool ok = !top || mv_rasterize(&later, &overlays->canvas, overlays->format.width, top, count,
                                   context, error);
    if (ok)
        mv_raster_composite(top ? &later : &overlays->first_strip, &overlays->format, rows,
                            context);
    mv_raster_release(&later);
    return ok;
}

bool mv_overlays_room(const mv_plan *plan, const mv_view_params *view, const mv_panel *panels,
                      double room[4], mv_error *error) {
    mv_overlays *overlays = create_unrasterized(plan, view, panels, error);
    if (!overlays)
        return false;
    mv_area left = overlays->room;
    memcpy(room, (double[]){left.left, left.top, left.right, left.bottom}, 4 * sizeof *room);
    mv_overlays_destroy(overlays);
    return true;
}

void mv_overlays_destroy(mv_overlays *overlays) {
    if (!overlays)
        return;
    mv_canvas_release(&overlays->canvas);
    mv_raster_release(&overlays->first_strip);
    free(overlays);
}
