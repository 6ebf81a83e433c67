#include "renderer/renderer.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/rows.h"
#include "view/cost.h"
#include "view/flat_draw.h"
#include "view/picture_format.h"

void mv_renderer_start(mv_renderer *renderer, mv_backend_choice choice,
                       const mv_backend_options *options, int max_worlds) {
    *renderer = (mv_renderer){.max_worlds = max_worlds};
    mv_device_start(&renderer->device, choice, options);
}

static void unload(mv_renderer *renderer, mv_loaded_world *loaded) {
    mv_device_unload(&renderer->device, &loaded->on_device);
    mv_viewport_release(&loaded->viewport);
    *loaded = (mv_loaded_world){0};
}

void mv_renderer_unload_all(mv_renderer *renderer) {
    for (int i = 0; i < renderer->max_worlds; i++)
        unload(renderer, &renderer->worlds[i]);
}

void mv_renderer_stop(mv_renderer *renderer) {
    mv_renderer_unload_all(renderer);
    mv_device_stop(&renderer->device);
    for (int i = 0; i < MV_MAX_FRAMEBUFFERS; i++)
        free(renderer->joined[i].rows);
}

static mv_workload workload_of(const mv_subfigure *subfigure, size_t pictures,
                               mv_viewport *viewport) {
    const mv_plan *plan = viewport->bounds.plan;
    mv_viewport_set_camera(viewport, &subfigure->view, subfigure->panels);
    mv_workload workload = {pictures, .core_ms = mv_estimate_core_ms(viewport) *
                                                 (double)mv_panel_count(&subfigure->view)};
    for (size_t i = 0, count; i < plan->grid_count; i++)
        for (const mv_grid *piece = mv_grid_pieces(plan->grids[i], &count); count--; piece++)
            workload.voxel_bytes += mv_grid_count(piece) * mv_types[piece->type].bytes;
    return workload;
}

/* Moves the world to the front of the list, evicting the least recently used one if need be. */
static bool load_world(mv_renderer *renderer, const mv_world *world, const mv_subfigure *subfigure,
                       size_t pictures, mv_error *error) {
    mv_loaded_world *worlds = renderer->worlds;
    size_t place = 0;
    while ((int)place + 1 < renderer->max_worlds && worlds[place].serial != world->serial)
        place++;
    mv_loaded_world found = worlds[place];
    memmove(worlds + 1, worlds, place * sizeof *worlds);
    *worlds = found;
    if (worlds->serial != world->serial) {
        unload(renderer, worlds);
        if (!mv_viewport_create(&worlds->viewport, &world->plan, error))
            return false;
        worlds->serial = world->serial;
        worlds->on_device.plan = &world->plan;
        worlds->on_device.stays_on_cpu = subfigure->view.planes.is_given;
        if (renderer->device.choice == MV_USE_AUTO && !worlds->on_device.stays_on_cpu)
            mv_device_weigh(&renderer->device, workload_of(subfigure, pictures, &worlds->viewport));
    }
    return mv_device_load(&renderer->device, &worlds->on_device, error);
}

/* Takes the most recently used world off the list. */
static void forget_world(mv_renderer *renderer) {
    size_t last = (size_t)renderer->max_worlds - 1;
    unload(renderer, renderer->worlds);
    memmove(renderer->worlds, renderer->worlds + 1, last * sizeof *renderer->worlds);
    renderer->worlds[last] = (mv_loaded_world){0};
}

bool mv_renderer_prepare(mv_renderer *renderer, const mv_figure *figure, size_t pictures,
                         mv_error *error) {
    size_t views = 0;
    for (const mv_subfigure *one = figure->subfigures; one < figure->subfigures + figure->count;
         one++) {
        views += !one->view.planes.is_given;
        if (one->buckets && !one->view.planes.is_given)
            mv_device_prefer_gpu(&renderer->device, "the picture needs many voxels");
        if (one->buckets && pictures > 1)
            mv_volume_cache_grow(renderer->device.options.context.shared.cache);
    }
    const mv_subfigure *main = mv_main_subfigure(figure);
    return (main->buckets && views) ||
           load_world(renderer, main->drawn, main, pictures * views, error);
}

