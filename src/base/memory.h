/* Allocation that reports how much was asked for. Release everything with free(). */
#ifndef MV_BASE_MEMORY_H
#define MV_BASE_MEMORY_H

#include "base/error.h"

/* `count` zeroed items. Never NULL on success, even for none. */
void *mv_alloc(size_t count, size_t item_bytes, mv_error *error);

/* Makes room for `count` items in an array that has room for *capacity, keeping its contents.
 * `array` is the address of the array's pointer. */
bool mv_reserve(void *array, size_t *capacity, size_t count, size_t item_bytes, mv_error *error);

/* Fills in an out-of-memory error, and returns false. `bytes` is 0 where a library does not say how
 * many it asked for. */
bool mv_fail_memory(mv_error *error, size_t bytes);

static inline size_t mv_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t mv_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t mv_divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t mv_round_up(size_t count, size_t unit) {
    return mv_divide_up(count, unit) * unit;
}

#endif
