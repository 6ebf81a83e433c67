/* Finding equal items, so that work on them is done once. */
#ifndef MV_BASE_GROUP_H
#define MV_BASE_GROUP_H

#include "base/error.h"

/* Compares two items, given by index, as for qsort: 0 if they are equal. */
typedef int mv_compare_fn(const void *user, size_t a, size_t b);

/* An array, for free(), that gives for each of `count` items the lowest index of an equal item. */
size_t *mv_first_equal(size_t count, mv_compare_fn *compare, const void *user, mv_error *error);

/* A three-way comparison: -1, 0 or 1. */
#define MV_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The first of several three-way comparisons that is not a tie, for sorting by several keys. */
static inline int mv_first_nonzero(const int *orders, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

#endif
