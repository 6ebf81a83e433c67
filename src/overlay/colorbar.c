/* Which colour bars there are, and where: vertical at the picture's sides, and horizontal at its
 * top and bottom. */
#include "overlay/colorbar_draw.h"
#include "plan/range.h"

enum { MAX_AUTOMATIC = 4 }; /* bars for a `colorbar` that names no volumes */

/* In ems. */
#define SPACING 1.8 /* between the bars that share a position */

typedef struct {
    const mv_scene_colorbar *asked;
    mv_bar_content content;
    const char *title;
} bar;

typedef struct {
    bar all[MV_MAX_COLORBARS];
    size_t count;
} bar_list;

static bool has_scale(const mv_appearance *appearance) {
    return appearance->color.count && appearance->mode != MV_MODE_RGB;
}

static bool varies(const mv_curve *curve) {
    for (size_t i = 1; i < curve->count; i++)
        for (int c = 0; c < 3; c++)
            if (curve->stops[i].color[c] != curve->stops[0].color[c])
                return true;
    return false;
}

static bool is_alike(const mv_appearance *a, const mv_appearance *b) {
    bool same = a->color.count == b->color.count && a->scale.kind == b->scale.kind &&
                a->scale.linear_width == b->scale.linear_width && a->gamma == b->gamma &&
                a->threshold == b->threshold && a->range.low == b->range.low &&
                a->range.high == b->range.high;
    for (size_t i = 0; same && i < a->color.count; i++) {
        const mv_stop *s = &a->color.stops[i], *t = &b->color.stops[i];
        same = s->value == t->value && s->color[0] == t->color[0] && s->color[1] == t->color[1] &&
               s->color[2] == t->color[2];
    }
    return same;
}

/* Whether the opacity of appearance `index` decides which of its colours show. It does not in a
 * volume that only colours others, unless one of them asks for it. A curve that is 0 throughout
 * would leave no bar, so it does not count either. */
static bool uses_opacity(const mv_plan *plan, size_t index) {
    const mv_scene *scene = plan->scene;
    const mv_curve *opacity = &plan->appearances[index].opacity;
    bool is_used = index >= scene->volume_count || scene->volumes[index].is_visible ||
                   plan->appearances[index].mode == MV_MODE_LABELS,
         has_any = false;
    for (size_t v = 0; v < scene->volume_count; v++)
        is_used |= scene->volumes[v].color_by.by_opacity &&
                   scene->volumes[v].color_by.volume.index == index;
    for (size_t g = 0; g < scene->geometry_count; g++)
        is_used |= scene->geometry[g].color_by.by_opacity &&
                   scene->geometry[g].color_by.volume.index == index;
    for (size_t i = 0; i < opacity->count; i++)
        has_any |= opacity->stops[i].color[3] > 0;
    return is_used && has_any;
}

/* Adds the bar of the plan's appearance `index`. */
static void add_bar(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan,
                    size_t index) {
    const mv_scene *scene = plan->scene;
    const mv_appearance *appearance = &plan->appearances[index];
    size_t slices = mv_first_slice_number(scene),
           v = index < slices ? index : scene->slices[index - slices].volume.index;
    const mv_asset *asset = mv_asset_at(plan->assets, v);
    const char *title = mv_geometry_at(scene, v)
                            ? plan->assets->geometry[v - scene->volume_count].scalars_title
                            : asset->title;
    mv_bar_content content = {appearance, appearance->range, uses_opacity(plan, index)};
    if (appearance->mode != MV_MODE_ISOSURFACE || asset->is_color_source)
        content.values = mv_value_span(appearance, asset);
    if (list->count < MV_COUNT(list->all))
        list->all[list->count++] = (bar){asked, content, asked->title ? asked->title : title};
}

/* The volume that gives volume `v` its colours: its `color_by` volume, or else itself. */
static size_t color_source_of(const mv_scene *scene, size_t v) {
    const mv_scene_geometry *item = mv_geometry_at(scene, v);
    const mv_reference *other = item ? &item->color_by.volume : &scene->volumes[v].color_by.volume;
    return other->name ? other->index : v;
}

static bool is_visible(const mv_scene *scene, size_t v) {
    return v < scene->volume_count ? scene->volumes[v].is_visible
                                   : mv_geometry_at(scene, v)->is_visible;
}

/* Adds a bar for an appearance whose colour varies, unless an equal bar is already listed. */
static void add_if_distinct(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan,
                            size_t index) {
    const mv_appearance *appearance = &plan->appearances[index];
    for (size_t i = 0; i < list->count; i++)
        if (is_alike(list->all[i].content.appearance, appearance))
            return;
    if (has_scale(appearance) && varies(&appearance->color))
        add_bar(list, asked, plan, index);
}

