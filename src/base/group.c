#include "base/group.h"

#include <stdlib.h>

#include "base/memory.h"

typedef struct {
    mv_compare_fn *compare;
    const void *user;
} ordering;

static int compare_then_by_index(const void *left, const void *right, void *user) {
    const ordering *by = user;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = by->compare(by->user, a, b);
    return order ? order : MV_COMPARE(a, b);
}

size_t *mv_first_equal(size_t count, mv_compare_fn *compare, const void *user, mv_error *error) {
    size_t *first = mv_alloc(2 * count, sizeof *first, error);
    if (!first)
        return NULL;
    size_t *sorted = first + count;
    for (size_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, compare_then_by_index, &(ordering){compare, user});
    for (size_t i = 0; i < count; i++) {
        bool follows = i && compare(user, sorted[i - 1], sorted[i]) == 0;
        first[sorted[i]] = follows ? first[sorted[i - 1]] : sorted[i];
    }
    return first;
}
