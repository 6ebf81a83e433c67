#include "base/csv.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/words.h"

#define SEPARATORS "\t;|,"

/* The separator that the most lines have outside quotes. A comma loses a tie, since it may be a
 * decimal mark. */
static char find_separator(const char *text) {
    size_t counts[sizeof SEPARATORS] = {0}, best = strlen(SEPARATORS) - 1;
    for (const char *at = text; *at; at += strspn(at, "\r\n")) {
        bool is_seen[sizeof SEPARATORS] = {0}, is_quoted = false, is_comment = *at == '#';
        for (; *at && *at != '\r' && *at != '\n'; at++) {
            is_quoted ^= *at == '"';
            const char *separator = is_quoted || is_comment ? NULL : strchr(SEPARATORS, *at);
            if (separator)
                is_seen[separator - SEPARATORS] = true;
        }
        for (size_t i = 0; i < MV_COUNT(counts); i++)
            counts[i] += is_seen[i];
    }
    for (size_t i = best; i-- > 0;)
        best = counts[i] && counts[i] >= counts[best] ? i : best;
    return SEPARATORS[best];
}

/* Excel reads the separator from a first line such as "sep=;". */
mv_csv mv_csv_open(char *text, int line) {
    if (strncmp(text, "sep=", 4) == 0 && strcspn(text, "\r\n") == 5)
        return (mv_csv){text + 5, text[4], .next_line = line};
    return (mv_csv){text, find_separator(text), .next_line = line};
}

/* Returns NULL if the cell's quotes are not closed. */
static char *next_cell(mv_csv *csv, bool *ends_row) {
    char *in = csv->rest + strspn(csv->rest, " "), *cell = in, *out = in;
    if (*in == '"' && !csv->is_comment) {
        for (in++; *in != '"' || *++in == '"'; in++) {
            if (!*in)
                return NULL;
            csv->next_line += *in == '\n';
            if (*in != '\r')
                *out++ = (char)(*in == '\n' ? ' ' : *in);
        }
    }
    while (*in && *in != csv->separator && *in != '\r' && *in != '\n')
        *out++ = *in++;
    *ends_row = *in != csv->separator;
    csv->next_line += *ends_row;
    csv->rest = in + (*in != '\0') + (in[0] == '\r' && in[1] == '\n');
    *out = '\0';
    return mv_trim(cell);
}

static bool read_row(mv_csv *csv, mv_error *error) {
    csv->line = csv->next_line;
    csv->is_comment = csv->rest[strspn(csv->rest, " ")] == '#';
    csv->count = 0;
    for (bool ends_row = false; !ends_row;) {
        char *cell = next_cell(csv, &ends_row);
        if (!cell)
            return mv_fail(error, "a double quote is not closed");
        if (csv->count == MV_MAX_CSV_COLUMNS)
            return mv_fail(error, "has more than the limit of %d columns", MV_MAX_CSV_COLUMNS);
        if (!mv_reserve((void *)&csv->cells, &csv->capacity, csv->count + 1, sizeof cell, error))
            return false;
        csv->cells[csv->count++] = cell;
        csv->filled = *cell ? csv->count : csv->filled;
    }
    return true;
}

bool mv_csv_next_row(mv_csv *csv, mv_error *error) {
    for (csv->filled = 0; !csv->filled && *csv->rest;)
        if (!read_row(csv, error))
            return mv_error_context(error, "line %d", csv->line);
    csv->count = csv->filled ? csv->count : 0;
    return true;
}

void mv_csv_release(mv_csv *csv) {
    free((void *)csv->cells);
}
