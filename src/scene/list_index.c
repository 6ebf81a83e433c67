#include "scene/list_index.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/text.h"

typedef struct mv_list_name {
    char *text;
    size_t length;
    size_t count, slot_sum; /* of the items with this name; the sum for one item is its slot */
} list_name;

static int compare_names(const void *left, const void *right) {
    const list_name *a = left, *b = right;
    return a->length == b->length ? memcmp(a->text, b->text, a->length)
                                  : MV_COMPARE(a->length, b->length);
}

static void free_name(void *name) {
    free(((list_name *)name)->text);
    free(name);
}

static const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

char *mv_default_name(const char *path, bool is_pattern, mv_error *error) {
    char *name = mv_path_stem(path, error);
    if (!name || !is_pattern)
        return name;
    size_t length = strcspn(name, "*?[");
    while (length && strchr("_-. ", name[length - 1]))
        length--;
    name[length] = '\0';
    if (length)
        return name;
    free(name);
    return mv_format(error, "blocks");
}

static bool add_name(mv_list_index *index, size_t slot, mv_error *error) {
    const cJSON *item = index->slots[slot].item;
    const char *given = text_of(item, "name"), *file = text_of(item, "file");
    const cJSON *files = cJSON_GetObjectItemCaseSensitive(item, "files");
    const cJSON *first = cJSON_IsArray(files) ? files->child : files;
    if (!file)
        file = cJSON_IsString(first) ? first->valuestring : text_of(first, "file");
    file = file ? file : text_of(item, "data");
    if (!given && !file)
        return true;
    list_name *name = mv_alloc(1, sizeof *name, error);
    if (!name)
        return false;
    name->text =
        given ? mv_format(error, "%s", given) : mv_default_name(file, cJSON_IsString(files), error);
    name->length = name->text ? strlen(name->text) : 0;
    list_name **found = name->text ? tsearch(name, &index->names, compare_names) : NULL;
    if (!found || *found != name)
        free_name(name);
    if (!found)
        return mv_fail_memory(error, sizeof *name);
    index->slots[slot].name = *found;
    (*found)->count++;
    (*found)->slot_sum += slot;
    return true;
}

static void remove_name(mv_list_index *index, size_t slot) {
    list_name *name = index->slots[slot].name;
    if (name) {
        name->count--;
        name->slot_sum -= slot;
    }
    index->slots[slot].name = NULL;
}

/* How many slots a node of the Fenwick tree spans, ending with its own. */
static size_t span_of(size_t slot) {
    return (slot + 1) & ~slot;
}

static bool append_slot(mv_list_index *index, mv_error *error) {
    size_t slot = index->slot_count, items = 1;
    if (!mv_reserve(&index->slots, &index->capacity, slot + 1, sizeof *index->slots, error))
        return false;
    for (size_t back = 1; back < span_of(slot); back *= 2)
        items += index->slots[slot - back].items_in_span;
    index->slots[index->slot_count++] = (mv_list_slot){.items_in_span = items};
    index->item_count++;
    return true;
}

bool mv_list_index_update(mv_list_index *index, size_t slot, cJSON *item, mv_error *error) {
    if (slot == index->slot_count && !append_slot(index, error))
        return false;
    remove_name(index, slot);
    index->slots[slot].item = item;
    if (item)
        return add_name(index, slot, error);
    for (; slot < index->slot_count; slot += span_of(slot))
        index->slots[slot].items_in_span--;
    index->item_count--;
    return true;
}

size_t mv_list_index_at(const mv_list_index *index, size_t position) {
    size_t passed = 0, span = 1;
    while (2 * span <= index->slot_count)
        span *= 2;
    for (; span; span /= 2) {
        size_t last = passed + span - 1;
        if (last < index->slot_count && index->slots[last].items_in_span <= position) {
            position -= index->slots[last].items_in_span;
            passed += span;
        }
    }
    return passed;
}

size_t mv_list_index_named(const mv_list_index *index, const char *name, size_t length,
                           size_t *slot) {
    list_name *const *found =
        tfind(&(list_name){(char *)name, .length = length}, &index->names, compare_names);
    *slot = found ? (*found)->slot_sum : 0;
    return found ? (*found)->count : 0;
}

bool mv_list_index_create(mv_list_index *index, const cJSON *list, mv_error *error) {
    *index = (mv_list_index){.list = list};
    for (cJSON *item = list->child; item; item = item->next)
        if (!mv_list_index_update(index, index->slot_count, item, error))
            return false;
    return true;
}

void mv_list_index_release(mv_list_index *index) {
    tdestroy(index->names, free_name);
    free(index->slots);
    *index = (mv_list_index){0};
}
