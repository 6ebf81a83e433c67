#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/machine.h"

bool mv_fail_memory(mv_error *error, size_t bytes) {
    if (!bytes)
        return mv_fail_machine(error, "out of memory");
    return mv_fail_machine(error,
                           "out of memory: %zu more bytes were needed, and %zu were available",
                           bytes, mv_available_bytes());
}

void *mv_alloc(size_t count, size_t item_bytes, mv_error *error) {
    void *memory = calloc(count ? count : 1, item_bytes);
    if (!memory)
        mv_fail_memory(error, count * item_bytes);
    return memory;
}

bool mv_reserve(void *array, size_t *capacity, size_t count, size_t item_bytes, mv_error *error) {
    if (count <= *capacity)
        return true;
    size_t grown = count > 2 * *capacity ? count : 2 * *capacity;
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return mv_fail_memory(error, grown * item_bytes);
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}
