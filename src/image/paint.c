/* Rasterises a canvas's marks into rows of pixels. Marks accumulate in a coverage mask, and a
 * colour is then composited through that mask. */
#include <stdlib.h>

#include "base/linear.h"
#include "base/memory.h"
#include "image/canvas.h"

enum { BAND_ROWS = 128 };

/* Up to BAND_ROWS rows of the picture, which are painted together. */
typedef struct {
    const mv_canvas *canvas;
    const mv_png_format *format;
    mv_area area;
    uint8_t *rows;
    uint16_t *mask;  /* each pixel's alpha; 0 outside `touched` */
    mv_area touched; /* in whole pixels */
    double alpha;    /* of the mark that is being rasterised */
} band;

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

/* Returns the band's pixels within the area, and adds them to `touched`. */
static window touch(band *to, mv_area area) {
    area = mv_area_intersection(whole_pixels(area), to->area);
    to->touched = mv_area_union(to->touched, area);
    return window_of(area);
}

static size_t pixel_at(const band *in, int x, int y) {
    return (size_t)(y - (int)in->area.top) * (size_t)in->format->width + (size_t)x;
}

static void cover(band *to, int x, int y, double coverage) {
    uint16_t *mask = &to->mask[pixel_at(to, x, y)];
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
static void cover_box(band *to, mv_area box, double halo) {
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

static double distance_to(mv_stroke line, double x, double y) {
    double dx = line.to.x - line.from.x, dy = line.to.y - line.from.y, square = dx * dx + dy * dy;
    x -= line.from.x;
    y -= line.from.y;
    double t = square > 0 ? mv_clamp((x * dx + y * dy) / square, 0, 1) : 0;
    return sqrt((x - t * dx) * (x - t * dx) + (y - t * dy) * (y - t * dy));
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

static void cover_line(band *to, mv_stroke line, mv_area area, double halo) {
    window in = touch(to, mv_area_grown(area, halo));
    for (int y = in.top; y < in.bottom; y++) {
        window row = near_line(in, line, y, line.radius + halo + 0.5);
        for (int x = row.left; x < row.right; x++) {
            double distance = distance_to(line, x + 0.5, y + 0.5);
            cover(to, x, y,
                  halo > 0 ? halo_at(distance - line.radius, halo)
                           : overlap(distance - 0.5, -line.radius, line.radius));
        }
    }
}

static void cover_around_piece(void *user, mv_point2 from, mv_point2 end) {
    band *to = user;
    mv_area area = {mv_min(from.x, end.x), mv_min(from.y, end.y), mv_max(from.x, end.x),
                    mv_max(from.y, end.y)};
    cover_line(to, (mv_stroke){from, end, 0}, area, to->canvas->halo_width);
}

/* The glyph is rasterised whole, since a part of it might round differently. */
static bool cover_glyph(band *to, const mv_mark *mark, mv_error *error) {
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

static bool cover_mark(band *to, const mv_mark *mark, double halo, mv_error *error) {
    if (mv_area_is_empty(mv_area_intersection(mv_area_grown(mark->area, halo), to->area)))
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
    int level = (int)floor(mv_min(mv_max(value, 0), 1) * (is_wide ? 65535 : 255) + 0.5);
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
static void composite_mask(band *to, const double color[3]) {
    window in = window_of(to->touched);
    for (int y = in.top; y < in.bottom; y++) {
        for (size_t p = pixel_at(to, in.left, y), end = pixel_at(to, in.right, y); p < end; p++) {
            if (!to->mask[p])
                continue;
            blend(to->format, to->rows + p * mv_png_pixel_bytes(to->format), color,
                  to->mask[p] / (double)UINT16_MAX);
            to->mask[p] = 0;
        }
    }
    to->touched = (mv_area){0};
}

static bool is_same_color(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool paint_marks(band *to, size_t first, size_t end, mv_error *error) {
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

static bool paint_band(band *to, mv_error *error) {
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

bool mv_canvas_paint(const mv_canvas *canvas, const mv_png_format *format, uint8_t *rows, int top,
                     int count, mv_error *error) {
    if (canvas->refused_bytes)
        return mv_fail_memory(error, canvas->refused_bytes);
    size_t width = (size_t)format->width;
    band to = {canvas, format, .mask = mv_alloc(BAND_ROWS * width, sizeof *to.mask, error)};
    bool ok = to.mask != NULL;
    for (int done = 0; ok && done < count; done += BAND_ROWS) {
        to.area = (mv_area){0, top + done, format->width, top + mv_min(done + BAND_ROWS, count)};
        to.rows = rows + (size_t)done * width * mv_png_pixel_bytes(format);
        ok = paint_band(&to, error);
    }
    free(to.mask);
    return ok;
}
