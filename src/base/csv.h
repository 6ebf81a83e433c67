/* Tables in comma-separated text, as spreadsheets save them. */
#ifndef MV_BASE_CSV_H
#define MV_BASE_CSV_H

#include "base/error.h"

enum { MV_MAX_CSV_COLUMNS = 1 << 14 };

/* A reader, with the row that it read last. */
typedef struct {
    char *rest;     /* the text from the next row on */
    char separator; /* a comma, a semicolon, a tab or a bar */
    int next_line;

    char **cells; /* without their quotes or the space around them; line ends became spaces */
    size_t count, capacity;
    size_t filled;   /* `count` without the empty cells at the end */
    int line;        /* where the row starts */
    bool is_comment; /* it starts with #, so its quotes are plain text */
} mv_csv;

/* Starts to read decoded text (base/unicode.h) whose first line has this number. The cells are cut
 * out of it in place. */
mv_csv mv_csv_open(char *text, int line);

/* Reads the next row that is not blank. After the last, `count` is 0. Messages start with the
 * line. */
bool mv_csv_next_row(mv_csv *csv, mv_error *error);

static inline char *mv_csv_cell(const mv_csv *csv, size_t column) {
    return column < csv->count ? csv->cells[column] : (char *)"";
}

void mv_csv_release(mv_csv *csv);

#endif
