#include "base/array_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct {
    char *name;
    mv_named_array array;
} entry;

struct mv_array_table {
    entry *entries;
    size_t count, capacity;
    size_t last_version;
};

mv_array_table *mv_array_table_create(mv_error *error) {
    return mv_alloc(1, sizeof(mv_array_table), error);
}

void mv_array_table_destroy(mv_array_table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++)
        free(table->entries[i].name);
    free(table->entries);
    free(table);
}

static entry *find_entry(const mv_array_table *table, const char *name) {
    for (size_t i = 0; table && i < table->count; i++)
        if (strcmp(table->entries[i].name, name) == 0)
            return &table->entries[i];
    return NULL;
}

bool mv_array_table_put(mv_array_table *table, const char *name, const mv_named_array *array,
                        mv_error *error) {
    entry *place = find_entry(table, name);
    if (!place) {
        char *copy = mv_reserve(&table->entries, &table->capacity, table->count + 1,
                                sizeof *table->entries, error)
                         ? mv_format(error, "%s", name)
                         : NULL;
        if (!copy)
            return false;
        place = &table->entries[table->count++];
        place->name = copy;
    }
    place->array = *array;
    place->array.version = ++table->last_version;
    return true;
}

void mv_array_table_remove(mv_array_table *table, const char *name) {
    entry *place = find_entry(table, name);
    if (!place)
        return;
    free(place->name);
    *place = table->entries[--table->count];
}

const mv_named_array *mv_array_table_find(const mv_array_table *table, const char *name) {
    const entry *place = find_entry(table, name);
    return place ? &place->array : NULL;
}

uintptr_t mv_array_table_on_device(const mv_array_table *table, const void *values) {
    for (size_t i = 0; table && i < table->count; i++) {
        const mv_named_array *array = &table->entries[i].array;
        if (array->values == values && mv_array_is_packed(array))
            return array->device_values;
    }
    return 0;
}

size_t mv_array_span(const mv_named_array *array, ptrdiff_t *first) {
    ptrdiff_t last = 0;
    *first = 0;
    for (int a = 0; a < array->axis_count; a++)
        *(array->strides[a] < 0 ? first : &last) +=
            array->strides[a] * (ptrdiff_t)(array->shape[a] - 1);
    return (size_t)(last - *first) + mv_types[array->type].bytes;
}

void mv_array_pack_strides(mv_named_array *array) {
    size_t stride = mv_types[array->type].bytes;
    for (int a = array->axis_count; a-- > 0; stride *= array->shape[a])
        array->strides[a] = (ptrdiff_t)stride;
}

bool mv_array_is_packed(const mv_named_array *array) {
    mv_named_array packed = *array;
    mv_array_pack_strides(&packed);
    for (int a = 0; a < array->axis_count; a++)
        if (array->shape[a] > 1 && array->strides[a] != packed.strides[a])
            return false;
    return true;
}
