/* The legend: a swatch and a name for each visible label, and for each volume or geometry that has
 * a single hue. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "overlay/layout.h"
#include "overlay/numbers.h"
#include "plan/curves.h"
#include "plan/geometry_layer.h"

/* In ems. */
#define TEXT 0.8
#define SWATCH 0.7
#define INDENT 1.1 /* of a name */
#define PITCH 1.12
#define GUTTER 1.0
#define LONGEST_NAME 14.0

enum { MAX_COLUMNS = 32, MAX_ROWS = 200, FEWEST_SHOWN = 8, NAME_BYTES = 256 };

typedef struct {
    const char *name; /* NULL to show the number instead */
    int64_t number;
    double color[3];
    const double *isovalue; /* shown after the name, if the volume has several; else NULL */
} entry;

typedef struct {
    entry *all;         /* holds only as many as could ever be shown */
    size_t kept, count; /* the entries in `all`, and those that were added */
} entry_list;

static void add_entry(entry_list *list, const char *name, int64_t number, const double color[3],
                      const double *isovalue) {
    if (list->kept < MAX_COLUMNS * MAX_ROWS)
        list->all[list->kept++] = (entry){name, number, {color[0], color[1], color[2]}, isovalue};
    list->count++;
}

static double peak(const double color[3]) {
    return mv_max(color[0], mv_max(color[1], color[2]));
}

static const double *brightest(const mv_curve *curve) {
    const double *color = curve->stops[0].color;
    for (size_t i = 1; i < curve->count; i++)
        if (peak(curve->stops[i].color) >= peak(color))
            color = curve->stops[i].color;
    return color;
}

/* Whether all the curve's colours are shades of one hue. */
static bool has_one_hue(const mv_curve *curve) {
    const double *full = brightest(curve);
    for (const mv_stop *stop = curve->stops; stop < curve->stops + curve->count; stop++)
        for (int c = 0; c < 3; c++)
            if (fabs(stop->color[c] * peak(full) - full[c] * peak(stop->color)) > 0.02)
                return false;
    return true;
}

/* Whether one colour identifies the volume. A ramp of grays does not: it is a scale of values, as
 * for a CT under its labels, unless the scene gave a single colour. */
static bool is_known_by_color(const mv_scene_volume *volume, const mv_appearance *appearance) {
    const double *full = brightest(&appearance->color);
    bool is_gray = full[0] == full[1] && full[1] == full[2];
    return !volume->color_by.volume.name &&
           (appearance->mode == MV_MODE_ISOSURFACE ||
            (has_one_hue(&appearance->color) && (!is_gray || volume->transfer.color.count == 1)));
}

static void add_labels(entry_list *list, const mv_label_styles *styles) {
    for (size_t i = 0; i < styles->count; i++) {
        const mv_label_style *style = &styles->all[i];
        if (style->number != 0 && style->color[3] > 0)
            add_entry(list, style->name, style->number, style->color, NULL);
    }
}

static void add_volume(entry_list *list, const mv_plan *plan, size_t v, bool is_named) {
    const mv_scene_volume *volume = &plan->scene->volumes[v];
    const mv_appearance *appearance = &plan->appearances[v];
    /* A hidden label map has styles only if another volume names it in `color_by`. */
    if (is_named || !appearance->styles.has_values)
        add_labels(list, &appearance->styles);
    if (!volume->is_visible || !appearance->color.count || appearance->mode == MV_MODE_LABELS ||
        appearance->mode == MV_MODE_RGB || !(is_named || is_known_by_color(volume, appearance)))
        return;
    if (appearance->mode != MV_MODE_ISOSURFACE)
        add_entry(list, plan->assets->volumes[v].title, 0, brightest(&appearance->color), NULL);
    for (size_t i = 0; i < appearance->isovalue_count; i++) {
        double color[4];
        mv_appearance_at(appearance, appearance->isovalues[i], color);
        add_entry(list, plan->assets->volumes[v].title, 0, color,
                  appearance->isovalue_count > 1 ? &appearance->isovalues[i] : NULL);
    }
}

