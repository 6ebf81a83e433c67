/* Each tile samples one layer after another on a grid of subpixels, and composites their means. */
#include "view/flat_draw.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "base/rect.h"
#include "view/flat_geometry.h"
#include "view/flat_layer.h"
#include "view/picture_format.h"

enum { TILE = 56, MAX_MINIFIED_SUPERSAMPLE = 4 };

/* A contour is this fraction of its panel's shorter side wide, within these bounds in pixels. */
#define CONTOUR_WIDTH (1.0 / 260)
#define THINNEST_CONTOUR 1.5
#define THICKEST_CONTOUR 8.0

typedef float rgba_vector __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float))));

typedef struct {
    const mv_plan *plan;
    const mv_view_params *view;
    const mv_panel *panel;
    mv_panel_rows rows;
    size_t tiles_across;
} flat_job;

typedef struct {
    const flat_job *job;
    mv_rect rect;                                     /* in the panel's pixels */
    rgba_vector pixels[TILE][TILE], sums[TILE][TILE]; /* premultiplied */
    float *regions;
    size_t region_capacity;
} tile;

/* The subpixels of a part of a tile, with a margin of so many more on each side. */
typedef struct {
    mv_rect rect;
    int supersample, margin, width, height;
} subpixels;

/* The tile's pixels that a layer may cover. There are none if the plane misses it. */
static mv_rect rect_of(const tile *in, const mv_flat_layer *layer) {
    const mv_panel *panel = in->job->panel;
    const mv_camera *camera = &panel->camera;
    mv_bounds bounds = mv_flat_layer_bounds(layer);
    mv_vec low = mv_sub(bounds.low, camera->target), high = mv_sub(bounds.high, camera->target);
    int normal = in->job->view->planes.axis;
    mv_rect rect = {0};
    if (mv_bounds_are_empty(bounds) || low.at[normal] > 0 || high.at[normal] < 0)
        return rect;
    for (int a = 0; a < 2; a++) {
        mv_vec along = a ? camera->down : camera->right;
        double centre = (a ? panel->height : panel->width) / 2.0,
               one = centre + mv_dot(low, along) / camera->pixel_size,
               other = centre + mv_dot(high, along) / camera->pixel_size;
        rect.first[a] =
            (int)mv_clamp(floor(mv_min(one, other)), in->rect.first[a], in->rect.end[a]);
        rect.end[a] = (int)mv_clamp(ceil(mv_max(one, other)), in->rect.first[a], in->rect.end[a]);
    }
    return rect;
}

static double contour_width(const mv_panel *panel) {
    return mv_clamp(CONTOUR_WIDTH * mv_min(panel->width, panel->height), THINNEST_CONTOUR,
                    THICKEST_CONTOUR);
}

/* With "quality": "fine", the edges of regions and thresholds are smoothed, and no voxel falls
 * between samples. */
static subpixels choose_subpixels(const flat_job *job, const mv_flat_layer *layer, mv_rect rect) {
    const mv_camera *camera = &job->panel->camera;
    subpixels grid = {rect, .supersample = job->view->image.supersample};
    bool is_fine = job->plan->scene->render.is_fine;
    bool has_edges = layer->has_regions || layer->planned->appearance->threshold > 0;
    double wanted = layer->volume->is_contour || (is_fine && has_edges) ? 2 : 1;
    for (int a = 0; is_fine && a < 3; a++) {
        mv_vec row = layer->planned->world_to_box[a];
        wanted = mv_max(wanted, camera->pixel_size * mv_max(fabs(mv_dot(row, camera->right)),
                                                            fabs(mv_dot(row, camera->down))));
    }
    grid.supersample =
        (int)mv_max(grid.supersample, mv_min(round(wanted), MAX_MINIFIED_SUPERSAMPLE));
    grid.margin =
        layer->volume->is_contour ? (int)round(contour_width(job->panel) * grid.supersample) : 0;
    grid.width = mv_rect_side(rect, 0) * grid.supersample + 2 * grid.margin;
    grid.height = mv_rect_side(rect, 1) * grid.supersample + 2 * grid.margin;
    return grid;
}

