/* Colour bars: vertical at the picture's sides, and horizontal at its top and bottom. */
#include "base/exact.h"
#include "overlay/layout.h"
#include "overlay/numbers.h"

enum { MAX_AUTOMATIC = 4 }; /* bars for a `colorbar` that names no volumes */

/* In ems. */
#define THICKNESS 0.8
#define LABEL 0.85
#define SPACING 1.8 /* between the bars that share a position */

typedef struct {
    const mv_scene_colorbar *asked;
    const mv_appearance *appearance;
    const char *title;
} bar;

typedef struct {
    bar all[MV_MAX_COLORBARS];
    size_t count;
} bar_list;

static bool has_scale(const mv_appearance *appearance) {
    return appearance->color.count && appearance->mode != MV_MODE_LABELS &&
           appearance->mode != MV_MODE_RGB;
}

static bool varies(const mv_curve *curve) {
    for (size_t i = 1; i < curve->count; i++)
        for (int c = 0; c < 3; c++)
            if (curve->stops[i].color[c] != curve->stops[0].color[c])
                return true;
    return false;
}

static bool is_alike(const mv_appearance *a, const mv_appearance *b) {
    bool same = a->color.count == b->color.count && a->is_log == b->is_log &&
                a->range.low == b->range.low && a->range.high == b->range.high;
    for (size_t i = 0; same && i < a->color.count; i++) {
        const mv_stop *s = &a->color.stops[i], *t = &b->color.stops[i];
        same = s->value == t->value && s->color[0] == t->color[0] && s->color[1] == t->color[1] &&
               s->color[2] == t->color[2];
    }
    return same;
}

static void add_bar(bar_list *list, const mv_scene_colorbar *asked, const mv_appearance *appearance,
                    const mv_scene_volume *volume) {
    if (list->count < MV_COUNT(list->all))
        list->all[list->count++] =
            (bar){asked, appearance, asked->title ? asked->title : volume->name};
}

/* The volume that gives volume `v` its colours: its `color_by` volume, or else itself. */
static size_t color_source_of(const mv_scene *scene, size_t v) {
    const mv_reference *other = &scene->volumes[v].color_by.volume;
    return other->name ? other->index : v;
}

/* Adds a bar for an appearance whose colour varies, unless an equal bar is already listed. */
static void add_if_distinct(bar_list *list, const mv_scene_colorbar *asked,
                            const mv_appearance *appearance, const mv_scene_volume *volume) {
    for (size_t i = 0; i < list->count; i++)
        if (is_alike(list->all[i].appearance, appearance))
            return;
    if (has_scale(appearance) && varies(&appearance->color))
        add_bar(list, asked, appearance, volume);
}

/* Adds a bar for each distinct colour scale that a visible volume or a slice uses. */
static void add_automatic(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan) {
    const mv_scene *scene = plan->scene;
    size_t most = list->count + MAX_AUTOMATIC;
    for (size_t v = 0; v < scene->volume_count && list->count < most; v++) {
        size_t color_source = color_source_of(scene, v);
        if (scene->volumes[v].is_visible &&
            (color_source != v || plan->appearances[v].mode != MV_MODE_ISOSURFACE))
            add_if_distinct(list, asked, &plan->appearances[color_source],
                            &scene->volumes[color_source]);
    }
    for (size_t s = 0; s < scene->slice_count && list->count < most; s++)
        add_if_distinct(list, asked, &plan->appearances[scene->volume_count + s],
                        &scene->volumes[scene->slices[s].volume.index]);
}

/* Adds the bar of a volume that the scene names. A hidden volume that colours no other may still
 * show in a slice, whose scale is then used. */
static bool add_named(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan, size_t v,
                      mv_error *error) {
    const mv_scene *scene = plan->scene;
    v = scene->volumes[v].is_visible ? color_source_of(scene, v) : v;
    const mv_appearance *appearance = &plan->appearances[v];
    for (size_t s = 0; !has_scale(appearance) && s < scene->slice_count; s++)
        if (scene->slices[s].volume.index == v)
            appearance = &plan->appearances[scene->volume_count + s];
    mv_mode mode = scene->volumes[v].mode;
    if (has_scale(appearance))
        add_bar(list, asked, appearance, &scene->volumes[v]);
    else if (mode == MV_MODE_LABELS || mode == MV_MODE_RGB)
        return mv_fail(error, "colorbar: '%.80s' has no scale of colours in mode %s",
                       scene->volumes[v].name,
                       mode == MV_MODE_RGB ? "rgb; pick another volume" : "labels; use a legend");
    return true;
}

