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

/* The size of text, as a fraction of the picture's shorter side, unless the scene gives one. */
#define TEXT_SIZE 0.028

#define HALO_EMS 0.16
#define ROOM_GAP_EMS 0.5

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
static mv_paint choose_paint(const mv_scene_overlays *asked, const double background[4]) {
    double shown[3];
    on_page(background, 1, shown);
    double gray = lightness(shown) < 0.5 ? 1 : 0;
    mv_paint paint = {{gray, gray, gray, 1}, .has_halo = true};
    if (asked->color.is_given)
        memcpy(paint.color, asked->color.value, sizeof paint.color);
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
    mv_draw_axes(layout);
    if (!mv_draw_point_texts(layout, error))
        return false;
    size_t fixed_marks = layout->canvas->count;
    for (int shrinkings = 0; draw_all(layout, error); shrinkings++) {
        if (!layout->is_crowded || shrinkings == MAX_SHRINKINGS)
            return true;
        layout->canvas->count = fixed_marks;
        layout->em *= SHRINKING;
    }
    return false;
}

double mv_text_pixels(const mv_scene_overlays *asked, const mv_scene_image *image) {
    double side = mv_min(image->size[0], image->size[1]);
    if (asked->has_text_size)
        return asked->text_pixels > 0 ? asked->text_pixels : asked->text_size * side;
    return image->text_pixels > 0 ? image->text_pixels : TEXT_SIZE * side;
}

mv_overlays *mv_overlays_create(const mv_scene_overlays *asked, const mv_view_params *view,
                                mv_error *error) {
    mv_overlays *overlays = mv_alloc(1, sizeof *overlays, error);
    if (!overlays || !mv_canvas_create(&overlays->canvas, error)) {
        mv_overlays_destroy(overlays);
        return NULL;
    }
    overlays->format = mv_picture_format(view);
    mv_paint paint = choose_paint(asked, view->image.background);
    choose_halo(view->image.background, &paint, overlays->canvas.halo_color);
    return overlays;
}

static mv_overlay_layout layout_for(mv_overlays *overlays, const mv_overlay_subject *subject) {
    const mv_scene_image *image = &subject->view->image;
    mv_rect area = subject->area;
    double em = mv_text_pixels(subject->asked, image);
    return (mv_overlay_layout){
        .plan = subject->plan_count ? subject->plans[0] : NULL,
        .plans = subject->plans,
        .plan_count = subject->plan_count,
        .asked = subject->asked,
        .panels = subject->panels,
        .panel_count = subject->panel_count,
        .canvas = &overlays->canvas,
        .paint = choose_paint(subject->asked, image->background),
        .picture = {area.first[0], area.first[1], area.end[0], area.end[1]},
        .side = mv_min(image->size[0], image->size[1]),
        .em = em,
        .full_em = em,
    };
}

/* All halos have one width, which suits the largest text. */
static void widen_halos(const mv_overlay_layout *layout) {
    layout->canvas->halo_width = mv_max(layout->canvas->halo_width, HALO_EMS * layout->em);
}

static bool add_subject(mv_overlays *overlays, const mv_overlay_subject *subject, mv_area *room,
                        mv_error *error) {
    mv_overlay_layout layout = layout_for(overlays, subject);
    bool ok = lay_out(&layout, error);
    widen_halos(&layout);
    *room = mv_room_within_axes(&layout, layout.room);
    return ok;
}

bool mv_overlays_add(mv_overlays *overlays, const mv_overlay_subject *subject, mv_rect *room,
                     mv_error *error) {
    mv_area left;
    if (!add_subject(overlays, subject, &left, error))
        return false;
    /* A gap parts the room from the overlays beside it. */
    int gap = (int)ceil(ROOM_GAP_EMS * mv_text_pixels(subject->asked, &subject->view->image));
    const double first[] = {left.left, left.top}, end[] = {left.right, left.bottom};
    for (int a = 0; room && a < 2; a++) {
        room->first[a] = (int)ceil(first[a]) + (first[a] > subject->area.first[a] ? gap : 0);
        room->end[a] = (int)floor(end[a]) - (end[a] < subject->area.end[a] ? gap : 0);
    }
    return true;
}

void mv_overlays_add_heading(mv_overlays *overlays, const mv_overlay_subject *subject,
                             size_t letter, const char *title) {
    mv_overlay_layout layout = layout_for(overlays, subject);
    mv_draw_heading(&layout, layout.picture, letter, title);
    widen_halos(&layout);
}

void mv_overlays_annotate(mv_overlays *overlays, const mv_overlay_subject *subject) {
    mv_overlay_layout layout = layout_for(overlays, subject);
    for (size_t p = 0; p < subject->panel_count; p++)
        mv_draw_annotations(&layout, subject->view, &subject->panels[p]);
    widen_halos(&layout);
}

bool mv_overlays_finish(mv_overlays *overlays, const mv_context *context, mv_error *error) {
    return mv_rasterize(&overlays->first_strip, &overlays->canvas, overlays->format.width, 0,
                        mv_rows_per_strip(&overlays->format), context, error);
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
    mv_overlay_subject subject = {&plan->scene->overlays,
                                  view,
                                  {{0, 0}, {view->image.size[0], view->image.size[1]}},
                                  &plan,
                                  1,
                                  panels,
                                  mv_panel_count(view)};
    mv_overlays *overlays = mv_overlays_create(subject.asked, view, error);
    mv_area left = {0};
    bool ok = overlays && add_subject(overlays, &subject, &left, error);
    memcpy(room, (double[]){left.left, left.top, left.right, left.bottom}, 4 * sizeof *room);
    mv_overlays_destroy(overlays);
    return ok;
}

void mv_overlays_destroy(mv_overlays *overlays) {
    if (!overlays)
        return;
    mv_canvas_release(&overlays->canvas);
    mv_raster_release(&overlays->first_strip);
    free(overlays);
}