/* Samples a run of subpixels from (x, y) on, and returns how many. */
static int sample_run(const tile *in, const mv_flat_layer *layer, const subpixels *grid, int x,
                      int y, mv_slice_samples *samples) {
    const mv_panel *panel = in->job->panel;
    const mv_camera *camera = &panel->camera;
    double across = grid->rect.first[0] + (x - grid->margin + 0.5) / grid->supersample,
           down = grid->rect.first[1] + (y - grid->margin + 0.5) / grid->supersample;
    mv_vec offset = mv_add(mv_scale(camera->right, across - panel->width / 2.0),
                           mv_scale(camera->down, down - panel->height / 2.0));
    int count = grid->width - x < MV_SLICE_RUN ? grid->width - x : MV_SLICE_RUN;
    mv_flat_layer_sample(layer, mv_add(camera->target, mv_scale(offset, camera->pixel_size)),
                         mv_scale(camera->right, camera->pixel_size / grid->supersample), count,
                         samples);
    return count;
}

static void sum_colors(tile *in, const mv_flat_layer *layer, const subpixels *grid) {
    for (int y = 0; y < grid->height; y++) {
        rgba_vector *sums = in->sums[y / grid->supersample];
        for (int x = 0, part = 0; x < grid->width;) {
            mv_slice_samples run;
            for (int i = 0, count = sample_run(in, layer, grid, x, y, &run); i < count; i++, x++) {
                *sums +=
                    (rgba_vector){run.rgba[0][i], run.rgba[1][i], run.rgba[2][i], run.rgba[3][i]};
                part = part + 1 < grid->supersample ? part + 1 : 0;
                sums += !part;
            }
        }
    }
}

/* Whether another region lies within the margin, in one of eight directions. An isosurface has no
 * outline where its volume ends. */
static bool is_on_outline(const float *at, const subpixels *grid, bool is_closed) {
    for (int reach = grid->margin; reach > 0; reach -= (grid->margin + 1) / 2) {
        int slant = (7 * reach + 5) / 10;
        const int offsets[] = {reach, reach * grid->width, slant * (grid->width + 1),
                               slant * (grid->width - 1)};
        for (size_t i = 0; i < 2 * MV_COUNT(offsets); i++) {
            float other = at[i % 2 ? -offsets[i / 2] : offsets[i / 2]];
            if (other != *at && (is_closed || other != 0))
                return true;
        }
    }
    return false;
}

static bool sum_regions(tile *in, const mv_flat_layer *layer, const subpixels *grid,
                        mv_error *error) {
    size_t width = (size_t)grid->width;
    if (!mv_reserve(&in->regions, &in->region_capacity, width * (size_t)grid->height, sizeof(float),
                    error))
        return false;
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0, count; x < grid->width; x += count) {
            mv_slice_samples run;
            count = sample_run(in, layer, grid, x, y, &run);
            memcpy(in->regions + (size_t)y * width + x, run.rgba[3], (size_t)count * sizeof(float));
        }
    }
    float region = 0, color[4] = {0};
    bool shows = false;
    for (int y = 0; y < grid->height - 2 * grid->margin; y++) {
        const float *at = in->regions + (size_t)(y + grid->margin) * width + grid->margin;
        for (int x = 0; x < grid->width - 2 * grid->margin; x++, at++) {
            if (*at != region)
                shows = mv_region_color(layer, region = *at, color);
            if (shows && (!grid->margin || is_on_outline(at, grid, layer->styles != NULL)))
                in->sums[y / grid->supersample][x / grid->supersample] +=
                    (rgba_vector){color[0], color[1], color[2], color[3]};
        }
    }
    return true;
}

/* Projections blend as they do in three dimensions. Added light covers as much as its brightest
 * component. */
static rgba_vector blend(rgba_vector under, rgba_vector over, const mv_scene_volume *volume) {
    if (!mv_mode_projects(volume->mode) || volume->blend == MV_BLENDING_OVER)
        return over + under * (1 - over[3]);
    for (int c = 0; c < 3; c++) {
        float sum =
            volume->blend == MV_BLENDING_MAX ? fmaxf(under[c], over[c]) : under[c] + over[c];
        under[c] = fminf(sum, 1);
        under[3] = fmaxf(under[3], under[c]);
    }
    return under;
}

static void add_geometry(tile *in, const mv_plan_layer *planned) {
    memset(in->sums, 0, sizeof in->sums);
    mv_outline_geometry(planned, in->job->panel, in->rect, contour_width(in->job->panel),
                        (float(*)[4])in->sums, TILE);
    for (int y = 0; y < TILE; y++)
        for (int x = 0; x < TILE; x++)
            in->pixels[y][x] = in->sums[y][x] + in->pixels[y][x] * (1 - in->sums[y][x][3]);
}

