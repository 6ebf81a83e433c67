#include "plan/label_styles.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "base/text.h"
#include "plan/label_table_search.h"

typedef struct {
    mv_label_source source;
    mv_found_label_tables tables;
    size_t count;                /* of regions */
    const mv_label_key **naming; /* for each region, the last key of a list that names it */
} atlas;

static int by_value(const void *a, const void *b) {
    return MV_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static const int64_t *find_in_grid(const mv_grid *grid, int64_t number) {
    return number
               ? bsearch(&number, grid->labels + 1, grid->label_count - 1, sizeof number, by_value)
               : grid->labels;
}

/* Gives `key` the regions with this number, in `layer` or with NULL in all. True if there is one.
 */
static bool mark(atlas *map, const mv_label_key *key, int64_t number, const size_t *layer) {
    bool is_there = false;
    for (size_t g = 0, first = 0; g < map->source.grid_count; g++) {
        const mv_grid *grid = &map->source.grids[g];
        const int64_t *found =
            !layer || *layer == map->source.first_layer + g ? find_in_grid(grid, number) : NULL;
        if (found)
            map->naming[first + (size_t)(found - grid->labels)] = key;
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

static bool fail_number(const atlas *map, int64_t number, mv_error *error) {
    neighbours near = {.wanted = number};
    const mv_label_table *names = map->tables.names;
    for (size_t i = 0; i < names->count; i++)
        offer_number(&near, names->labels[i].number);
    for (size_t g = 0; g < map->source.grid_count; g++)
        for (size_t i = 0; i < map->source.grids[g].label_count; i++)
            offer_number(&near, map->source.grids[g].labels[i]);
    char hint[80] = "all voxels are 0";
    if (near.below && near.above)
        snprintf(hint, sizeof hint, "the nearest are %" PRId64 " and %" PRId64, near.below,
                 near.above);
    else if (near.below || near.above)
        snprintf(hint, sizeof hint, "the nearest is %" PRId64, near.below + near.above);
    return mv_fail(error, "there is no label %" PRId64 " in the data%s; %s", number,
                   names->count ? " or its table" : "", hint);
}

static bool fail_name(const atlas *map, const char *name, mv_error *error) {
    const mv_label_table *names = map->tables.names;
    mv_suggestions nearest = {.wanted = name};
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

static bool mark_key(atlas *map, const mv_label_key *key, mv_error *error) {
    mv_found_label_tables *tables = &map->tables;
    if (!key->name)
        return mark(map, key, key->number, NULL) ||
               mv_label_table_knows(tables->names, key->number) ||
               (tables->is_palette_given && mv_label_table_knows(tables->palette, key->number)) ||
               fail_number(map, key->number, error);
    size_t first, count;
    if (!mv_label_table_named(tables->names, key->name, &first, &count, error))
        return false;
    for (size_t i = first; i < first + count; i++) {
        const mv_label *label = tables->names->by_name[i];
        mark(map, key, label->number, tables->names->has_layers ? &label->layer : NULL);
    }
    return count || fail_name(map, key->name, error);
}

/* Fills `naming` afresh from the list called `list`. */
static bool mark_keys(atlas *map, const mv_label_keys *keys, const char *list, mv_error *error) {
    for (size_t i = 0; i < map->count; i++)
        map->naming[i] = NULL;
    for (size_t i = 0; i < keys->count; i++)
        if (!mark_key(map, &keys->keys[i], error))
            return mv_error_context(error, "%s", list);
    return true;
}

/* Close the atlas whether or not this worked. */
static bool open_atlas(atlas *map, const mv_scene_labels *labels, mv_label_source source,
                       mv_error *error) {
    *map = (atlas){.source = source};
    for (size_t g = 0; g < source.grid_count; g++)
        map->count += source.grids[g].label_count;
    if (!mv_find_label_tables(&map->tables, labels->table, &source, error))
        return mv_error_context(error, "table");
    map->naming = (const mv_label_key **)mv_alloc(map->count, sizeof(mv_label_key *), error);
    return map->naming != NULL;
}

static void close_atlas(atlas *map) {
    free((void *)map->naming);
    mv_release_label_tables(&map->tables);
}

/* All that follows from the tables and from `show`, which may have listed the region. */
static bool describe(const mv_found_label_tables *tables, size_t layer, bool is_listed,
                     bool has_list, mv_label_style *region, bool *is_shown, mv_error *error) {
    const mv_label *label = mv_label_table_find(tables->names, region->number, layer);
    const mv_label *colored = mv_label_table_find(tables->palette, region->number, layer);
    colored = colored ? colored : label;
    if (colored && colored->has_color)
        memcpy(region->color, colored->color, sizeof region->color);
    else
        mv_automatic_label_color(region->number, layer, region->color);
    if (is_listed && region->color[3] == 0) /* Slicer's way to hide a label */
        region->color[3] = 1;
    *is_shown = region->number && (has_list ? is_listed : !label || !label->is_hidden);
    if (!label || !label->name)
        return true;
    region->name = mv_format(error, "%s", label->name);
    return region->name != NULL;
}

static bool describe_all(const atlas *map, bool has_list, mv_label_style *styles, bool *is_shown,
                         mv_error *error) {
    for (size_t g = 0, at = 0; g < map->source.grid_count; g++) {
        const mv_grid *grid = &map->source.grids[g];
        for (size_t i = 0; i < grid->label_count; i++, at++) {
            styles[at].number = grid->labels[i];
            if (!describe(&map->tables, map->source.first_layer + g, map->naming[at] != NULL,
                          has_list, &styles[at], &is_shown[at], error))
                return false;
        }
    }
    return true;
}

static bool resolve(atlas *map, const mv_scene_labels *labels, mv_label_styles *styles,
                    mv_error *error) {
    styles->all = mv_alloc(map->count, sizeof *styles->all, error);
    styles->count = styles->all ? map->count : 0;
    bool *is_shown = mv_alloc(map->count, sizeof *is_shown, error);
    bool ok = styles->all && is_shown && mark_keys(map, &labels->show, "show", error) &&
              describe_all(map, labels->show.is_given, styles->all, is_shown, error) &&
              mark_keys(map, &labels->colors, "colors", error);
    for (size_t i = 0; ok && i < map->count; i++) {
        double *color = styles->all[i].color;
        if (map->naming[i])
            memcpy(color, map->naming[i]->color, sizeof map->naming[i]->color);
        color[3] *= is_shown[i] ? labels->opacity : 0;
    }
    free(is_shown);
    return ok;
}

bool mv_label_styles_resolve(mv_label_styles *styles, const mv_scene_labels *labels,
                             mv_label_source source, mv_error *error) {
    *styles = (mv_label_styles){0};
    atlas map;
    bool ok = open_atlas(&map, labels, source, error) && resolve(&map, labels, styles, error);
    close_atlas(&map);
    return ok;
}

bool mv_labels_select(const mv_scene_labels *labels, mv_label_source source,
                      const mv_label_keys *keys, bool *is_chosen, mv_error *error) {
    atlas map;
    bool ok = open_atlas(&map, labels, source, error) && mark_keys(&map, keys, "labels", error);
    for (size_t i = 0; ok && i < map.count; i++)
        is_chosen[i] = map.naming[i] != NULL;
    close_atlas(&map);
    return ok;
}

void mv_label_styles_release(mv_label_styles *styles) {
    for (size_t i = 0; i < styles->count; i++)
        free(styles->all[i].name);
    free(styles->all);
    *styles = (mv_label_styles){0};
}
