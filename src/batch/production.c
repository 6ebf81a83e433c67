#include "batch/production.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cpu/isa.h"
#include "render/explain.h"
#include "render/rendering.h"

enum { STRIP_BYTES = 16 << 20 };

/* One picture on its way. */
typedef struct {
    mv_production *work;
    mv_engine *engine;
    size_t panel_count;
    size_t pixel_bytes;
    bool shows_something;
} picture;

/* Places the cameras and the overlays, unless they are in place for this azimuth. */
static bool lay_out(mv_production *work, double extra_azimuth, mv_error *error) {
    if (work->extra_azimuth == extra_azimuth)
        return true;
    mv_overlays_destroy(work->overlays);
    work->overlays = NULL;
    bool ok = mv_panels_resolve(work->panels, &work->scene, &work->fit, extra_azimuth, error) &&
              (!work->scene.overlays.is_given ||
               (work->overlays = mv_overlays_create(&work->plan, work->panels, error)));
    work->extra_azimuth = ok ? extra_azimuth : NAN;
    return ok;
}

bool mv_production_load(mv_production *work, mv_error *error) {
    double start = mv_now_ms();
    mv_isa isa;
    if (!mv_choose_isa(NULL, &isa, error) ||
        !mv_assets_load(&work->assets, &work->scene, work->shelf, work->threads, work->note, error))
        return false;
    work->load_ms = mv_now_ms() - start;
    work->plan =
        (mv_plan){&work->scene,
                  &work->assets,
                  work->first ? &work->first->plan : NULL,
                  isa.probe,
                  work->threads,
                  .skips = work->skips,
                  .film = work->first ? mv_plan_film_looks(&work->first->plan) : work->film};
    if (work->first)
        work->fit = work->first->fit;
    work->extra_azimuth = NAN;
    work->panels = mv_alloc(mv_panel_count(&work->scene), sizeof *work->panels, error);
    return work->panels && mv_plan_build(&work->plan, error) &&
           (work->first || mv_framing_find(&work->fit, &work->plan, mv_overlays_room, error)) &&
           lay_out(work, 0, error) && mv_shot_create(&work->shot, &work->plan, error);
}

void mv_production_review(const mv_production *work) {
    mv_error why;
    if (mv_explain_emptiness(&work->plan, work->panels, mv_panel_count(&work->scene), &why))
        mv_remark(work->note, "the picture will be empty: %s", why.message);
}

/* Whether any pixel is more than an 8-bit step from the background. It starts in the middle, where
 * most pictures answer at once. */
static bool has_content(const mv_production *work, const uint8_t *rows, int count) {
    mv_png_format format = mv_rendering_format(&work->scene);
    const double *background = work->scene.image.background;
    size_t bytes = (size_t)format.bit_depth / 8, pixels = (size_t)count * (size_t)format.width;
    int ground[4], first = background[3] > 0 ? 0 : 3;
    for (int c = 0; c < 4; c++)
        ground[c] = (int)(background[c] * 255 + 0.5);
    for (size_t left = pixels, at = (size_t)count / 2 * (size_t)format.width; left; left--, at++) {
        at = at < pixels ? at : 0;
        for (int c = first; c < format.channels; c++)
            if (abs(rows[(at * (size_t)format.channels + (size_t)c) * bytes] - ground[c]) > 1)
                return true;
    }
    return false;
}

/* Rows `top` up to `end` of all the views. */
static const uint8_t *draw_views(picture *it, int top, int end, mv_error *error) {
    mv_production *work = it->work;
    size_t row_bytes = it->pixel_bytes * (size_t)work->scene.image.size[0],
           rows = (size_t)(end - top);
    for (size_t i = 0; i < it->panel_count; i++) {
        const mv_panel *panel = &work->panels[i];
        if (!top || it->panel_count > 1)
            mv_shot_aim(&work->shot, panel);
        const uint8_t *pixels = mv_engine_render(it->engine, &work->shot,
                                                 (mv_rect){{0, top}, {panel->width, end}}, error);
        if (!pixels || (it->panel_count == 1 && !work->overlays))
            return pixels;
        if (!mv_reserve(&work->strip, &work->strip_capacity, rows * row_bytes, 1, error))
            return NULL;
        size_t part = it->pixel_bytes * (size_t)panel->width;
        for (size_t row = 0; row < rows; row++)
            memcpy(work->strip + row * row_bytes + it->pixel_bytes * (size_t)panel->left,
                   pixels + row * part, part);
    }
    return work->strip;
}

static bool draw_strips(picture *it, mv_rows_fn *take, void *context, mv_error *error) {
    mv_production *work = it->work;
    const int *size = work->scene.image.size;
    int rows = (int)mv_round_up(STRIP_BYTES / (it->pixel_bytes * (size_t)size[0]), MV_TILE);
    for (int top = 0; top < size[1]; top += rows) {
        int count = top + rows < size[1] ? rows : size[1] - top;
        const uint8_t *pixels = draw_views(it, top, top + count, error);
        if (!pixels)
            return false;
        it->shows_something = it->shows_something || has_content(work, pixels, count);
        if ((work->overlays &&
             !mv_overlays_paint(work->overlays, work->strip, top, count, error)) ||
            !take(context, pixels, count, error))
            return false;
    }
    return true;
}

bool mv_production_draw(mv_production *work, mv_engine *engine, double extra_azimuth,
                        mv_rows_fn *take, void *context, mv_error *error) {
    mv_png_format format = mv_rendering_format(&work->scene);
    picture it = {work, engine, .panel_count = mv_panel_count(&work->scene),
                  .pixel_bytes = mv_png_pixel_bytes(&format),
                  .shows_something = work->has_explained};
    bool ok = lay_out(work, extra_azimuth, error) && draw_strips(&it, take, context, error);
    if (ok && !it.shows_something) {
        mv_error why;
        mv_explain_emptiness(&work->plan, work->panels, it.panel_count, &why);
        mv_remark(work->note, "the picture is empty: %s", why.message);
        work->has_explained = true;
    }
    return ok;
}

void mv_production_release(mv_production *work) {
    free(work->strip);
    free(work->panels);
    mv_overlays_destroy(work->overlays);
    mv_shot_release(&work->shot);
    mv_plan_release(&work->plan);
    mv_assets_release(&work->assets);
    mv_scene_release(&work->scene);
}