static bool add_layer(tile *in, size_t index, mv_error *error) {
    if (in->job->plan->layers[index].geometry) {
        add_geometry(in, &in->job->plan->layers[index]);
        return true;
    }
    mv_flat_layer layer = mv_flat_layer_of(in->job->plan, index);
    mv_rect rect = rect_of(in, &layer);
    if (mv_rect_is_empty(rect))
        return true;
    subpixels grid = choose_subpixels(in->job, &layer, rect);
    memset(in->sums, 0, sizeof in->sums);
    if (!layer.has_regions)
        sum_colors(in, &layer, &grid);
    else if (!sum_regions(in, &layer, &grid, error))
        return false;
    float weight = 1 / (float)(grid.supersample * grid.supersample);
    for (int y = rect.first[1]; y < rect.end[1]; y++) {
        for (int x = rect.first[0]; x < rect.end[0]; x++) {
            rgba_vector *pixel = &in->pixels[y - in->rect.first[1]][x - in->rect.first[0]];
            *pixel = blend(*pixel, in->sums[y - rect.first[1]][x - rect.first[0]] * weight,
                           layer.volume);
        }
    }
    return true;
}

static rgba_vector background_of(const mv_view_params *view) {
    const double *color = view->image.background;
    return (rgba_vector){(float)(color[0] * color[3]), (float)(color[1] * color[3]),
                         (float)(color[2] * color[3]), (float)color[3]};
}

static uint8_t *write_pixel(rgba_vector rgba, const mv_png_format *format, uint8_t *to) {
    if (format->channels == 4 && rgba[3] > 0)
        rgba /= (rgba_vector){rgba[3], rgba[3], rgba[3], 1};
    float most = format->bit_depth == 8 ? UINT8_MAX : UINT16_MAX;
    for (int c = 0; c < format->channels; c++) {
        int level = (int)((rgba[c] > 0 ? rgba[c] < 1 ? rgba[c] : 1 : 0) * most + 0.5f);
        if (format->bit_depth == 16)
            *to++ = (uint8_t)(level >> 8);
        *to++ = (uint8_t)level;
    }
    return to;
}

void mv_write_background(const mv_view_params *view, uint8_t *pixel) {
    mv_png_format format = mv_picture_format(view);
    write_pixel(background_of(view), &format, pixel);
}

/* Tiles are aligned with the panel and not with the rows, so strips do not change the pixels. */
static bool draw_tile(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const flat_job *job = user;
    const mv_panel_rows *rows = &job->rows;
    int left = (int)(index % job->tiles_across) * TILE,
        top = (rows->top / TILE + (int)(index / job->tiles_across)) * TILE;
    tile *in = mv_alloc(1, sizeof *in, error);
    if (!in)
        return false;
    in->job = job;
    in->rect = (mv_rect){{left, top > rows->top ? top : rows->top},
                         {(int)mv_min(left + TILE, job->panel->width),
                          (int)mv_min(top + TILE, rows->top + rows->count)}};
    bool ok = true;
    for (size_t i = 0; ok && i < job->plan->layer_count; i++)
        ok = add_layer(in, i, error);
    mv_png_format format = mv_picture_format(job->view);
    rgba_vector background = background_of(job->view);
    for (int y = in->rect.first[1]; y < in->rect.end[1]; y++) {
        uint8_t *to = rows->pixels + (size_t)(y - rows->top) * rows->stride +
                      (size_t)left * mv_png_pixel_bytes(&format);
        const rgba_vector *pixel = in->pixels[y - in->rect.first[1]];
        for (int x = left; x < in->rect.end[0]; x++, pixel++)
            to = write_pixel(*pixel + background * (1 - (*pixel)[3]), &format, to);
    }
    free(in->regions);
    free(in);
    return ok;
}

bool mv_flat_draw(const mv_plan *plan, const mv_view_params *view, const mv_panel *panel,
                  mv_panel_rows rows, const mv_context *context, mv_error *error) {
    flat_job job = {plan, view, panel, rows, mv_divide_up((size_t)panel->width, TILE)};
    size_t tiles_down = mv_divide_up((size_t)(rows.top % TILE) + (size_t)rows.count, TILE);
    return mv_parallel_for(context, job.tiles_across * tiles_down, draw_tile, &job, error);
}
