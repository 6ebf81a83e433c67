/* Resolves the references by which masks, `color_by`, slices and overlays name volumes. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/group.h"
#include "base/memory.h"
#include "scene/keys.h"

/* A spelling suggestion compares every name, which is too slow to repeat for a long list of
 * errors. */
enum { MAX_SUGGESTIONS = 20 };

#define NEEDS_VALUES "needs a volume of values to search, not one in mode labels or rgb"

typedef struct {
    const char *name;
    size_t index;
} entry;

/* The volumes sorted by name. For overlays it has the geometry too, which counts on from the last
 * volume. Names that differ only in letter case are adjacent. */
typedef struct {
    const mv_scene *scene;
    entry *entries;
    size_t count;
    bool *is_mask, *is_color_source; /* for each volume: some mask, or `color_by`, uses it */
    bool is_rest_valid;
    size_t unknown_count;
} name_index;

typedef int name_order(const char *a, const char *b);

static int order_exactly(const char *a, const char *b) {
    int order = strcasecmp(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int order = order_exactly(a->name, b->name);
    return order ? order : MV_COMPARE(a->index, b->index);
}

/* The first entry that `order` finds equal to `name`, or NULL. */
static const entry *look_up(const name_index *all, const char *name, name_order *order) {
    size_t first = 0;
    for (size_t end = all->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (order(all->entries[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    bool is_found = first < all->count && order(all->entries[first].name, name) == 0;
    return is_found ? &all->entries[first] : NULL;
}

static bool fail_ambiguous(size_t volumes, const entry both[2], mv_error *error) {
    char places[2][32];
    for (int i = 0; i < 2; i++)
        snprintf(places[i], sizeof places[i],
                 both[i].index < volumes ? "volumes[%zu]" : "geometry[%zu]",
                 both[i].index < volumes ? both[i].index : both[i].index - volumes);
    return mv_fail(
        error,
        "%s and %s are both called '%.80s'; give the one that is meant a \"name\" of its own",
        places[0], places[1], both->name);
}

static bool link_name(name_index *all, mv_reference *reference, mv_error *error) {
    const char *name = reference->name;
    name_order *order = look_up(all, name, order_exactly) ? order_exactly : strcasecmp;
    const entry *found = look_up(all, name, order);
    if (!found && ++all->unknown_count > MAX_SUGGESTIONS)
        return mv_fail(error, "unknown volume '%.80s'", name);
    if (!found)
        return mv_fail_unknown(error, "volume", name,
                               (mv_names){all->entries, all->count, sizeof(entry)});
    if (found + 1 < all->entries + all->count && order(found[1].name, name) == 0)
        return fail_ambiguous(all->scene->volume_count, found, error);
    reference->index = found->index;
    return true;
}

static bool link_reference(name_index *all, mv_reference *reference, mv_error *error) {
    size_t count = all->scene->volume_count;
    if (!reference->is_by_index)
        return !reference->name || link_name(all, reference, error);
    if (!count)
        return mv_fail(error, "the scene has no volumes");
    if (reference->index >= count)
        return mv_fail(error, "there is no volume %zu; the scene has 0 to %zu", reference->index,
                       count - 1);
    const char *name = all->scene->volumes[reference->index].name;
    reference->name = mv_format(error, "%s", name ? name : "");
    return reference->name != NULL;
}

/* Links the `volume` of an object, or of its member `key` if that is not NULL. */
static bool link_at(name_index *all, const mv_json *object, const char *key,
                    mv_reference *reference, mv_error *error) {
    if (link_reference(all, reference, error))
        return true;
    mv_json holder = key ? mv_json_member(object, key) : *object;
    mv_json node = mv_json_member(&holder, "volume");
    mv_json_locate(node.item ? &node : &holder, error);
    return false;
}

static bool link_mask(name_index *all, const mv_json *object, mv_scene_mask *mask,
                      mv_error *error) {
    if (!link_at(all, object, "mask", &mask->volume, error))
        return false;
    if (mask->volume.name)
        all->is_mask[mask->volume.index] = true;
    return true;
}

static bool link_slice(name_index *all, const mv_json *node, mv_reference *volume,
                       mv_error *error) {
    if (all->is_rest_valid && !mv_json_member(node, "volume").item) {
        if (all->scene->volume_count > 1)
            return mv_json_fail(node, error,
                                "the scene has several volumes; say which one this shows with "
                                "\"volume\"");
        volume->is_by_index = true;
    }
    return link_at(all, node, NULL, volume, error);
}

static bool link_volumes(name_index *all, const mv_json *list, mv_error *error) {
    bool ok = true;
    for (mv_json item = mv_json_first(list); item.item; item = mv_json_next(item)) {
        mv_scene_volume *volume = &all->scene->volumes[item.index];
        mv_reference *color_by = &volume->color_by.volume;
        if (!mv_json_should_continue(list, link_mask(all, &item, &volume->clipping.mask, error),
                                     &ok, error) ||
            !mv_json_should_continue(list, link_at(all, &item, "color_by", color_by, error), &ok,
                                     error))
            return false;
        if (ok && color_by->name)
            all->is_color_source[color_by->index] = true;
    }
    return ok;
}

static bool link_geometry(name_index *all, const mv_json *list, mv_error *error) {
    bool ok = true;
    if (!all->scene->geometry_count)
        return true;
    for (mv_json item = mv_json_first(list); item.item; item = mv_json_next(item)) {
        mv_scene_color_by *color_by = &all->scene->geometry[item.index].color_by;
        if (!mv_json_should_continue(
                list, link_at(all, &item, "color_by", &color_by->volume, error), &ok, error))
            return false;
        if (!ok || !color_by->volume.name)
            continue;
        all->is_color_source[color_by->volume.index] = true;
        mv_mode mode = all->scene->volumes[color_by->volume.index].mode;
        if (color_by->depth > 0 && (mode == MV_MODE_LABELS || mode == MV_MODE_RGB))
            return mv_json_fail(&item, error, "color_by.depth " NEEDS_VALUES);
    }
    return ok;
}

static bool link_slices(name_index *all, const mv_json *list, mv_error *error) {
    bool ok = true;
    if (!all->scene->slice_count)
        return true;
    for (mv_json item = mv_json_first(list); item.item; item = mv_json_next(item)) {
        mv_scene_slice *slice = &all->scene->slices[item.index];
        if (!mv_json_should_continue(list, link_slice(all, &item, &slice->volume, error), &ok,
                                     error) ||
            !mv_json_should_continue(list, link_mask(all, &item, &slice->clipping.mask, error), &ok,
                                     error))
            return false;
    }
    return ok;
}

/* An overlay is an object with a `volume`, or is shorthand for that key's value: one volume or a
 * list of them. */
static bool link_volume_refs(name_index *all, const mv_json *overlay, const mv_volume_refs *refs,
                             mv_error *error) {
    mv_json node = cJSON_IsObject(overlay->item) ? mv_json_member(overlay, "volume") : *overlay;
    mv_json item = cJSON_IsArray(node.item) ? mv_json_first(&node) : node;
    bool ok = true;
    for (size_t i = 0; i < refs->count && item.item; i++, item = mv_json_next(item))
        if (!mv_json_should_continue(overlay, link_at(all, &item, NULL, &refs->all[i], error), &ok,
                                     error))
            return false;
    return ok;
}

static bool link_colorbars(name_index *all, const mv_json *node, mv_error *error) {
    const mv_scene_overlays *overlays = &all->scene->overlays;
    mv_json item = cJSON_IsArray(node->item) ? mv_json_first(node) : *node;
    bool ok = true;
    for (size_t i = 0; i < overlays->colorbar_count && item.item; item = mv_json_next(item)) {
        bool is_linked = cJSON_IsFalse(item.item) ||
                         link_volume_refs(all, &item, &overlays->colorbars[i++].volumes, error);
        if (!mv_json_should_continue(node, is_linked, &ok, error))
            return false;
    }
    return ok;
}

static bool link_overlays(name_index *all, const mv_json *node, mv_error *error) {
    const mv_scene_overlays *overlays = &all->scene->overlays;
    mv_json bars = mv_json_member(node, "colorbar"), legend = mv_json_member(node, "legend");
    mv_json outlines = mv_json_member(node, "outlines"), axes = mv_json_member(node, "axes");
    bool ok = true;
    return mv_json_should_continue(node, link_colorbars(all, &bars, error), &ok, error) &&
           mv_json_should_continue(node,
                                   link_volume_refs(all, &legend, &overlays->legend.volumes, error),
                                   &ok, error) &&
           mv_json_should_continue(
               node, link_volume_refs(all, &axes, &overlays->axes.volumes, error), &ok, error) &&
           link_volume_refs(all, &outlines, &overlays->outlines.volumes, error) && ok;
}

/* Checks the keys of a volume that apply or not depending on other volumes. */
static bool check_keys_of(const name_index *all, const mv_json *item, mv_error *error) {
    const mv_scene_volume *volumes = all->scene->volumes, *volume = &volumes[item->index];
    mv_json transfer = mv_json_member(item, "transfer"),
            color_by = mv_json_member(item, "color_by");
    bool has_labels = volume->mode == MV_MODE_LABELS || volume->mode == MV_MODE_AUTO;
    mv_mode source = volumes[volume->color_by.volume.index].mode;
    const struct {
        mv_json key;
        bool applies;
        const char *why_not;
    } rules[] = {
        {mv_json_member(item, "labels"), has_labels || all->is_mask[item->index],
         "this needs \"mode\": \"labels\", or a mask that uses this volume"},
        {mv_json_member(&transfer, "nan"),
         has_labels || volume->mode == MV_MODE_ISOSURFACE || all->is_color_source[item->index],
         "NaN shows only on surfaces and slices: this needs an isosurface, labels with \"values\", "
         "or a color_by that uses this volume; a slice has a \"transfer\" of its own"},
        {mv_json_member(&color_by, "depth"), !mv_mode_projects(volume->mode),
         "a projection has no surface to look under"},
        {mv_json_member(&color_by, "depth"), source != MV_MODE_LABELS && source != MV_MODE_RGB,
         "this " NEEDS_VALUES},
    };
    for (size_t i = 0; i < MV_COUNT(rules); i++)
        if (rules[i].key.item && !rules[i].applies)
            return mv_json_fail(&rules[i].key, error, "%s", rules[i].why_not);
    return true;
}

static bool check_keys_apply(const name_index *all, const mv_json *list, mv_error *error) {
    bool ok = true;
    for (mv_json item = mv_json_first(list); item.item; item = mv_json_next(item))
        if (!mv_json_should_continue(list, check_keys_of(all, &item, error), &ok, error))
            return false;
    return ok;
}

/* Returns true. Geometry does not take a volume's name away from it. */
static bool sort_names(name_index *all, bool has_geometry) {
    const mv_scene *scene = all->scene;
    size_t count = has_geometry ? all->count : 0;
    for (size_t v = 0; !has_geometry && v < scene->volume_count; v++)
        if (scene->volumes[v].name)
            all->entries[count++] = (entry){scene->volumes[v].name, v};
    for (size_t g = 0; has_geometry && g < scene->geometry_count; g++)
        if (scene->geometry[g].name && !look_up(all, scene->geometry[g].name, order_exactly))
            all->entries[count++] = (entry){scene->geometry[g].name, scene->volume_count + g};
    all->count = count;
    qsort(all->entries, all->count, sizeof(entry), compare_entries);
    return true;
}

static bool link_all(name_index *all, const mv_json *root, mv_error *error) {
    mv_json volumes = mv_json_member(root, "volumes"), slices = mv_json_member(root, "slices");
    mv_json overlays = mv_json_member(root, "overlays"),
            geometry = mv_json_member(root, "geometry");
    bool ok = true;
    if (!all->scene->volumes)
        volumes.item = NULL;
    return sort_names(all, false) &&
           mv_json_should_continue(root, !volumes.item || link_volumes(all, &volumes, error), &ok,
                                   error) &&
           mv_json_should_continue(root, link_slices(all, &slices, error), &ok, error) &&
           mv_json_should_continue(root, link_geometry(all, &geometry, error), &ok, error) &&
           sort_names(all, true) && link_overlays(all, &overlays, error) && ok &&
           (!all->is_rest_valid || !volumes.item || check_keys_apply(all, &volumes, error));
}

bool mv_link_references(const mv_json *root, mv_scene *scene, bool is_rest_valid, mv_error *error) {
    name_index all = {
        .scene = scene,
        .entries = mv_alloc(scene->volume_count + scene->geometry_count, sizeof(entry), error),
        .is_mask = mv_alloc(scene->volume_count, sizeof(bool), error),
        .is_color_source = mv_alloc(scene->volume_count, sizeof(bool), error),
        .is_rest_valid = is_rest_valid};
    bool ok = all.entries && all.is_mask && all.is_color_source && link_all(&all, root, error);
    free(all.entries);
    free(all.is_mask);
    free(all.is_color_source);
    return ok;
}

bool mv_find_centroid_volume(const mv_scene *scene, const mv_scene_centroid *centroid,
                             size_t *index, mv_error *error) {
    name_index all = {scene, .entries = mv_alloc(scene->volume_count, sizeof(entry), error)};
    if (!all.entries)
        return false;
    sort_names(&all, false);
    mv_reference reference = {*centroid->volume ? (char *)centroid->volume : NULL,
                              centroid->volume_index, !*centroid->volume};
    bool ok = link_reference(&all, &reference, error);
    *index = reference.index;
    if (reference.is_by_index)
        free(reference.name);
    free(all.entries);
    return ok;
}

MV_KEY_READER(mv_read_reference) {
    mv_reference *reference = field;
    if (cJSON_IsString(node->item))
        return mv_read_string(node, key, &reference->name, error);
    if (!cJSON_IsNumber(node->item))
        return mv_json_expected(node, "a volume's name or its index", error);
    reference->is_by_index = mv_json_whole(node, 0, MV_MAX_VOLUMES - 1, &reference->index, error);
    return reference->is_by_index;
}