/* Whether any pixel is more than an 8-bit step from the background. The search starts in the middle
 * row, where most pictures have content. */
static bool has_content(const mv_view_params *view, const uint8_t *rows, int count) {
    mv_png_format format = mv_picture_format(view);
    const double *background = view->image.background;
    size_t bytes = (size_t)format.bit_depth / 8, pixels = (size_t)count * (size_t)format.width;
    int background_bytes[4], first = background[3] > 0 ? 0 : 3;
    for (int c = 0; c < 4; c++)
        background_bytes[c] = (int)(background[c] * 255 + 0.5);
    for (size_t left = pixels, at = (size_t)count / 2 * (size_t)format.width; left; left--, at++) {
        at = at < pixels ? at : 0;
        for (int c = first; c < format.channels; c++)
            if (abs(rows[(at * (size_t)format.channels + (size_t)c) * bytes] -
                    background_bytes[c]) > 1)
                return true;
    }
    return false;
}

/* Some rows of a picture. */
typedef struct {
    int top, count;
    int framebuffer;
    uint8_t
        *rows; /* where they are to be put; or NULL, if a lone panel may stay where it is drawn */
} strip;

/* Draws a rectangle of the viewport's panel, and returns the start of its first row. Anti-aliasing
 * needs one more pixel on each side. */
static uint8_t *draw_rect(mv_renderer *renderer, mv_render_target target, mv_error *error) {
    mv_loaded_world *loaded = renderer->worlds;
    const mv_kernel_params *params = &loaded->viewport.params;
    int top = target.strip.first[1];
    if (params->flags & MV_FINE)
        target.strip =
            mv_rect_grow(target.strip, (mv_rect){{0, 0}, {params->width, params->height}});
    uint8_t *pixels =
        mv_device_render(&renderer->device, &loaded->on_device, &loaded->viewport, target, error);
    return pixels ? pixels + (size_t)(top - target.strip.first[1]) * mv_row_bytes(params) : NULL;
}

/* The voxels of a mapped file change with it, so pixels count only if it is unchanged after they
 * are drawn. */
static bool check_files(mv_renderer *renderer, const mv_subfigure *subfigure, mv_error *error) {
    const mv_world *world = subfigure->world;
    bool ok = mv_lease_check_files(world->assets.lease, &world->plan.context, error);
    if (renderer->worlds->serial == subfigure->drawn->serial)
        renderer->worlds->has_changed_file = !ok;
    return ok;
}

/* A subfigure that is being drawn into a strip with rows of its own. */
typedef struct {
    mv_renderer *renderer;
    const mv_subfigure *subfigure;
    const mv_png_format *format;
    strip wanted;
} join_job;

static bool join_rect(const join_job *job, mv_bucket part, const mv_world *world, mv_error *error) {
    mv_renderer *renderer = job->renderer;
    const mv_context *context = &renderer->device.options.context;
    const mv_view_params *view = &job->subfigure->view;
    const mv_panel *panel = &job->subfigure->panels[part.panel];
    size_t stride = mv_png_row_bytes(job->format), pixel_bytes = mv_png_pixel_bytes(job->format);
    int top = part.rect.first[1], count = mv_rect_side(part.rect, 1);
    uint8_t *rows = job->wanted.rows + (size_t)(panel->top + top - job->wanted.top) * stride +
                    (size_t)panel->left * pixel_bytes;
    if (view->planes.is_given)
        return mv_flat_draw(&world->plan, view, panel, (mv_panel_rows){top, count, rows, stride},
                            context, error);
    if (!load_world(renderer, world, job->subfigure, 1, error))
        return false;
    mv_viewport_set_camera(&renderer->worlds->viewport, view, panel);
    const uint8_t *drawn = draw_rect(
        renderer, (mv_render_target){part.rect, .framebuffer = MV_SPARE_FRAMEBUFFER}, error);
    size_t left = (size_t)part.rect.first[0] * pixel_bytes;
    if (drawn)
        mv_copy_rows(context, rows + left, stride, drawn + left, (size_t)panel->width * pixel_bytes,
                     (size_t)mv_rect_side(part.rect, 0) * pixel_bytes, (size_t)count);
    return drawn != NULL;
}

