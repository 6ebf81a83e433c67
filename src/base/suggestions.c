#include "base/suggestions.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "base/utf8.h"

static int folded(char c) {
    return c == '_' ? ' ' : tolower((unsigned char)c);
}

/* Reads a text's characters case-folded and decomposed, so that each accent follows its letter. */
typedef struct {
    const char *rest;
    utf8proc_int32_t parts[8];
    utf8proc_ssize_t next, count;
} folded_reader;

static int next_folded(folded_reader *reader) {
    if (reader->next < reader->count)
        return reader->parts[reader->next++];
    uint32_t letter = mv_utf8_next(&reader->rest);
    if (letter < 0x80 || letter == MV_NOT_UTF8)
        return folded(reader->rest[-1]);
    reader->count =
        utf8proc_decompose_char((utf8proc_int32_t)letter, reader->parts, MV_COUNT(reader->parts),
                                UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD, NULL);
    reader->next = 1;
    return reader->parts[0];
}

int mv_compare_loosely(const char *a, const char *b) {
    for (folded_reader left = {.rest = a}, right = {.rest = b};;) {
        int own = next_folded(&left), other = next_folded(&right);
        if (!own || own != other)
            return own - other;
    }
}

size_t mv_count_edits(const char *wanted, const char *name, bool may_be_part) {
    size_t length = strnlen(wanted, MV_LONGEST_COMPARED);
    size_t name_length = strnlen(name, (may_be_part ? 2 : 1) * (size_t)MV_LONGEST_COMPARED);
    size_t rows[3][MV_LONGEST_COMPARED + 1] = {{0}}, best = length;
    for (size_t i = 0; i <= length; i++)
        rows[0][i] = i;
    for (size_t j = 1; j <= name_length; j++) {
        size_t *edits = rows[j % 3];
        const size_t *last = rows[(j + 2) % 3], *second_last = rows[(j + 1) % 3];
        int letter = folded(name[j - 1]), letter_before = j > 1 ? folded(name[j - 2]) : 0;
        edits[0] = may_be_part ? 0 : j;
        for (size_t i = 1; i <= length; i++) {
            int own = folded(wanted[i - 1]);
            edits[i] =
                mv_smaller(last[i - 1] + (own != letter), mv_smaller(last[i], edits[i - 1]) + 1);
            if (i > 1 && own == letter_before && folded(wanted[i - 2]) == letter)
                edits[i] = mv_smaller(edits[i], second_last[i - 2] + 1);
        }
        best = may_be_part ? mv_smaller(best, edits[length]) : edits[length];
    }
    return best;
}

/* Matching a substring is enough, since people leave out a "Left-" or an "_L". Among names with
 * equally few edits, the one closest in length is nearest. */
static size_t distance(const char *wanted, const char *name) {
    size_t most = 2 * (size_t)MV_LONGEST_COMPARED;
    size_t length = strnlen(wanted, most), name_length = strnlen(name, most);
    size_t length_difference = name_length + length - 2 * mv_smaller(name_length, length);
    return mv_count_edits(wanted, name, true) * (most + 1) + length_difference;
}

void mv_suggestions_offer(mv_suggestions *nearest, const char *name) {
    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->names[i], name) == 0)
            return;
    size_t own = *nearest->wanted ? distance(nearest->wanted, name) : 0, at = nearest->count;
    nearest->count = mv_smaller(nearest->count + 1, MV_SUGGESTION_COUNT);
    for (; at && nearest->distances[at - 1] > own; at--) {
        if (at < MV_SUGGESTION_COUNT) {
            nearest->names[at] = nearest->names[at - 1];
            nearest->distances[at] = nearest->distances[at - 1];
        }
    }
    if (at < MV_SUGGESTION_COUNT) {
        nearest->names[at] = name;
        nearest->distances[at] = own;
    }
}

const char *mv_suggestions_list(const mv_suggestions *nearest, char list[MV_SUGGESTION_BYTES]) {
    *list = '\0';
    for (size_t i = 0, used = 0; i < nearest->count; i++)
        used += (size_t)snprintf(list + used, MV_SUGGESTION_BYTES - used, "%s'%.80s'",
                                 i ? ", " : "", nearest->names[i]);
    return list;
}
