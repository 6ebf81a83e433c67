#include "plan/label_styles.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "base/text.h"
#include "plan/label_table_search.h"
#include "transfer/label_values.h"

/* The state for matching a scene's lists of label names and numbers to a label map's labels. */
typedef struct {
    mv_label_source source;
    mv_found_label_tables tables;
    const mv_label_keys *names; /* the scene's `names` */
    mv_label_table new_names;   /* what they call labels, each numbered by its index among them */
    size_t count;               /* of labels, in all grids */
    /* for each label, the last key of the list that names it; or NULL */
    const mv_label_key **naming;
} label_matcher;

static int by_value(const void *a, const void *b) {
    return MV_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static const int64_t *find_in_grid(const mv_grid *grid, int64_t number) {
    return number
               ? bsearch(&number, grid->labels + 1, grid->label_count - 1, sizeof number, by_value)
               : grid->labels;
}

/* Records `key` for each label with this number, in the segmentation's layer *layer or, with NULL,
 * in all layers. Returns whether there is such a label. */
static bool mark(label_matcher *matcher, const mv_label_key *key, int64_t number,
                 const size_t *layer) {
    bool is_there = false;
    for (size_t g = 0, first = 0; g < matcher->source.grid_count; g++) {
        const mv_grid *grid = &matcher->source.grids[g];
        const int64_t *found =
            !layer || *layer == matcher->source.first_layer + g ? find_in_grid(grid, number) : NULL;
        if (found)
            matcher->naming[first + (size_t)(found - grid->labels)] = key;
        is_there |= found != NULL;
        first += grid->label_count;
    }
    return is_there;
}

/* The closest numbers on each side of a wanted one; 0 where there is none. */
typedef struct {
    int64_t wanted, below, above;
} neighbours;

static void offer_number(neighbours *near, int64_t number) {
    if (number && number < near->wanted && (!near->below || number > near->below))
        near->below = number;
    if (number && number > near->wanted && (!near->above || number < near->above))
        near->above = number;
}

static bool fail_number(const label_matcher *matcher, int64_t number, mv_error *error) {
    neighbours near = {.wanted = number};
    const mv_label_table *names = matcher->tables.names;
    for (size_t i = 0; i < names->count; i++)
        offer_number(&near, names->labels[i].number);
    for (size_t g = 0; g < matcher->source.grid_count; g++)
        for (size_t i = 0; i < matcher->source.grids[g].label_count; i++)
            offer_number(&near, matcher->source.grids[g].labels[i]);
    char hint[80] = "all voxels are 0";
    if (near.below && near.above)
        snprintf(hint, sizeof hint, "the nearest are %" PRId64 " and %" PRId64, near.below,
                 near.above);
    else if (near.below || near.above)
        snprintf(hint, sizeof hint, "the nearest is %" PRId64, near.below + near.above);
    return mv_fail(error, "there is no label %" PRId64 " in the data%s; %s", number,
                   names->count ? " or its table" : "", hint);
}

static bool fail_name(const label_matcher *matcher, const char *name, mv_error *error) {
    const mv_label_table *names = matcher->tables.names;
    mv_suggestions nearest = {.wanted = name};
    for (size_t i = 0; i < matcher->new_names.count; i++)
        mv_suggestions_offer(&nearest, matcher->new_names.labels[i].name);
    for (size_t i = 0; i < names->count; i++)
        if (names->labels[i].name)
            mv_suggestions_offer(&nearest, names->labels[i].name);
    if (!nearest.count)
        return mv_fail(error,
                       "unknown label '%.80s': this volume's labels have no names; give its "
                       "number, or a \"table\" in the volume's \"labels\"",
                       name);
    char list[MV_SUGGESTION_BYTES];
    return mv_fail(error, "unknown label '%.80s'; the nearest names are %s", name,
                   mv_suggestions_list(&nearest, list));
}

/* Records `key` for the labels that `wanted` names in the data and its tables. */
static bool mark_in_tables(label_matcher *matcher, const mv_label_key *key,
                           const mv_label_key *wanted, mv_error *error) {
    mv_found_label_tables *tables = &matcher->tables;
    if (!wanted->name)
        return mark(matcher, key, wanted->number, NULL) || matcher->source.is_partial ||
               mv_label_table_has_number(tables->names, wanted->number) ||
               (tables->is_palette_given &&
                mv_label_table_has_number(tables->palette, wanted->number)) ||
               fail_number(matcher, wanted->number, error);
    size_t first, count;
    if (!mv_label_table_named(tables->names, wanted->name, &first, &count, error))
        return false;
    for (size_t i = first; i < first + count; i++) {
        const mv_label *label = tables->names->by_name[i];
        mark(matcher, key, label->number, tables->names->has_layers ? &label->layer : NULL);
    }
    return count || fail_name(matcher, wanted->name, error);
}

/* Records `key` for the labels that it names. The scene's own names go before those of tables. */
static bool mark_key(label_matcher *matcher, const mv_label_key *key, mv_error *error) {
    size_t first = 0, count = 0;
    if (key->name && matcher->new_names.count &&
        !mv_label_table_named(&matcher->new_names, key->name, &first, &count, error))
        return false;
    for (size_t i = first; i < first + count; i++)
        if (!mark_in_tables(matcher, key,
                            &matcher->names->keys[matcher->new_names.by_name[i]->number], error))
            return false;
    return count || mark_in_tables(matcher, key, key, error);
}

static void clear_marks(label_matcher *matcher) {
    for (size_t i = 0; i < matcher->count; i++)
        matcher->naming[i] = NULL;
}

/* Fills `naming` afresh from `keys`. `list` is their name in the scene, for error messages. */
static bool mark_keys(label_matcher *matcher, const mv_label_keys *keys, const char *list,
                      mv_error *error) {
    clear_marks(matcher);
    for (size_t i = 0; i < keys->count; i++)
        if (!mark_key(matcher, &keys->keys[i], error))
            return mv_error_context(error, "%s", list);
    return true;
}

/* Leaves the scene's `names` marked. Close the matcher even if this fails. */
static bool open_matcher(label_matcher *matcher, const mv_scene_labels *labels,
                         mv_label_source source, mv_error *error) {
    *matcher = (label_matcher){.source = source, .names = &labels->names};
    for (size_t g = 0; g < source.grid_count; g++)
        matcher->count += source.grids[g].label_count;
    if (!mv_find_label_tables(&matcher->tables, labels->table, &source, error))
        return mv_error_context(error, "table");
    matcher->naming =
        (const mv_label_key **)mv_alloc(matcher->count, sizeof(mv_label_key *), error);
    if (!matcher->naming || !mark_keys(matcher, &labels->names, "names", error))
        return false;
    for (size_t i = 0; i < labels->names.count; i++)
        if (!mv_label_table_add(
                &matcher->new_names,
                &(mv_label){.number = (int64_t)i, .name = labels->names.keys[i].new_name}, error))
            return false;
    return true;
}

static void close_matcher(label_matcher *matcher) {
    free((void *)matcher->naming);
    mv_label_table_release(&matcher->new_names);
    mv_release_label_tables(&matcher->tables);
}

/* Sets a label's colour, name and visibility from the tables and from the `show` list. `has_list`
 * says whether the scene has that list, and `is_listed` whether the label is in it. */
static bool describe(const mv_found_label_tables *tables, size_t layer, bool is_listed,
                     bool has_list, mv_label_style *style, bool *is_shown, mv_error *error) {
    const mv_label *label = mv_label_table_find(tables->names, style->number, layer);
    const mv_label *colored = mv_label_table_find(tables->palette, style->number, layer);
    colored = colored ? colored : label;
    if (colored && colored->has_color)
        memcpy(style->color, colored->color, sizeof style->color);
    else
        mv_automatic_label_color(style->number, layer, style->color);
    if (is_listed && style->color[3] == 0) /* Slicer's way to hide a label */
        style->color[3] = 1;
    *is_shown = style->number && (has_list ? is_listed : !label || !label->is_hidden);
    if (style->name || !label || !label->name)
        return true;
    style->name = mv_format(error, "%s", label->name);
    return style->name != NULL;
}

static bool describe_all(const label_matcher *matcher, bool has_list, mv_label_style *styles,
                         bool *is_shown, mv_error *error) {
    for (size_t g = 0, at = 0; g < matcher->source.grid_count; g++) {
        const mv_grid *grid = &matcher->source.grids[g];
        for (size_t i = 0; i < grid->label_count; i++, at++) {
            styles[at].number = grid->labels[i];
            if (!describe(&matcher->tables, matcher->source.first_layer + g,
                          matcher->naming[at] != NULL, has_list, &styles[at], &is_shown[at], error))
                return false;
        }
    }
    return true;
}

/* Marks the labels of one row of `values`. A table of results may list regions that this volume
 * lacks, so an unknown number is no error. */
static bool mark_row(label_matcher *matcher, const mv_label_key *key, mv_error *error) {
    if (key->name)
        return mark_key(matcher, key, error);
    mark(matcher, key, key->number, NULL);
    return true;
}

static bool apply_values(label_matcher *matcher, const mv_label_values *values,
                         mv_label_style *styles, mv_error *error) {
    mv_label_key *keys = mv_alloc(values->count, sizeof *keys, error);
    bool ok = keys != NULL, has_any = false;
    clear_marks(matcher);
    for (size_t i = 0; ok && i < values->count; i++) {
        keys[i] = (mv_label_key){.name = values->rows[i].name, .number = values->rows[i].number};
        ok = mark_row(matcher, &keys[i], error) ||
             mv_error_context(error, "line %d", values->rows[i].line);
    }
    for (size_t i = 0; ok && i < matcher->count; i++) {
        if (!matcher->naming[i] || !styles[i].number)
            continue;
        styles[i].value = values->rows[matcher->naming[i] - keys].value;
        has_any = true;
    }
    free(keys);
    return ok &&
           (has_any || matcher->source.is_partial || matcher->count == matcher->source.grid_count ||
            mv_fail(error, "none of the labels in its first column is in the volume"));
}

static bool read_values(label_matcher *matcher, const char *path, mv_label_styles *styles,
                        mv_error *error) {
    mv_label_values values;
    bool ok = mv_label_values_read(matcher->source.context->shared.guard, &values, path, error) &&
              apply_values(matcher, &values, styles->all, error);
    styles->listed = (mv_value_range){NAN, NAN};
    for (size_t i = 0; ok && matcher->source.is_partial && i < values.count; i++)
        if (values.rows[i].name || values.rows[i].number)
            styles->listed = (mv_value_range){fmin(styles->listed.low, values.rows[i].value),
                                              fmax(styles->listed.high, values.rows[i].value)};
    mv_label_values_release(&values);
    styles->has_values = true;
    return ok || mv_error_context(error, "values: %s", path);
}

/* The matcher must be freshly opened. */
static bool resolve(label_matcher *matcher, const mv_scene_labels *labels, mv_label_styles *styles,
                    mv_error *error) {
    styles->all = mv_alloc(matcher->count, sizeof *styles->all, error);
    styles->count = styles->all ? matcher->count : 0;
    bool *is_shown = mv_alloc(matcher->count, sizeof *is_shown, error);
    bool ok = styles->all && is_shown;
    for (size_t i = 0; ok && i < matcher->count; i++) {
        styles->all[i].value = NAN;
        if (matcher->naming[i])
            ok = (styles->all[i].name = mv_format(error, "%s", matcher->naming[i]->new_name));
    }
    ok = ok && mark_keys(matcher, &labels->show, "show", error) &&
         describe_all(matcher, labels->show.is_given, styles->all, is_shown, error) &&
         mark_keys(matcher, &labels->colors, "colors", error);
    for (size_t i = 0; ok && i < matcher->count; i++) {
        mv_label_style *style = &styles->all[i];
        style->keeps_color = matcher->naming[i] != NULL;
        if (style->keeps_color)
            memcpy(style->color, matcher->naming[i]->color, sizeof style->color);
    }
    ok = ok && mark_keys(matcher, &labels->opacities, "opacity", error);
    for (size_t i = 0; ok && i < matcher->count; i++)
        styles->all[i].color[3] *= !is_shown[i]         ? 0
                                   : matcher->naming[i] ? matcher->naming[i]->opacity
                                                        : labels->opacity;
    free(is_shown);
    return ok && (!labels->values || read_values(matcher, labels->values, styles, error));
}

bool mv_label_styles_resolve(mv_label_styles *styles, const mv_scene_labels *labels,
                             mv_label_source source, mv_error *error) {
    *styles = (mv_label_styles){0};
    label_matcher matcher;
    bool ok =
        open_matcher(&matcher, labels, source, error) && resolve(&matcher, labels, styles, error);
    close_matcher(&matcher);
    return ok;
}

bool mv_labels_select(const mv_scene_labels *labels, mv_label_source source,
                      const mv_label_keys *keys, bool *is_chosen, mv_error *error) {
    label_matcher matcher;
    bool ok =
        open_matcher(&matcher, labels, source, error) && mark_keys(&matcher, keys, "labels", error);
    for (size_t i = 0; ok && i < matcher.count; i++)
        is_chosen[i] = matcher.naming[i] != NULL;
    close_matcher(&matcher);
    return ok;
}

void mv_label_styles_release(mv_label_styles *styles) {
    for (size_t i = 0; i < styles->count; i++)
        free(styles->all[i].name);
    free(styles->all);
    *styles = (mv_label_styles){0};
}