static bool join_bucket(void *user, mv_bucket bucket, mv_world *world, mv_error *error) {
    const join_job *job = user;
    bool ok = join_rect(job, bucket, world, error);
    if (job->renderer->worlds->serial == world->serial)
        forget_world(job->renderer);
    return ok;
}

static bool join_subfigure(join_job job, mv_error *error) {
    const mv_subfigure *subfigure = job.subfigure;
    mv_rect area = {{0, job.wanted.top}, {job.format->width, job.wanted.top + job.wanted.count}};
    if (subfigure->buckets)
        return mv_visit_buckets(subfigure->buckets, subfigure->panels, area,
                                &job.renderer->device.options.context, join_bucket, &job, error);
    for (size_t p = 0; p < mv_panel_count(&subfigure->view); p++) {
        const mv_panel *panel = &subfigure->panels[p];
        mv_rect rect = mv_rect_intersect((mv_rect){{0, 0}, {panel->width, panel->height}},
                                         mv_rect_in_panel(panel, area));
        if (!mv_rect_is_empty(rect) &&
            !join_rect(&job, (mv_bucket){p, rect}, subfigure->drawn, error))
            return false;
    }
    return true;
}

static void fill_background(const mv_figure *figure, const mv_png_format *format, strip wanted) {
    size_t filled = mv_png_pixel_bytes(format),
           all = (size_t)wanted.count * mv_png_row_bytes(format);
    mv_write_background(&figure->view, wanted.rows);
    for (; filled < all; filled *= 2)
        memcpy(wanted.rows + filled, wanted.rows, mv_smaller(filled, all - filled));
}

/* Draws each panel's part of a strip into the strip's own rows. */
static bool join_panels(mv_renderer *renderer, const mv_figure *figure, strip wanted,
                        mv_error *error) {
    mv_png_format format = mv_picture_format(&figure->view);
    if (figure->has_grid)
        fill_background(figure, &format, wanted);
    for (const mv_subfigure *one = figure->subfigures; one < figure->subfigures + figure->count;
         one++)
        if (!join_subfigure((join_job){renderer, one, &format, wanted}, error) ||
            !check_files(renderer, one, error))
            return false;
    return true;
}

static uint8_t *draw_panels(mv_renderer *renderer, const mv_figure *figure, strip wanted,
                            mv_error *error) {
    if (wanted.rows)
        return join_panels(renderer, figure, wanted, error) ? wanted.rows : NULL;
    const mv_subfigure *lone = figure->subfigures;
    if (!wanted.top)
        mv_viewport_set_camera(&renderer->worlds->viewport, &lone->view, lone->panels);
    mv_rect rect = {{0, wanted.top}, {lone->panels->width, wanted.top + wanted.count}};
    uint8_t *pixels =
        draw_rect(renderer, (mv_render_target){rect, wanted.framebuffer, figure->overlays}, error);
    return pixels && check_files(renderer, lone, error) ? pixels : NULL;
}

/* Draws a strip with its overlays, and returns its rows, or NULL. */
static const uint8_t *draw_strip(mv_renderer *renderer, const mv_figure *figure, strip wanted,
                                 mv_error *error) {
    uint8_t *rows = draw_panels(renderer, figure, wanted, error);
    if (!rows)
        return NULL;
    renderer->was_empty = renderer->was_empty && !has_content(&figure->view, rows, wanted.count);
    return !figure->overlays || mv_overlays_paint(figure->overlays, rows, wanted.top, wanted.count,
                                                  &renderer->device.options.context, error)
               ? rows
               : NULL;
}

