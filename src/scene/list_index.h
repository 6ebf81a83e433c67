/* An index of a JSON list, which finds an item by its position or by its name in logarithmic time,
 * and follows changes to the list. An item's name is its `name`, or else the stem of its `file`.
 *
 * Each item has a slot, which stays the same when earlier items are removed. */
#ifndef MV_SCENE_LIST_INDEX_H
#define MV_SCENE_LIST_INDEX_H

#include <cjson/cJSON.h>

#include "base/error.h"

typedef struct {
    cJSON *item;               /* NULL once it is removed */
    struct mv_list_name *name; /* NULL if it has none */
    size_t items_in_span;      /* this slot's node in a Fenwick tree that counts the items */
} mv_list_slot;

typedef struct {
    const cJSON *list;
    mv_list_slot *slots;
    size_t slot_count, capacity;
    size_t item_count;
    void *names; /* a tsearch tree */
} mv_list_index;

/* Release the index even if this fails. */
bool mv_list_index_create(mv_list_index *index, const cJSON *list, mv_error *error);
void mv_list_index_release(mv_list_index *index);

/* The slot of the item at this position. Past the last item it is `slot_count`. */
size_t mv_list_index_at(const mv_list_index *index, size_t position);

/* How many items have the first `length` bytes of `name` as their name. If there is just one, *slot
 * is its slot. */
size_t mv_list_index_named(const mv_list_index *index, const char *name, size_t length,
                           size_t *slot);

/* Records the item that a slot now holds, and reads its name again. The item is NULL if it has been
 * removed. The slot is `slot_count` for an item that has been appended. */
bool mv_list_index_update(mv_list_index *index, size_t slot, cJSON *item, mv_error *error);

/* The name of a volume that states none, for free(): its file's without endings. That of a pattern
 * ends before the first wildcard. */
char *mv_default_name(const char *path, bool is_pattern, mv_error *error);

#endif