static void add_geometry(entry_list *list, const mv_plan *plan, size_t index) {
    const mv_scene_geometry *item = mv_geometry_at(plan->scene, index);
    const mv_appearance *appearance = &plan->appearances[index];
    for (size_t i = 0; i < appearance->styles.count; i++) {
        const mv_label_style *style = &appearance->styles.all[i];
        if (style->color[3] > 0)
            add_entry(list, style->name, style->number, style->color, NULL);
    }
    mv_flags flags =
        mv_geometry_flags(item, &plan->assets->geometry[index - plan->scene->volume_count]);
    if (item->is_visible && !item->color_by.volume.name &&
        !(flags & (MV_VERTEX_WORDS | MV_DIRECTION_COLORS)))
        add_entry(list, item->name, 0, appearance->surface_color, NULL);
}

static bool is_same_entry(const entry *a, const entry *b) {
    return a->number == b->number && a->color[0] == b->color[0] && a->color[1] == b->color[1] &&
           a->color[2] == b->color[2];
}

/* Adds a volume as one panel shows it, but for the entries from `first` on, which are those of the
 * same volume in other panels. */
static void add_volume_once(entry_list *list, size_t first, const mv_plan *plan, size_t v,
                            bool is_named) {
    size_t earlier = list->kept, kept = earlier;
    if (v >= mv_first_slice_number(plan->scene) ||
        (earlier > first && earlier == MAX_COLUMNS * MAX_ROWS))
        return;
    if (v < plan->scene->volume_count)
        add_volume(list, plan, v, is_named);
    else
        add_geometry(list, plan, v);
    for (size_t i = earlier; i < list->kept; i++) {
        size_t other = first;
        while (other < earlier && !is_same_entry(&list->all[other], &list->all[i]))
            other++;
        if (other == earlier)
            list->all[kept++] = list->all[i];
    }
    list->count -= list->kept - kept;
    list->kept = kept;
}

/* Entries run down the columns. If they do not all fit, the last cell says how many are left. */
typedef struct {
    const entry_list *list;
    size_t rows, columns;
} table;

static size_t shown_count(const table *grid) {
    size_t cells = grid->rows * grid->columns;
    return grid->list->count <= cells ? grid->list->count : cells - 1;
}

static const char *text_of(const table *grid, size_t cell, char room[NAME_BYTES]) {
    if (cell == shown_count(grid)) {
        snprintf(room, NAME_BYTES, "\u2026 and %zu more", grid->list->count - cell);
        return room;
    }
    const entry *one = &grid->list->all[cell];
    if (one->isovalue) {
        char value[MV_LABEL_BYTES];
        mv_number_label(*one->isovalue, 4, value);
        snprintf(room, NAME_BYTES, "%.180s %s", one->name, value);
        return room;
    }
    snprintf(room, NAME_BYTES, "%" PRId64, one->number);
    return one->name ? one->name : room;
}

static void put_swatch(mv_overlay_layout *layout, const double color[3], mv_point2 corner) {
    double side = mv_layout_pixels(layout, SWATCH);
    mv_area area = {corner.x, corner.y, corner.x + side, corner.y + side};
    mv_paint border = layout->paint, fill = {.color = {color[0], color[1], color[2], 1}};
    border.color[3] *= 0.5;
    mv_canvas_box(layout->canvas, mv_area_grown(area, 0.04 * layout->em), &border);
    mv_canvas_box(layout->canvas, area, &fill);
}

static void put_table(mv_overlay_layout *layout, const table *grid) {
    mv_text_style style = {TEXT * layout->em, {0, 0.5}, .max_width = LONGEST_NAME * layout->em, 1};
    size_t shown = shown_count(grid);
    double left = 0, middle = mv_layout_pixels(layout, SWATCH) / 2;
    for (size_t cell = 0; cell < shown + (shown < grid->list->count); cell++) {
        if (cell && cell % grid->rows == 0)
            left = round(layout->canvas->extent.right + GUTTER * layout->em);
        double top = round((double)(cell % grid->rows) * PITCH * layout->em);
        char room[NAME_BYTES];
        if (cell < shown)
            put_swatch(layout, grid->list->all[cell].color, (mv_point2){left, top});
        mv_canvas_text(layout->canvas, text_of(grid, cell, room),
                       (mv_point2){left + INDENT * layout->em, top + middle}, &style,
                       &layout->paint);
    }
}

