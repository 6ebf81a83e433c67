#include "overlay/colorbar_draw.h"

#include "overlay/numbers.h"
#include "plan/curves.h"

/* In ems. */
#define THICKNESS 0.8
#define LINE 0.045
#define POINT 0.65 /* the length of a pointed end */
#define LABEL 0.85

typedef struct {
    mv_overlay_layout *layout;
    const mv_bar_content *content;
    const mv_bar_axis *axis;
    mv_value_range range;
    mv_value_scale scale;
    double thickness, line; /* of the colours and of their border, in whole pixels */
} bar;

mv_point2 mv_bar_point(const mv_bar_axis *axis, double along, double across) {
    return axis->is_vertical
               ? (mv_point2){axis->origin.x + across, axis->origin.y + axis->length - along}
               : (mv_point2){axis->origin.x + along, axis->origin.y + across};
}

static void put_box(const bar *one, mv_value_range along, mv_value_range across,
                    const mv_paint *paint) {
    mv_point2 a = mv_bar_point(one->axis, along.low, across.low),
              b = mv_bar_point(one->axis, along.high, across.high);
    mv_canvas_box(one->layout->canvas, (mv_area){a.x, mv_min(a.y, b.y), b.x, mv_max(a.y, b.y)},
                  paint);
}

static double along_of(const bar *one, double value) {
    mv_value_range range = one->range;
    return one->axis->length * (range.low < range.high
                                    ? mv_scale_fraction(one->scale, range.low, range.high, value)
                                    : 0.5);
}

/* Gives a value's colour, made opaque, and returns whether the value shows. */
static bool paint_of(const bar *one, double value, mv_paint *paint) {
    *paint = (mv_paint){0};
    double opacity = mv_appearance_at(one->content->appearance, value, paint->color);
    bool shows = paint->color[3] > 0 && (opacity > 0 || !one->content->uses_opacity);
    paint->color[3] = 1;
    return shows;
}

/* The same for pixel `i` along the bar. Nothing shows beyond its ends. */
static bool paint_at(const bar *one, int i, mv_paint *paint) {
    double fraction = (i + 0.5) / one->axis->length;
    return fraction > 0 && fraction < 1 &&
           paint_of(one, mv_scale_value(one->scale, one->range.low, one->range.high, fraction),
                    paint);
}

/* Draws a border around each stretch of values that show, and a line under all the ticks. A gap
 * thus differs from a colour that equals the background. */
static void put_borders(const bar *one) {
    const mv_paint *ink = &one->layout->paint;
    mv_value_range across = {-one->line, one->thickness + one->line};
    mv_paint unused;
    put_box(one, (mv_value_range){-one->line, one->axis->length + one->line},
            (mv_value_range){one->thickness, across.high}, ink);
    for (int i = 0, start = 0; i <= (int)one->axis->length; i++) {
        if (paint_at(one, i, &unused))
            continue;
        if (i > start)
            put_box(one, (mv_value_range){start - one->line, i + one->line}, across, ink);
        start = i + 1;
    }
}

/* Draws a triangle on the bar's high end if `side` is 1, or on its low end if it is -1. With
 * `margin`, its slanted sides lie that much further out. */
static void put_triangle(const bar *one, int side, double margin, const mv_paint *paint) {
    double middle = one->thickness / 2, slope = middle / mv_layout_pixels(one->layout, POINT);
    double base = middle + margin * sqrt(1 + slope * slope), end = side > 0 ? one->axis->length : 0;
    for (int i = 0; base > slope * (i + 0.5); i++) {
        double half = mv_min(base - slope * (i + 0.5), middle + margin),
               at = end + (side > 0 ? i : -i - 1);
        put_box(one, (mv_value_range){at, at + 1}, (mv_value_range){middle - half, middle + half},
                paint);
    }
}

/* Points an end of the bar if values that show lie beyond it, by more than a float's rounding. */
static void put_point(const bar *one, int side) {
    double end = side > 0 ? one->range.high : one->range.low;
    double extreme = side > 0 ? one->content->values.high : one->content->values.low;
    mv_paint paint, unused;
    if (side * (extreme - end) <= 1e-6 * mv_min(fabs(end), one->range.high - one->range.low) ||
        !paint_of(one, extreme, &paint) ||
        !paint_at(one, side > 0 ? (int)one->axis->length - 1 : 0, &unused))
        return;
    put_triangle(one, side, one->line, &one->layout->paint);
    put_triangle(one, side, 0, &paint);
}

static void put_colors(const bar *one) {
    mv_paint paint;
    for (int i = 0; i < (int)one->axis->length; i++)
        if (paint_at(one, i, &paint))
            put_box(one, (mv_value_range){i, i + 1}, (mv_value_range){0, one->thickness}, &paint);
}