/* A bucket is read again for each strip that it meets, so a picture with buckets gets tall ones. */
static int rows_per_strip(const mv_figure *figure) {
    enum { TALLER = 8 };
    mv_png_format format = mv_picture_format(&figure->view);
    int rows = mv_rows_per_strip(&format);
    for (size_t i = 0; i < figure->count; i++)
        if (figure->subfigures[i].buckets)
            return (int)mv_min(TALLER * rows, format.height);
    return rows;
}

/* Prepares for a picture whose caller takes `count` rows at a time, and sets up its first strip. */
static bool begin_picture(mv_renderer *renderer, const mv_figure *figure, int count, strip *first,
                          mv_error *error) {
    if (!mv_renderer_prepare(renderer, figure, 1, error) ||
        (renderer->worlds->has_changed_file &&
         !check_files(renderer, mv_main_subfigure(figure), error)))
        return false;
    mv_png_format format = mv_picture_format(&figure->view);
    renderer->was_empty = true;
    first->count = rows_per_strip(figure);
    if (count == first->count && !figure->has_grid && !figure->subfigures->buckets &&
        mv_panel_count(&figure->subfigures->view) == 1)
        return true;
    bool ok = mv_reserve(&renderer->joined[first->framebuffer].rows,
                         &renderer->joined[first->framebuffer].capacity,
                         (size_t)count * mv_png_row_bytes(&format), 1, error);
    first->rows = renderer->joined[first->framebuffer].rows;
    return ok;
}

/* Moves on to the next strip, and is false after the last. */
static bool advance(strip *current, int height) {
    current->top += current->count;
    current->count =
        current->top + current->count < height ? current->count : height - current->top;
    return current->count > 0;
}

bool mv_renderer_draw(mv_renderer *renderer, const mv_figure *figure, mv_rows_fn *take, void *user,
                      mv_error *error) {
    mv_png_format format = mv_picture_format(&figure->view);
    strip next = {.framebuffer = MV_SPARE_FRAMEBUFFER};
    if (!begin_picture(renderer, figure, rows_per_strip(figure), &next, error))
        return false;
    do {
        const uint8_t *rows = draw_strip(renderer, figure, next, error);
        if (!rows || !take(user, rows, next.count, error))
            return false;
    } while (advance(&next, format.height));
    return true;
}

const uint8_t *mv_renderer_draw_whole(mv_renderer *renderer, const mv_figure *figure,
                                      int framebuffer, mv_error *error) {
    mv_png_format format = mv_picture_format(&figure->view);
    strip next = {.framebuffer = framebuffer};
    if (!begin_picture(renderer, figure, format.height, &next, error))
        return NULL;
    uint8_t *whole = next.rows;
    if (!whole)
        return draw_strip(renderer, figure, next, error);
    do {
        next.rows = whole + (size_t)next.top * mv_png_row_bytes(&format);
        if (!draw_strip(renderer, figure, next, error))
            return NULL;
    } while (advance(&next, format.height));
    return whole;
}

typedef struct {
    const mv_context *context;
    uint8_t *next_row;
    size_t stride, row_bytes;
} buffer_sink;

static bool take_into_buffer(void *user, const uint8_t *rows, int count, mv_error *error) {
    (void)error;
    buffer_sink *sink = user;
    mv_copy_rows(sink->context, sink->next_row, sink->stride, rows, sink->row_bytes,
                 sink->row_bytes, (size_t)count);
    sink->next_row += (size_t)count * sink->stride;
    return true;
}

bool mv_renderer_draw_into(mv_renderer *renderer, const mv_figure *figure, uint8_t *pixels,
                           size_t stride, mv_error *error) {
    mv_png_format format = mv_picture_format(&figure->view);
    buffer_sink sink = {&renderer->device.options.context, .stride = stride,
                        .row_bytes = mv_png_row_bytes(&format)};
    sink.next_row = pixels;
    if (stride < sink.row_bytes)
        return mv_fail(error, "a stride of %zu bytes is too short for rows of %zu", stride,
                       sink.row_bytes);
    return mv_renderer_draw(renderer, figure, take_into_buffer, &sink, error);
}
