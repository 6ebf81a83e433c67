/* The fields of comma-separated text, as spreadsheets save it. */
#ifndef MV_BASE_CSV_H
#define MV_BASE_CSV_H

#include <stdbool.h>

typedef struct {
    char *at; /* the next field; it points to a NUL at the end of the text */
    char separator;
    int line; /* the number of the line that `at` is in */
} mv_csv;

/* Cuts the next field out of the text in place, without its quotes or the space around it. Line
 * ends within quotes become spaces. *ends_row says whether the field is the last of its row.
 * Returns NULL if the field's quotes are not closed. */
char *mv_csv_next_field(mv_csv *csv, bool *ends_row);

#endif
