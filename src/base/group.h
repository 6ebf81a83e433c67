/* Finding the items that are alike, so that work on them is done once. */
#ifndef MV_BASE_GROUP_H
#define MV_BASE_GROUP_H

#include "base/error.h"

/* Orders two items, given by index; 0 if they are alike. */
typedef int mv_compare_fn(const void *user, size_t a, size_t b);

/* For each of `count` items, the lowest index of one that is alike. For free(). */
size_t *mv_first_equal(size_t count, mv_compare_fn *compare, const void *user, mv_error *error);

#define MV_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The first of several orders that is not a tie. */
static inline int mv_first_order(const int *orders, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

#endif
