#include "renderer/renderer.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/rows.h"
#include "view/cost.h"
#include "view/picture_format.h"

enum { STRIP_BYTES = 16 << 20 }; /* the approximate size of a strip of rows */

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

void mv_renderer_stop(mv_renderer *renderer) {
    for (int i = 0; i < renderer->max_worlds; i++)
        unload(renderer, &renderer->worlds[i]);
    mv_device_stop(&renderer->device);
    free(renderer->strip);
}

static mv_workload workload_of(const mv_figure *figure, size_t pictures, mv_viewport *viewport) {
    const mv_plan *plan = &figure->world->plan;
    mv_viewport_set_camera(viewport, &figure->view, figure->panels);
    mv_workload workload = {pictures, .core_ms = mv_estimate_core_ms(viewport) *
                                                 (double)mv_panel_count(&figure->view)};
    for (size_t i = 0; i < plan->grid_count; i++)
        workload.voxel_bytes +=
            mv_grid_count(plan->grids[i]) * mv_types[plan->grids[i]->type].bytes;
    return workload;
}

/* Moves the world to the front of the list, evicting the least recently used one if need be. */
bool mv_renderer_prepare(mv_renderer *renderer, const mv_figure *figure, size_t pictures,
                         mv_error *error) {
    const mv_world *world = figure->world;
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
        if (renderer->device.choice == MV_USE_AUTO)
            mv_device_weigh(&renderer->device, workload_of(figure, pictures, &worlds->viewport));
    }
    return mv_device_load(&renderer->device, &worlds->on_device, error);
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

/* Draws `count` rows of the viewport's panel, from row `top`. Anti-aliasing needs one more on each
 * side. */
static const uint8_t *draw_strip(mv_renderer *renderer, const mv_panel *panel, int top, int count,
                                 mv_error *error) {
    mv_loaded_world *loaded = renderer->worlds;
    const mv_kernel_params *params = &loaded->viewport.params;
    mv_rect strip = {{0, top}, {panel->width, top + count}};
    if (params->flags & MV_FINE)
        strip = mv_rect_grow(strip, (mv_rect){{0, 0}, {panel->width, panel->height}});
    const uint8_t *pixels =
        mv_device_render(&renderer->device, &loaded->on_device, &loaded->viewport, strip, error);
    return pixels ? pixels + (size_t)(top - strip.first[1]) * mv_row_bytes(params) : NULL;
}

/* Draws `count` rows of all panels, from row `top`. A lone panel without overlays is not copied. */
static const uint8_t *draw_panels(mv_renderer *renderer, const mv_figure *figure, int top,
                                  int count, mv_error *error) {
    mv_loaded_world *loaded = renderer->worlds;
    mv_png_format format = mv_picture_format(&figure->view);
    size_t pixel_bytes = mv_png_pixel_bytes(&format), row_bytes = mv_png_row_bytes(&format),
           panels = mv_panel_count(&figure->view);
    for (const mv_panel *panel = figure->panels; panel < figure->panels + panels; panel++) {
        if (!top || panels > 1)
            mv_viewport_set_camera(&loaded->viewport, &figure->view, panel);
        const uint8_t *pixels = draw_strip(renderer, panel, top, count, error);
        if (!pixels || (panels == 1 && !figure->overlays))
            return pixels;
        if (!mv_reserve(&renderer->strip, &renderer->strip_capacity, (size_t)count * row_bytes, 1,
                        error))
            return NULL;
        mv_copy_rows(&renderer->device.options.context,
                     renderer->strip + pixel_bytes * (size_t)panel->left, row_bytes, pixels,
                     pixel_bytes * (size_t)panel->width, (size_t)count);
    }
    return renderer->strip;
}

/* The voxels of a mapped file change with it, so pixels count only if it is unchanged after they
 * are drawn. */
static bool check_files(mv_renderer *renderer, const mv_world *world, mv_error *error) {
    bool ok = mv_lease_check_files(world->assets.lease, &world->plan.context, error);
    renderer->worlds->has_changed_file = !ok;
    return ok;
}

bool mv_renderer_draw(mv_renderer *renderer, const mv_figure *figure, mv_rows_fn *take, void *user,
                      mv_error *error) {
    if (!mv_renderer_prepare(renderer, figure, 1, error) ||
        (renderer->worlds->has_changed_file && !check_files(renderer, figure->world, error)))
        return false;
    mv_png_format format = mv_picture_format(&figure->view);
    int rows = (int)mv_round_up(STRIP_BYTES / mv_png_row_bytes(&format), MV_TILE);
    bool may_be_empty = true;
    for (int top = 0; top < format.height; top += rows) {
        int count = top + rows < format.height ? rows : format.height - top;
        const uint8_t *pixels = draw_panels(renderer, figure, top, count, error);
        if (!pixels || !check_files(renderer, figure->world, error))
            return false;
        may_be_empty = may_be_empty && !has_content(&figure->view, pixels, count);
        if ((figure->overlays && !mv_overlays_paint(figure->overlays, renderer->strip, top, count,
                                                    &renderer->device.options.context, error)) ||
            !take(user, pixels, count, error))
            return false;
    }
    renderer->was_empty = may_be_empty;
    return true;
}

typedef struct {
    const mv_context *context;
    uint8_t *next_row;
    size_t stride, row_bytes;
} buffer_sink;

static bool take_into_buffer(void *user, const uint8_t *rows, int count, mv_error *error) {
    (void)error;
    buffer_sink *sink = user;
    mv_copy_rows(sink->context, sink->next_row, sink->stride, rows, sink->row_bytes, (size_t)count);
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
