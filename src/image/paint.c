/* Rasterises a canvas's marks into rows of pixels. Marks accumulate in a coverage mask, and a
 * colour is then composited through that mask. */
#include <stdlib.h>

#include "base/linear.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "image/canvas.h"

enum { TILE_COLUMNS = 128, TILE_ROWS = 32 };

/* A part of the picture, which one thread paints. */
typedef struct {
    const mv_canvas *canvas;
    const mv_png_format *format;
    mv_area area;
    uint8_t *corner;                /* its first pixel in the picture's rows */
    uint16_t (*mask)[TILE_COLUMNS]; /* each pixel's alpha; 0 outside `touched` */
    mv_area touched;                /* in whole pixels */
    double alpha;                   /* of the mark that is being rasterised */
} tile;

/* The whole pixels that an area touches. */
typedef struct {
    int left, top, right, bottom;
} window;

static window window_of(mv_area area) {
    if (mv_area_is_empty(area))
        return (window){0};
    return (window){(int)floor(area.left), (int)floor(area.top), (int)ceil(area.right),
                    (int)ceil(area.bottom)};
}

static mv_area whole_pixels(mv_area area) {
    return (mv_area){floor(area.left), floor(area.top), ceil(area.right), ceil(area.bottom)};
}

/* Returns the tile's pixels within the area, and adds them to `touched`. */
static window touch(tile *to, mv_area area) {
    area = mv_area_intersection(whole_pixels(area), to->area);
    to->touched = mv_area_union(to->touched, area);
    return window_of(area);
}

static uint16_t *mask_at(const tile *in, int x, int y) {
    return &in->mask[y - (int)in->area.top][x - (int)in->area.left];
}

static void cover(tile *to, int x, int y, double coverage) {
    uint16_t *mask = mask_at(to, x, y);
    uint16_t value = (uint16_t)lrint(coverage * to->alpha * UINT16_MAX);
    *mask = value > *mask ? value : *mask;
}

/* How much of the unit interval from `start` lies between `low` and `high`. */
static double overlap(double start, double low, double high) {
    return mv_max(mv_min(start + 1, high) - mv_max(start, low), 0);
}

/* A halo is solid for its first third, and fades smoothly from there. */
static double halo_at(double distance, double width) {
    double t = mv_clamp(1.5 * (1 - distance / width), 0, 1);
    return t * t * (3 - 2 * t);
}

/* If `halo` is above 0, the cover_ functions rasterise a mark's halo of that width instead of the
 * mark. */
static void cover_box(tile *to, mv_area box, double halo) {
    window in = touch(to, mv_area_grown(box, halo));
    for (int y = in.top; y < in.bottom; y++) {
        for (int x = in.left; x < in.right; x++) {
            double dx = mv_max(mv_max(box.left - x - 0.5, x + 0.5 - box.right), 0);
            double dy = mv_max(mv_max(box.top - y - 0.5, y + 0.5 - box.bottom), 0);
            cover(to, x, y,
                  halo > 0 ? halo_at(sqrt(dx * dx + dy * dy), halo)
                           : overlap(x, box.left, box.right) * overlap(y, box.top, box.bottom));
        }
    }
}

/* Narrows the columns to those where row `y` comes within `reach` of the line. */
static window near_line(window in, mv_stroke line, int y, double reach) {
    double dx = line.to.x - line.from.x, dy = line.to.y - line.from.y;
    if (fabs(dy) < 1)
        return in;
    double a = line.from.x + dx * mv_clamp((y + 0.5 - reach - line.from.y) / dy, 0, 1);
    double b = line.from.x + dx * mv_clamp((y + 0.5 + reach - line.from.y) / dy, 0, 1);
    in.left = (int)mv_max(in.left, floor(mv_min(a, b) - reach));
    in.right = (int)mv_min(in.right, ceil(mv_max(a, b) + reach));
    return in;
}

static void cover_line(tile *to, mv_stroke line, mv_area area, double halo) {
    window in = touch(to, mv_area_grown(area, halo));
    double dx = line.to.x - line.from.x, dy = line.to.y - line.from.y, square = dx * dx + dy * dy;
    double inverse = square > 1e-30 ? 1 / square : 0, reach = line.radius + (halo > 0 ? halo : 0.5);
    uint16_t solid = (uint16_t)lrint(to->alpha * UINT16_MAX);
    for (int y = in.top; y < in.bottom; y++) {
        window row = near_line(in, line, y, reach);
        for (int x = row.left; x < row.right; x++) {
            if (*mask_at(to, x, y) >= solid)
                continue;
            double across = x + 0.5 - line.from.x, down = y + 0.5 - line.from.y;
            double t = mv_clamp((across * dx + down * dy) * inverse, 0, 1);
            double squared =
                (across - t * dx) * (across - t * dx) + (down - t * dy) * (down - t * dy);
            if (squared < reach * reach)
                cover(to, x, y,
                      halo > 0 ? halo_at(sqrt(squared) - line.radius, halo)
                               : overlap(sqrt(squared) - 0.5, -line.radius, line.radius));
        }
    }
}

static void cover_around_piece(void *user, mv_point2 from, mv_point2 end) {
    tile *to = user;
    mv_area area = {mv_min(from.x, end.x), mv_min(from.y, end.y), mv_max(from.x, end.x),
                    mv_max(from.y, end.y)};
    cover_line(to, (mv_stroke){from, end, 0}, area, to->canvas->halo_width);
}