/* A bar's coordinates on the canvas, in pixels. Along the bar, 0 is its low end; across it, 0 is
 * the edge without ticks. */
typedef struct {
    mv_point2 origin;
    double length;
    mv_value_range range;
    bool is_vertical, is_log;
} bar_axis;

static mv_point2 point_at(const bar_axis *axis, double along, double across) {
    return axis->is_vertical
               ? (mv_point2){axis->origin.x + across, axis->origin.y + axis->length - along}
               : (mv_point2){axis->origin.x + along, axis->origin.y + across};
}

static mv_area area_at(const bar_axis *axis, mv_value_range along, mv_value_range across) {
    mv_point2 a = point_at(axis, along.low, across.low),
              b = point_at(axis, along.high, across.high);
    return (mv_area){a.x, mv_min(a.y, b.y), b.x, mv_max(a.y, b.y)};
}

static double along_of(const bar_axis *axis, double value) {
    mv_value_range range = axis->range;
    double offset = axis->is_log ? mv_ln(value) - mv_ln(range.low) : value - range.low;
    double width = axis->is_log ? mv_ln(range.high) - mv_ln(range.low) : range.high - range.low;
    return axis->length * (width > 0 ? offset / width : 0.5);
}

/* The value at a position along the bar. A logarithmic scale is bisected with square roots, which
 * round alike on every machine, unlike libm's exponential. */
static double value_at(const bar_axis *axis, double along) {
    mv_value_range span = axis->range;
    if (!axis->is_log)
        return span.low + along / axis->length * (span.high - span.low);
    double fraction = along / axis->length;
    for (int i = 0; i < 32; i++) {
        double middle = sqrt(span.low) * sqrt(span.high);
        bool is_above = fraction >= 0.5;
        *(is_above ? &span.low : &span.high) = middle;
        fraction = 2 * fraction - is_above;
    }
    return span.low;
}

static void put_colors(mv_overlay_layout *layout, const bar_axis *axis,
                       const mv_appearance *appearance, double thickness) {
    for (int i = 0; i < (int)axis->length; i++) {
        mv_paint paint = {0};
        mv_curve_at(&appearance->color, axis->is_log, value_at(axis, i + 0.5), paint.color);
        paint.color[3] = 1;
        mv_canvas_box(layout->canvas,
                      area_at(axis, (mv_value_range){i, i + 1}, (mv_value_range){0, thickness}),
                      &paint);
    }
}

/* Empties each label that would touch an earlier one. Returns true if all labels were kept. */
static bool thin_out(const mv_overlay_layout *layout, const bar_axis *axis, mv_ticks *ticks) {
    mv_text_style style = {.size = LABEL * layout->em};
    double centres[MV_COUNT(ticks->all)], halves[MV_COUNT(ticks->all)];
    bool is_whole = true;
    for (size_t i = 0; i < ticks->count; i++) {
        char *label = ticks->all[i].label;
        double width = axis->is_vertical ? 0.5 * style.size
                                         : mv_text_width(layout->canvas->font, label, &style);
        centres[i] = along_of(axis, ticks->all[i].value);
        halves[i] = (width + 0.6 * style.size) / 2;
        for (size_t j = 0; *label && j < i; j++) {
            if (*ticks->all[j].label && fabs(centres[i] - centres[j]) < halves[i] + halves[j]) {
                *label = '\0';
                is_whole = false;
            }
        }
    }
    return is_whole;
}

static void put_ticks(mv_overlay_layout *layout, const bar_axis *axis, mv_scene_ticks asked,
                      double edge, double line) {
    mv_ticks ticks;
    do
        mv_ticks_choose(&ticks, &asked, axis->range, axis->is_log);
    while (!thin_out(layout, axis, &ticks) && --asked.wanted > 0);
    mv_text_style style = {LABEL * layout->em,
                           .anchor = axis->is_vertical ? (mv_point2){0, 0.5} : (mv_point2){0.5, 0}};
    for (const mv_tick *tick = ticks.all; tick < ticks.all + ticks.count; tick++) {
        /* A tick at either end lines up with the bar's border. */
        double along = along_of(axis, tick->value);
        double start = round(along * (axis->length + line) / axis->length - line);
        mv_value_range across = {edge, edge + mv_layout_pixels(layout, *tick->label ? 0.28 : 0.15)};
        mv_canvas_box(layout->canvas, area_at(axis, (mv_value_range){start, start + line}, across),
                      &layout->paint);
        mv_canvas_text(layout->canvas, tick->label,
                       point_at(axis, start + line / 2, edge + 0.55 * layout->em), &style,
                       &layout->paint);
    }
}