/* Adds a bar for each distinct colour scale that a visible volume or a slice uses. */
static void add_automatic(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan,
                          size_t most) {
    const mv_scene *scene = plan->scene;
    for (size_t v = 0; v < mv_first_slice_number(scene) && list->count < most; v++) {
        size_t color_source = color_source_of(scene, v);
        if (is_visible(scene, v) && (color_source != v || plan->appearances[v].isovalue_count != 1))
            add_if_distinct(list, asked, plan, color_source);
    }
    for (size_t s = 0; s < scene->slice_count && list->count < most; s++)
        add_if_distinct(list, asked, plan, mv_first_slice_number(scene) + s);
}

/* Adds the bar of a volume that the scene names. A hidden volume that colours no other may still
 * show in a slice, whose scale is then used. The bars from `first_own` on are the volume's in other
 * panels, and one that is alike serves this panel too. */
static bool add_named(bar_list *list, const mv_scene_colorbar *asked, const mv_plan *plan, size_t v,
                      size_t first_own, mv_error *error) {
    const mv_scene *scene = plan->scene;
    if (v >= mv_first_slice_number(scene))
        return true;
    v = is_visible(scene, v) ? color_source_of(scene, v) : v;
    size_t index = v;
    for (size_t s = 0; !has_scale(&plan->appearances[index]) && s < scene->slice_count; s++)
        if (scene->slices[s].volume.index == v)
            index = mv_first_slice_number(scene) + s;
    for (size_t i = first_own; i < list->count; i++)
        if (is_alike(list->all[i].content.appearance, &plan->appearances[index]))
            return true;
    mv_mode mode = v < scene->volume_count ? scene->volumes[v].mode : MV_MODE_COMPOSITE;
    if (has_scale(&plan->appearances[index]))
        add_bar(list, asked, plan, index);
    else if (mv_geometry_at(scene, v) && is_visible(scene, v))
        return mv_fail(
            error,
            "colorbar: '%.80s' has no scale of colours; give it \"scalars\", or use a legend",
            mv_geometry_at(scene, v)->name);
    else if (mode == MV_MODE_LABELS || mode == MV_MODE_RGB)
        return mv_fail(error, "colorbar: '%.80s' has no scale of colours in mode %s",
                       plan->assets->volumes[v].title,
                       mode == MV_MODE_RGB ? "rgb; pick another volume"
                                           : "labels; use a legend, or give the labels \"values\"");
    return true;
}

static void put_title(mv_overlay_layout *layout, const bar *one, const mv_bar_axis *axis,
                      double across) {
    mv_text_style style = {
        layout->em, {0.5, !axis->is_vertical}, axis->is_vertical, axis->length + layout->em, 3};
    mv_canvas_text(layout->canvas, one->title, mv_bar_point(axis, axis->length / 2, across), &style,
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
    double span = is_vertical ? layout->picture.bottom - layout->picture.top
                              : layout->picture.right - layout->picture.left;
    double spacing = mv_layout_pixels(layout, is_vertical ? SPACING : 2 * SPACING);
    double shrunk = mv_min(layout->em / layout->full_em, 1);
    double most_length = (0.76 * shrunk * span + spacing) / (double)count - spacing;
    double length = round(mv_max(mv_min(14 * layout->em, most_length), mv_max(3 * layout->em, 1)));
    mv_bar_axis axes[MV_MAX_COLORBARS];
    for (size_t i = 0; i < count; i++) {
        double start = (double)i * (length + spacing);
        axes[i] = (mv_bar_axis){
            {is_vertical ? 0 : start, is_vertical ? start : 0}, length, .is_vertical = is_vertical};
        mv_draw_bar(layout, &group[i]->content, &group[i]->asked->ticks, &axes[i]);
    }
    double across =
        is_vertical ? layout->canvas->extent.right + 0.5 * layout->em : -0.5 * layout->em;
    for (size_t i = 0; i < count; i++)
        put_title(layout, group[i], &axes[i], across);
    balance(&layout->canvas->extent, is_vertical, (double)count * (length + spacing) - spacing);
    mv_layout_place(layout, layout->picture, position);
}

/* A slice ignores `color_by`, so there the bar of a volume that has it is still the other volume's.
 */
static size_t volume_in_panel(const mv_overlay_layout *layout, size_t plan, size_t v) {
    const mv_scene *scene = layout->plans[plan]->scene;
    bool is_known = scene->view.planes.is_given && v < mv_first_slice_number(layout->plan->scene);
    return is_known ? color_source_of(layout->plan->scene, v) : v;
}

static bool list_bars(bar_list *list, const mv_overlay_layout *layout, mv_error *error) {
    for (size_t i = 0; i < layout->asked->colorbar_count; i++) {
        const mv_scene_colorbar *asked = &layout->asked->colorbars[i];
        for (size_t p = 0, first = list->count; !asked->volumes.all && p < layout->plan_count; p++)
            add_automatic(list, asked, layout->plans[p], first + MAX_AUTOMATIC);
        for (size_t k = 0; asked->volumes.all && k < asked->volumes.count; k++)
            for (size_t p = 0, first = list->count; p < layout->plan_count; p++)
                if (!add_named(list, asked, layout->plans[p],
                               volume_in_panel(layout, p, asked->volumes.all[k].index), first,
                               error))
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