/* Whether two ticks both have labels, and those would touch. */
static bool labels_touch(const bar *one, const mv_tick *a, const mv_tick *b) {
    mv_text_style style = {.size = LABEL * one->layout->em};
    if (!*a->label || !*b->label)
        return false;
    mv_font *font = one->layout->canvas->font;
    double widths = one->axis->is_vertical ? style.size
                                           : mv_text_width(font, a->label, &style) +
                                                 mv_text_width(font, b->label, &style);
    return fabs(along_of(one, a->value) - along_of(one, b->value)) < widths / 2 + 0.6 * style.size;
}

/* Empties each label that would touch an earlier one. Returns true if all labels were kept. */
static bool thin_out(const bar *one, mv_ticks *ticks) {
    bool is_whole = true;
    for (size_t i = 0; i < ticks->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (labels_touch(one, &ticks->all[i], &ticks->all[j])) {
                *ticks->all[i].label = '\0';
                is_whole = false;
            }
        }
    }
    return is_whole;
}

/* Adds ticks at the threshold, in place of those within it and those too near it. If the gap is too
 * narrow for a label at each end, the ticks stay as they are. */
static void mark_threshold(const bar *one, mv_ticks *ticks) {
    double threshold = one->content->appearance->threshold;
    mv_ticks marked = {0};
    for (int side = -1; side <= 1; side += 2) {
        mv_tick tick = {.value = side * threshold};
        mv_number_label(tick.value, 3, tick.label);
        if (tick.value >= one->range.low && tick.value <= one->range.high)
            marked.all[marked.count++] = tick;
    }
    size_t ends = marked.count;
    if (!ends || !thin_out(one, &marked))
        return;
    for (const mv_tick *tick = ticks->all; tick < ticks->all + ticks->count; tick++) {
        bool is_clear = fabs(tick->value) > threshold || (tick->value == 0 && ends == 1);
        for (size_t i = 0; i < ends; i++)
            is_clear &= !labels_touch(one, tick, &marked.all[i]);
        if (is_clear && marked.count < MV_COUNT(marked.all))
            marked.all[marked.count++] = *tick;
    }
    *ticks = marked;
}

static void put_ticks(const bar *one, mv_scene_ticks asked) {
    mv_overlay_layout *layout = one->layout;
    const mv_bar_axis *axis = one->axis;
    bool marks_threshold = asked.wanted && one->content->appearance->threshold;
    mv_ticks ticks;
    do
        mv_ticks_choose(&ticks, &asked, one->range, one->scale);
    while (!thin_out(one, &ticks) && --asked.wanted > 0);
    if (marks_threshold)
        mark_threshold(one, &ticks);
    mv_text_style style = {LABEL * layout->em,
                           .anchor = axis->is_vertical ? (mv_point2){0, 0.5} : (mv_point2){0.5, 0}};
    double line = one->line, edge = one->thickness + line;
    for (const mv_tick *tick = ticks.all; tick < ticks.all + ticks.count; tick++) {
        /* A tick at either end lines up with the bar's border. */
        double along = along_of(one, tick->value);
        double start = round(along * (axis->length + line) / axis->length - line);
        mv_value_range across = {edge, edge + mv_layout_pixels(layout, *tick->label ? 0.28 : 0.15)};
        put_box(one, (mv_value_range){start, start + line}, across, &layout->paint);
        mv_canvas_text(layout->canvas, tick->label,
                       mv_bar_point(axis, start + line / 2, edge + 0.55 * layout->em), &style,
                       &layout->paint);
    }
}

void mv_draw_bar(mv_overlay_layout *layout, const mv_bar_content *content,
                 const mv_scene_ticks *ticks, const mv_bar_axis *axis) {
    const mv_appearance *appearance = content->appearance;
    double low = mv_max(appearance->range.low, -MV_LARGEST_VALUE);
    double high = mv_max(low, mv_min(appearance->range.high, MV_LARGEST_VALUE));
    bar one = {layout,
               content,
               axis,
               {low, high},
               appearance->scale,
               mv_layout_pixels(layout, THICKNESS),
               mv_layout_pixels(layout, LINE)};
    /* Over a very narrow range the scales agree, and logarithms cannot tell values apart. */
    if (high - low <= 1e-6 * fabs(low) || (one.scale.kind == MV_SCALE_LOG && low <= 0))
        one.scale = (mv_value_scale){0};
    put_borders(&one);
    put_point(&one, -1);
    put_point(&one, 1);
    put_colors(&one);
    put_ticks(&one, *ticks);
}
