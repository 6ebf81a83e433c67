/* Loose matching of names, and "did you mean" suggestions: the few names of a long list that are
 * most like a mistyped one. */
#ifndef MV_BASE_SUGGESTIONS_H
#define MV_BASE_SUGGESTIONS_H

#include "base/error.h"

/* As strcmp, but ignoring letter case and whether accents are composed, and with `_` equal to a
 * space. */
int mv_compare_loosely(const char *a, const char *b);

enum { MV_LONGEST_COMPARED = 64 }; /* bytes of a name that count for an edit distance */

/* The edit distance: how many letters must be added, dropped, changed or swapped to turn `wanted`
 * into `name`, or with `may_be_part` into any substring of `name`. ASCII letter case is ignored,
 * and `_` equals a space. */
size_t mv_count_edits(const char *wanted, const char *name, bool may_be_part);

enum { MV_SUGGESTION_COUNT = 5, MV_SUGGESTION_BYTES = 512 };

/* Set `wanted`, and start the rest from zeros. The names are not copied. */
typedef struct {
    const char *wanted;
    const char *names[MV_SUGGESTION_COUNT]; /* the nearest first */
    size_t distances[MV_SUGGESTION_COUNT], count;
} mv_suggestions;

/* Keeps the name if it is among the nearest so far. */
void mv_suggestions_offer(mv_suggestions *nearest, const char *name);

/* Writes the names into `list` as 'a', 'b', 'c', and returns `list`. */
const char *mv_suggestions_list(const mv_suggestions *nearest, char list[MV_SUGGESTION_BYTES]);

#endif