/* The glyph is rasterised whole, since a part of it might round differently. */
static bool cover_glyph(tile *to, const mv_mark *mark, mv_error *error) {
    uint8_t *coverages = mv_glyph_rasterize(to->canvas->font, &mark->glyph, error);
    if (!coverages)
        return false;
    window all = window_of(mark->area), in = touch(to, mark->area);
    for (int y = in.top; y < in.bottom; y++) {
        const uint8_t *row = coverages + (size_t)(y - all.top) * (size_t)(all.right - all.left);
        for (int x = in.left; x < in.right; x++)
            cover(to, x, y, row[x - all.left] / 255.0);
    }
    free(coverages);
    return true;
}

static bool cover_mark(tile *to, const mv_mark *mark, double halo, mv_error *error) {
    mv_area area = mv_area_grown(mark->area, halo);
    if (area.bottom <= to->area.top || area.top >= to->area.bottom || area.right <= to->area.left ||
        area.left >= to->area.right || mv_area_is_empty(area))
        return true;
    if (mark->kind == MV_MARK_BOX)
        cover_box(to, mark->area, halo);
    else if (mark->kind == MV_MARK_LINE)
        cover_line(to, mark->line, mark->area, halo);
    else if (halo > 0)
        return mv_glyph_trace(to->canvas->font, &mark->glyph, cover_around_piece, to, error);
    else
        return cover_glyph(to, mark, error);
    return true;
}

static double load(const uint8_t *pixel, int channel, bool is_wide) {
    return is_wide ? (pixel[2 * channel] << 8 | pixel[2 * channel + 1]) / 65535.0
                   : pixel[channel] / 255.0;
}

static void store(uint8_t *pixel, int channel, bool is_wide, double value) {
    int level = (int)(mv_min(mv_max(value, 0), 1) * (is_wide ? 65535 : 255) + 0.5);
    if (is_wide)
        pixel[2 * channel] = (uint8_t)(level >> 8);
    pixel[is_wide ? 2 * channel + 1 : channel] = (uint8_t)level;
}

static void blend(const mv_png_format *format, uint8_t *pixel, const double color[3],
                  double alpha) {
    bool is_wide = format->bit_depth == 16, has_alpha = format->channels == 4;
    double below = (has_alpha ? load(pixel, 3, is_wide) : 1) * (1 - alpha);
    for (int c = 0; c < 3; c++)
        store(pixel, c, is_wide,
              (color[c] * alpha + load(pixel, c, is_wide) * below) / (alpha + below));
    if (has_alpha)
        store(pixel, 3, is_wide, alpha + below);
}

/* Composites the colour through the mask, and clears the mask. */
static void composite_mask(tile *to, const double color[3]) {
    if (mv_area_is_empty(to->touched))
        return;
    window in = window_of(to->touched);
    size_t pixel_bytes = mv_png_pixel_bytes(to->format);
    for (int y = in.top; y < in.bottom; y++) {
        uint8_t *row = to->corner + (size_t)(y - (int)to->area.top) * mv_png_row_bytes(to->format);
        for (int x = in.left; x < in.right; x++) {
            uint16_t *mask = mask_at(to, x, y);
            if (*mask)
                blend(to->format, row + (size_t)(x - (int)to->area.left) * pixel_bytes, color,
                      *mask / (double)UINT16_MAX);
            *mask = 0;
        }
    }
    to->touched = (mv_area){0};
}

static bool is_same_color(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool paint_marks(tile *to, size_t first, size_t end, mv_error *error) {
    const mv_mark *marks = to->canvas->marks;
    for (size_t i = first; i < end; i++) {
        to->alpha = marks[i].paint.color[3];
        if (!cover_mark(to, &marks[i], 0, error))
            return false;
        if (i + 1 == end || !is_same_color(marks[i].paint.color, marks[i + 1].paint.color))
            composite_mask(to, marks[i].paint.color);
    }
    return true;
}

static bool paint_all_marks(tile *to, mv_error *error) {
    const mv_canvas *canvas = to->canvas;
    size_t first_halo = 0;
    while (first_halo < canvas->count && !canvas->marks[first_halo].paint.has_halo)
        first_halo++;
    if (!paint_marks(to, 0, first_halo, error))
        return false;
    to->alpha = canvas->halo_color[3];
    for (size_t i = first_halo; i < canvas->count && canvas->halo_width > 0; i++)
        if (canvas->marks[i].paint.has_halo &&
            !cover_mark(to, &canvas->marks[i], canvas->halo_width, error))
            return false;
    composite_mask(to, canvas->halo_color);
    return paint_marks(to, first_halo, canvas->count, error);
}

typedef struct {
    tile whole;     /* all the rows, without a mask */
    size_t columns; /* of tiles */
} paint_job;

static bool paint_tile(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const paint_job *job = user;
    size_t left = index % job->columns * TILE_COLUMNS, top = index / job->columns * TILE_ROWS;
    uint16_t mask[TILE_ROWS][TILE_COLUMNS] = {{0}};
    tile to = job->whole;
    to.area = mv_area_intersection(
        to.area, mv_area_moved((mv_area){0, 0, TILE_COLUMNS, TILE_ROWS},
                               (mv_point2){(double)left, to.area.top + (double)top}));
    to.corner += top * mv_png_row_bytes(to.format) + left * mv_png_pixel_bytes(to.format);
    to.mask = mask;
    return paint_all_marks(&to, error);
}

bool mv_canvas_paint(const mv_canvas *canvas, const mv_png_format *format, uint8_t *rows, int top,
                     int count, const mv_context *context, mv_error *error) {
    if (canvas->refused_bytes)
        return mv_fail_memory(error, canvas->refused_bytes);
    paint_job job = {{canvas, format, .area = {0, top, format->width, top + count}},
                     mv_divide_up((size_t)format->width, TILE_COLUMNS)};
    job.whole.corner = rows;
    return mv_parallel_for(context, job.columns * mv_divide_up((size_t)count, TILE_ROWS),
                           paint_tile, &job, error);
}
