#include "base/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

static int folded(char c) {
    return c == '_' ? ' ' : tolower((unsigned char)c);
}

int mv_compare_loosely(const char *a, const char *b) {
    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return folded(*a) - folded(*b);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The fewest edits that make `wanted` a part of `name`, since people leave out a "Left-" or an
 * "_L". Among equals, the name with least to spare is nearest. */
static size_t distance(const char *wanted, const char *name) {
    size_t length = strnlen(wanted, LONGEST_COMPARED), edits[LONGEST_COMPARED + 1], best = length;
    size_t name_length = strnlen(name, 2 * (size_t)LONGEST_COMPARED);
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (size_t j = 0; j < name_length; j++) {
        int letter = folded(name[j]);
        for (size_t i = 1, diagonal = 0; i <= length; i++) {
            size_t changed = diagonal + (folded(wanted[i - 1]) != letter);
            diagonal = edits[i];
            edits[i] = least(changed, least(edits[i], edits[i - 1]) + 1);
        }
        best = least(best, edits[length]);
    }
    return best * 4 * LONGEST_COMPARED + name_length + length - 2 * least(name_length, length);
}

void mv_nearest_offer(mv_nearest *nearest, const char *name) {
    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->names[i], name) == 0)
            return;
    size_t own = *nearest->wanted ? distance(nearest->wanted, name) : 0, at = nearest->count;
    nearest->count = least(nearest->count + 1, MV_NEAREST_COUNT);
    for (; at && nearest->distances[at - 1] > own; at--) {
        if (at < MV_NEAREST_COUNT) {
            nearest->names[at] = nearest->names[at - 1];
            nearest->distances[at] = nearest->distances[at - 1];
        }
    }
    if (at < MV_NEAREST_COUNT) {
        nearest->names[at] = name;
        nearest->distances[at] = own;
    }
}

const char *mv_nearest_list(const mv_nearest *nearest, char list[MV_NEAREST_BYTES]) {
    *list = '\0';
    for (size_t i = 0, used = 0; i < nearest->count; i++)
        used += (size_t)snprintf(list + used, MV_NEAREST_BYTES - used, "%s'%.80s'", i ? ", " : "",
                                 nearest->names[i]);
    return list;
}
