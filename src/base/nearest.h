/* Names that people give to things, and the few of a long list that are most like a wrong one. */
#ifndef MV_BASE_NEAREST_H
#define MV_BASE_NEAREST_H

#include "base/error.h"

/* As strcmp, but in any letter case, with accents composed or not, and with `_` as a space. */
int mv_compare_loosely(const char *a, const char *b);

enum { MV_LONGEST_COMPARED = 64 };

/* How many letters must be added, dropped, changed or swapped to make `wanted` into `name`, or with
 * `may_be_part` into any part of it. Letters are compared loosely. */
size_t mv_count_edits(const char *wanted, const char *name, bool may_be_part);

enum { MV_NEAREST_COUNT = 5, MV_NEAREST_BYTES = 512 };

/* Start with `wanted` and zeros. Names are borrowed. */
typedef struct {
    const char *wanted;
    const char *names[MV_NEAREST_COUNT]; /* the nearest first */
    size_t distances[MV_NEAREST_COUNT], count;
} mv_nearest;

void mv_nearest_offer(mv_nearest *nearest, const char *name);

/* Writes 'a', 'b', 'c', and returns `list`. */
const char *mv_nearest_list(const mv_nearest *nearest, char list[MV_NEAREST_BYTES]);

#endif
