/* Names that people give to things, and the few of a long list that are most like a wrong one. */
#ifndef MV_BASE_SUGGESTIONS_H
#define MV_BASE_SUGGESTIONS_H

#include "base/error.h"

/* As strcmp, but in any letter case, with accents composed or not, and with `_` as a space. */
int mv_compare_loosely(const char *a, const char *b);

enum { MV_LONGEST_COMPARED = 64 };

/* How many letters must be added, dropped, changed or swapped to make `wanted` into `name`, or with
 * `may_be_part` into any part of it. Letters are compared loosely. */
size_t mv_count_edits(const char *wanted, const char *name, bool may_be_part);

enum { MV_SUGGESTION_COUNT = 5, MV_SUGGESTION_BYTES = 512 };

/* Start with `wanted` and zeros. Names are borrowed. */
typedef struct {
    const char *wanted;
    const char *names[MV_SUGGESTION_COUNT]; /* the nearest first */
    size_t distances[MV_SUGGESTION_COUNT], count;
} mv_suggestions;

void mv_suggestions_offer(mv_suggestions *nearest, const char *name);

/* Writes 'a', 'b', 'c', and returns `list`. */
const char *mv_suggestions_list(const mv_suggestions *nearest, char list[MV_SUGGESTION_BYTES]);

#endif