/* Draws a bar without its title, which must wait because on a vertical bar it goes beyond the
 * widest label of the group. */
static void put_bar(mv_overlay_layout *layout, const bar *one, bar_axis axis) {
    double thickness = mv_layout_pixels(layout, THICKNESS), line = mv_layout_pixels(layout, 0.045);
    axis.range = (mv_value_range){mv_max(one->appearance->range.low, -MV_LARGEST_VALUE),
                                  mv_min(one->appearance->range.high, MV_LARGEST_VALUE)};
    axis.range.high = mv_max(axis.range.low, axis.range.high);
    /* Over a very narrow range the two scales agree, and logarithms cannot tell values apart. */
    axis.is_log = one->appearance->is_log && axis.range.low > 0 &&
                  axis.range.high > axis.range.low * (1 + 1e-6);
    mv_area inside =
        area_at(&axis, (mv_value_range){0, axis.length}, (mv_value_range){0, thickness});
    mv_canvas_box(layout->canvas, mv_area_grown(inside, line), &layout->paint);
    put_colors(layout, &axis, one->appearance, thickness);
    put_ticks(layout, &axis, one->asked->ticks, thickness + line, line);
}

static void put_title(mv_overlay_layout *layout, const bar *one, const bar_axis *axis,
                      double across) {
    mv_text_style style = {
        layout->em, {0.5, !axis->is_vertical}, axis->is_vertical, axis->length + layout->em, 3};
    mv_canvas_text(layout->canvas, one->title, point_at(axis, axis->length / 2, across), &style,
                   &layout->paint);
}

/* Widens the extent, so that centring it centres the bars and not their labels. */
static void balance(mv_area *extent, bool is_vertical, double length) {
    double *low = is_vertical ? &extent->top : &extent->left;
    double *high = is_vertical ? &extent->bottom : &extent->right;
    *low = mv_min(*low, length - *high);
    *high = length - *low;
}

/* Draws the bars that share a position, end to end. */
static void put_group(mv_overlay_layout *layout, const bar *const *group, size_t count) {
    mv_position position = group[0]->asked->position;
    bool is_vertical = position.x != 0;
    double span = is_vertical ? layout->picture.bottom : layout->picture.right;
    double spacing = mv_layout_pixels(layout, is_vertical ? SPACING : 2 * SPACING);
    double shrunk = mv_min(layout->em / (layout->asked->text_size * layout->side), 1);
    double most_length = (0.76 * shrunk * span + spacing) / (double)count - spacing;
    double length = round(mv_max(mv_min(14 * layout->em, most_length), mv_max(3 * layout->em, 1)));
    bar_axis axes[MV_MAX_COLORBARS];
    for (size_t i = 0; i < count; i++) {
        double start = (double)i * (length + spacing);
        axes[i] = (bar_axis){
            {is_vertical ? 0 : start, is_vertical ? start : 0}, length, .is_vertical = is_vertical};
        put_bar(layout, group[i], axes[i]);
    }
    double across =
        is_vertical ? layout->canvas->extent.right + 0.5 * layout->em : -0.5 * layout->em;
    for (size_t i = 0; i < count; i++)
        put_title(layout, group[i], &axes[i], across);
    balance(&layout->canvas->extent, is_vertical, (double)count * (length + spacing) - spacing);
    mv_layout_place(layout, layout->picture, position);
}

static bool list_bars(bar_list *list, const mv_overlay_layout *layout, mv_error *error) {
    for (size_t i = 0; i < layout->asked->colorbar_count; i++) {
        const mv_scene_colorbar *asked = &layout->asked->colorbars[i];
        if (!asked->volumes.all)
            add_automatic(list, asked, layout->plan);
        for (size_t k = 0; asked->volumes.all && k < asked->volumes.count; k++)
            if (!add_named(list, asked, layout->plan, asked->volumes.all[k].index, error))
                return false;
    }
    return true;
}

bool mv_draw_colorbars(mv_overlay_layout *layout, mv_error *error) {
    bar_list list = {0};
    if (!list_bars(&list, layout, error))
        return false;
    for (int place = 0; place < 9; place++) {
        const bar *group[MV_MAX_COLORBARS];
        size_t count = 0;
        for (const bar *one = list.all; one < list.all + list.count; one++)
            if (one->asked->position.x == place % 3 - 1 && one->asked->position.y == place / 3 - 1)
                group[count++] = one;
        if (count)
            put_group(layout, group, count);
    }
    return true;
}