/* Draws the legend in place of any earlier attempt, and returns its size. */
static mv_point2 try_table(mv_overlay_layout *layout, const table *grid) {
    const mv_area *extent = &layout->canvas->extent;
    mv_canvas_remove_group(layout->canvas);
    put_table(layout, grid);
    mv_text_style style = {
        layout->em, {0, 1}, .max_width = mv_max(extent->right, LONGEST_NAME * layout->em), 3};
    if (layout->asked->legend.title)
        mv_canvas_text(layout->canvas, layout->asked->legend.title,
                       (mv_point2){0, -0.6 * layout->em}, &style, &layout->paint);
    return (mv_point2){extent->right - extent->left, extent->bottom - extent->top};
}

typedef struct {
    mv_point2 size;
    double detour; /* how far it may move sideways from its position, in pixels */
} limits;

/* Tries a table of `columns` columns with ever fewer rows, until it fits. The result has no rows if
 * it never does. */
static table fit_rows(mv_overlay_layout *layout, const entry_list *list, size_t columns,
                      limits most) {
    double rows =
        mv_min((double)mv_divide_up(list->count, columns), most.size.y / (PITCH * layout->em));
    table grid = {list, (size_t)mv_clamp(rows, 1, MAX_ROWS), columns};
    for (; grid.rows > 0; grid.rows -= 1 + grid.rows / 32) {
        mv_point2 size = try_table(layout, &grid);
        if (size.x > most.size.x)
            return (table){.list = list};
        if (mv_layout_detour(layout, size, layout->picture, layout->asked->legend.position) <=
            most.detour)
            break;
    }
    return grid;
}

/* At a side, the legend takes the fewest columns that show the most entries; at the top or the
 * bottom, the fewest rows. Unless the scene gives its columns, it leaves most of the picture
 * free. */
static table choose_table(mv_overlay_layout *layout, const entry_list *list, double detour) {
    const mv_scene_legend *asked = &layout->asked->legend;
    limits most = {mv_layout_room(layout, layout->picture), detour};
    if (asked->columns)
        return fit_rows(layout, list, (size_t)asked->columns, most);
    bool is_wide = asked->position.x == 0;
    most.size.y /= is_wide ? 4 : 1;
    table best = fit_rows(layout, list, 1, most);
    most.size.x /= is_wide ? 1 : 3;
    for (size_t columns = 2; best.rows && columns <= MAX_COLUMNS; columns++) {
        if (shown_count(&best) == list->count && (!is_wide || best.rows == 1))
            break;
        table grid = fit_rows(layout, list, columns, most);
        if (!grid.rows)
            break;
        if (shown_count(&grid) >= shown_count(&best))
            best = grid;
    }
    return best;
}

static bool shows_enough(const table *grid) {
    return grid->rows &&
           (shown_count(grid) == grid->list->count || shown_count(grid) >= FEWEST_SHOWN);
}

/* Keeps the legend at the picture's edge, unless almost none of it fits there. */
static void put_legend(mv_overlay_layout *layout, const entry_list *list) {
    table grid = choose_table(layout, list, 0);
    if (!shows_enough(&grid))
        grid = choose_table(layout, list, layout->picture.right);
    layout->is_crowded |= !shows_enough(&grid);
    try_table(layout, grid.rows ? &grid : &(table){list, 1, 1});
    mv_layout_place(layout, layout->picture, layout->asked->legend.position);
}

static bool draw_legend(mv_overlay_layout *layout, mv_error *error) {
    const mv_scene_legend *asked = &layout->asked->legend;
    if (!asked->is_on)
        return true;
    entry_list list = {.all = mv_alloc(MAX_COLUMNS * MAX_ROWS, sizeof(entry), error)};
    if (!list.all)
        return false;
    for (size_t i = 0; i < mv_volume_ref_count(&asked->volumes, layout->plan->scene); i++)
        for (size_t p = 0, first = list.kept; p < layout->plan_count; p++)
            add_volume_once(&list, first, layout->plans[p], mv_volume_ref_at(&asked->volumes, i),
                            asked->volumes.all != NULL);
    if (list.count)
        put_legend(layout, &list);
    free(list.all);
    return true;
}

bool mv_draw_wide_legend(mv_overlay_layout *layout, mv_error *error) {
    return layout->asked->legend.position.x != 0 || draw_legend(layout, error);
}

bool mv_draw_side_legend(mv_overlay_layout *layout, mv_error *error) {
    return layout->asked->legend.position.x == 0 || draw_legend(layout, error);
}
