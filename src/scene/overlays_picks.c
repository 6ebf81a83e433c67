/* Names are looked up in the scene's text, because `volumes` may come after `overlays`. */
#include "scene/overlays_picks.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "scene/overlays.h"

typedef struct {
    char *name;
    size_t index;
} entry;

/* In the order of their names; those that differ only in letter case are together. */
typedef struct {
    entry *entries;
    size_t count;
} directory;

typedef int entry_order(const void *a, const void *b);

static int order_loosely(const void *a, const void *b) {
    return strcasecmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static int order_exactly(const void *a, const void *b) {
    int order = order_loosely(a, b);
    return order ? order : strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static char *name_of(const mv_json *volume, mv_error *error) {
    const char *name = cJSON_GetStringValue(mv_json_member(volume, "name").item);
    const char *file = cJSON_GetStringValue(mv_json_member(volume, "file").item);
    return name ? mv_format(error, "%s", name) : mv_path_stem(file ? file : "", error);
}

static bool list_volumes(directory *list, const mv_json *node, mv_error *error) {
    const mv_json *root = node;
    while (root->parent)
        root = root->parent;
    mv_json volumes = mv_json_member(root, "volumes");
    if (!cJSON_IsArray(volumes.item) || !volumes.item->child)
        return mv_json_fail(node, error, "the scene has no list of volumes to pick from");
    list->entries = mv_alloc((size_t)cJSON_GetArraySize(volumes.item), sizeof(entry), error);
    if (!list->entries)
        return false;
    for (mv_json volume = mv_json_first(&volumes); volume.item; volume = mv_json_next(volume)) {
        char *name = name_of(&volume, error);
        if (!name)
            return false;
        list->entries[list->count++] = (entry){name, .index = volume.index};
    }
    qsort(list->entries, list->count, sizeof(entry), order_exactly);
    return true;
}

static bool pick(const mv_json *node, const directory *list, size_t *index, mv_error *error) {
    if (cJSON_IsNumber(node->item))
        return mv_json_whole(node, 0, (double)list->count - 1, index, error);
    entry wanted = {.name = cJSON_GetStringValue(node->item)};
    if (!wanted.name)
        return mv_json_expected(node, "a volume's name or index", error);
    const entry *first = list->entries, *last = first + list->count - 1;
    entry_order *order = bsearch(&wanted, first, list->count, sizeof wanted, order_exactly)
                             ? order_exactly
                             : order_loosely;
    const entry *found = bsearch(&wanted, first, list->count, sizeof wanted, order);
    if (!found) {
        mv_fail_unknown(error, "volume", wanted.name,
                        (mv_names){list->entries, list->count, sizeof wanted});
        mv_json_locate(node, error);
        return false;
    }
    *index = found->index;
    bool is_shared = (found > first && order(found - 1, found) == 0) ||
                     (found < last && order(found + 1, found) == 0);
    return !is_shared ||
           mv_json_fail(node, error, "several volumes are called '%.80s'; give each its own name",
                        wanted.name);
}

static bool pick_all(const mv_json *node, const directory *list, mv_picks *picks, mv_error *error) {
    bool is_list = cJSON_IsArray(node->item) && node->item->child;
    picks->count = is_list ? (size_t)cJSON_GetArraySize(node->item) : 1;
    picks->all = mv_alloc(picks->count, sizeof *picks->all, error);
    if (!picks->all)
        return false;
    if (!is_list)
        return pick(node, list, picks->all, error);
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item))
        if (!pick(&item, list, &picks->all[item.index], error))
            return false;
    return true;
}

MV_KEY_READER(mv_read_picks) {
    directory list = {0};
    bool ok = list_volumes(&list, node, error) && pick_all(node, &list, field, error);
    for (size_t i = 0; i < list.count; i++)
        free(list.entries[i].name);
    free(list.entries);
    return ok;
}
