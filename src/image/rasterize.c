/* Rasterises a canvas's marks a tile at a time. Marks accumulate in a coverage mask, and a colour
 * is then composited through that mask into the tile's own pixels. */
#include <stdlib.h>

#include "base/linear.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "image/raster.h"

enum { TILE_COLUMNS = 128, TILE_ROWS = MV_RASTER_BAND_ROWS, GROUP = 4 };

/* The values of a group of neighbouring pixels in a row, or the channels of one pixel. */
typedef float floats __attribute__((vector_size(GROUP * sizeof(float))));
typedef int ints __attribute__((vector_size(GROUP * sizeof(int))));

/* A bit for each group of a tile's row. */
typedef uint32_t group_bits;

/* The whole pixels that an area touches. */
typedef struct {
    int left, top, right, bottom;
} window;

/* A part of the picture, which one thread rasterises. All its values are 0 between uses. */
typedef struct {
    floats mask[TILE_ROWS][TILE_COLUMNS / GROUP];     /* each pixel's alpha */
    floats colors[TILE_ROWS][TILE_COLUMNS];           /* premultiplied RGBA */
    group_bits masked[TILE_ROWS], colored[TILE_ROWS]; /* the groups that may not be 0 */
    const mv_canvas *canvas;
    window pixels;
    float alpha; /* of the mark that is being rasterised */
} tile;

static floats choose(ints is_first, floats first, floats second) {
    return (floats)((is_first & (ints)first) | (~is_first & (ints)second));
}

static floats larger(floats a, floats b) {
    return choose(a > b, a, b);
}

static floats saturate(floats x) {
    const floats zero = {0}, one = zero + 1;
    return larger(choose(x < one, x, one), zero);
}

static floats root(floats x) {
    return (floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

static window window_of(mv_area area) {
    if (mv_area_is_empty(area))
        return (window){0};
    return (window){(int)floor(area.left), (int)floor(area.top), (int)ceil(area.right),
                    (int)ceil(area.bottom)};
}

/* The tile's pixels that an area touches. */
static window touched_by(const tile *in, mv_area area) {
    window own = in->pixels;
    return window_of(
        mv_area_intersection((mv_area){own.left, own.top, own.right, own.bottom}, area));
}

/* Runs the statement that follows for each group that holds some of a window's columns, with the
 * group's first column as `x`. */
#define FOR_EACH_GROUP(x, in)                                                                      \
    for (int x = (in).left / GROUP * GROUP; (x) < (in).right; (x) += GROUP)

static ints columns_from(int x) {
    return x + (ints){0, 1, 2, 3};
}

/* The distances from `origin` to the centres of the group of pixels from column `x`. */
static floats centres_from(int x, double origin) {
    return (float)(x + 0.5 - origin) + (floats){0, 1, 2, 3};
}

/* Raises the mask for those of a group's pixels that lie in the window's columns. */
static void cover(tile *to, window in, int x, int y, floats coverage) {
    int row = y - to->pixels.top, group = (x - to->pixels.left) / GROUP;
    ints is_inside = (columns_from(x) >= in.left) & (columns_from(x) < in.right);
    to->mask[row][group] =
        larger(to->mask[row][group], (floats)(is_inside & (ints)(coverage * to->alpha)));
    to->masked[row] |= 1U << group;
}

/* How much of a pixel lies within an interval, if its centre is `past_low` beyond the low end and
 * `past_high` beyond the high one. */
static floats overlap(floats past_low, floats past_high) {
    return saturate(past_low + 0.5f) - saturate(past_high + 0.5f);
}

/* A halo is solid for its first third, and fades smoothly from there. */
static floats halo_at(floats distance, float width) {
    floats t = saturate(1.5f - distance * (1.5f / width));
    return t * t * (3 - 2 * t);
}

/* If `halo` is above 0, the cover_ functions rasterise a mark's halo of that width instead of the
 * mark. */
static void cover_box(tile *to, mv_area box, double halo) {
    const floats zero = {0};
    window in = touched_by(to, mv_area_grown(box, halo));
    for (int y = in.top; y < in.bottom; y++) {
        floats past_top = zero + (float)(y + 0.5 - box.top),
               past_bottom = zero + (float)(y + 0.5 - box.bottom);
        floats dy = larger(larger(-past_top, past_bottom), zero);
        FOR_EACH_GROUP(x, in) {
            floats past_left = centres_from(x, box.left), past_right = centres_from(x, box.right);
            floats dx = larger(larger(-past_left, past_right), zero);
            cover(to, in, x, y,
                  halo > 0 ? halo_at(root(dx * dx + dy * dy), (float)halo)
                           : overlap(past_left, past_right) * overlap(past_top, past_bottom));
        }
    }
}

/* Narrows the columns to those where row `y` comes within `reach` of the line. */
static window near_line(window in, mv_stroke line, int y, double reach) {
    double dx = line.to.x - line.from.x, dy = line.to.y - line.from.y;
    if (fabs(dy) < 1 || fabs(dx) < GROUP)
        return in;
    double a = line.from.x + dx * mv_clamp((y + 0.5 - reach - line.from.y) / dy, 0, 1);
    double b = line.from.x + dx * mv_clamp((y + 0.5 + reach - line.from.y) / dy, 0, 1);
    in.left = (int)mv_clamp(mv_min(a, b) - reach, in.left, in.right);
    in.right = (int)mv_clamp(mv_max(a, b) + reach + 1, in.left, in.right);
    return in;
}

static void cover_line(tile *to, mv_stroke line, mv_area area, double halo) {
    window in = touched_by(to, mv_area_grown(area, halo));
    float dx = (float)(line.to.x - line.from.x), dy = (float)(line.to.y - line.from.y),
          square = dx * dx + dy * dy;
    float inverse = square > 1e-30f ? 1 / square : 0, radius = (float)line.radius;
    for (int y = in.top; y < in.bottom; y++) {
        window row = near_line(in, line, y, line.radius + (halo > 0 ? halo : 0.5));
        float down = (float)(y + 0.5 - line.from.y);
        FOR_EACH_GROUP(x, row) {
            floats across = centres_from(x, line.from.x);
            floats t = saturate((across * dx + down * dy) * inverse);
            floats distance =
                root((across - t * dx) * (across - t * dx) + (down - t * dy) * (down - t * dy));
            cover(to, row, x, y,
                  halo > 0 ? halo_at(distance - radius, (float)halo)
                           : overlap(distance + radius, distance - radius));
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
    window all = window_of(mark->area), in = touched_by(to, mark->area);
    for (int y = in.top; y < in.bottom; y++) {
        const uint8_t *row = coverages + (size_t)(y - all.top) * (size_t)(all.right - all.left);
        FOR_EACH_GROUP(x, in) {
            floats levels = {0};
            for (int i = 0; i < GROUP; i++)
                if (x + i >= in.left && x + i < in.right)
                    levels[i] = row[x + i - all.left];
            cover(to, in, x, y, levels / UINT8_MAX);
        }
    }
    free(coverages);
    return true;
}

static bool cover_mark(tile *to, const mv_mark *mark, double halo, mv_error *error) {
    if (mark->area.right + halo <= to->pixels.left || mark->area.left - halo >= to->pixels.right)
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

/* Composites the colour through the mask, and clears the mask. */
static void composite_mask(tile *to, const double color[3]) {
    floats opaque = {(float)color[0], (float)color[1], (float)color[2], 1};
    for (int row = 0; row < TILE_ROWS; row++) {
        to->colored[row] |= to->masked[row];
        for (; to->masked[row]; to->masked[row] &= to->masked[row] - 1) {
            size_t group = (size_t)__builtin_ctz(to->masked[row]);
            floats *pixels = &to->colors[row][group * GROUP];
            for (int i = 0; i < GROUP; i++)
                pixels[i] += to->mask[row][group][i] * (opaque - pixels[i]);
            to->mask[row][group] = (floats){0};
        }
    }
}

/* A mark that reaches into a band. Those that are merged before they are composited have the same
 * `batch`. */
typedef struct {
    const mv_mark *mark;
    size_t batch;
} listed_mark;

typedef struct {
    listed_mark *all;
    size_t count, capacity;
    size_t below_halos; /* how many of them lie below the halos */
} mark_list;

static bool is_same_color(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool list_marks(mark_list *list, const mv_canvas *canvas, window band, mv_error *error) {
    bool is_below_halos = true;
    for (size_t i = 0, batch = 0; i < canvas->count; i++) {
        const mv_mark *mark = &canvas->marks[i];
        is_below_halos &= !mark->paint.has_halo;
        batch += i && !is_same_color(mark[-1].paint.color, mark->paint.color);
        if (mark->area.bottom + canvas->halo_width <= band.top ||
            mark->area.top - canvas->halo_width >= band.bottom)
            continue;
        if (!mv_reserve(&list->all, &list->capacity, list->count + 1, sizeof *list->all, error))
            return false;
        list->all[list->count++] = (listed_mark){mark, batch};
        list->below_halos += is_below_halos;
    }
    return true;
}

static bool paint_marks(tile *to, const listed_mark *marks, size_t count, mv_error *error) {
    for (size_t i = 0; i < count; i++) {
        const mv_mark *mark = marks[i].mark;
        to->alpha = (float)mark->paint.color[3];
        if (!cover_mark(to, mark, 0, error))
            return false;
        if (i + 1 == count || marks[i].batch != marks[i + 1].batch)
            composite_mask(to, mark->paint.color);
    }
    return true;
}

static bool paint_tile(tile *to, const mark_list *list, mv_error *error) {
    const mv_canvas *canvas = to->canvas;
    if (!paint_marks(to, list->all, list->below_halos, error))
        return false;
    to->alpha = (float)canvas->halo_color[3];
    for (size_t i = list->below_halos; i < list->count && canvas->halo_width > 0; i++)
        if (list->all[i].mark->paint.has_halo &&
            !cover_mark(to, list->all[i].mark, canvas->halo_width, error))
            return false;
    composite_mask(to, canvas->halo_color);
    return paint_marks(to, list->all + list->below_halos, list->count - list->below_halos, error);
}

/* Moves the tile's pixels that are not transparent into its band. */
static bool take_fragments(tile *from, int width, mv_raster_band *band, mv_error *error) {
    for (int row = 0; row < TILE_ROWS; row++) {
        if (from->colored[row] &&
            !mv_reserve(&band->fragments, &band->capacity, band->count + TILE_COLUMNS,
                        sizeof(mv_fragment), error))
            return false;
        for (; from->colored[row]; from->colored[row] &= from->colored[row] - 1) {
            int first = __builtin_ctz(from->colored[row]) * GROUP;
            for (int x = first; x < first + GROUP; x++) {
                ints levels =
                    __builtin_convertvector(from->colors[row][x] * UINT16_MAX + 0.5f, ints);
                from->colors[row][x] = (floats){0};
                band->fragments[band->count] =
                    (mv_fragment){(uint32_t)(row * width + from->pixels.left + x),
                                  {(uint16_t)levels[0], (uint16_t)levels[1], (uint16_t)levels[2],
                                   (uint16_t)levels[3]}};
                band->count += levels[3] > 0;
            }
        }
    }
    return true;
}

typedef struct {
    mv_raster *raster;
    const mv_canvas *canvas;
    int width;
} raster_job;

static bool rasterize_band(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const raster_job *job = user;
    int top = job->raster->top + (int)index * TILE_ROWS,
        end = job->raster->top + job->raster->count;
    tile to = {.canvas = job->canvas,
               .pixels = {0, top, 0, top + TILE_ROWS < end ? top + TILE_ROWS : end}};
    mark_list list = {0};
    bool ok = list_marks(&list, job->canvas, to.pixels, error);
    for (int left = 0; ok && list.count && left < job->width; left += TILE_COLUMNS) {
        to.pixels.left = left;
        to.pixels.right = left + TILE_COLUMNS < job->width ? left + TILE_COLUMNS : job->width;
        ok = paint_tile(&to, &list, error) &&
             take_fragments(&to, job->width, &job->raster->bands[index], error);
    }
    free(list.all);
    return ok;
}

bool mv_rasterize(mv_raster *raster, const mv_canvas *canvas, int width, int top, int count,
                  const mv_context *context, mv_error *error) {
    *raster = (mv_raster){top, .count = count};
    if (canvas->refused_bytes)
        return mv_fail_memory(error, canvas->refused_bytes);
    size_t bands = mv_divide_up((size_t)count, TILE_ROWS);
    raster->bands = mv_alloc(bands, sizeof *raster->bands, error);
    raster->band_count = raster->bands ? bands : 0;
    return raster->bands && mv_parallel_for(context, bands, rasterize_band,
                                            &(raster_job){raster, canvas, width}, error);
}
