/* The fields of comma-separated text, as spreadsheets save it. */
#ifndef MV_BASE_CSV_H
#define MV_BASE_CSV_H

#include <stdbool.h>

typedef struct {
    char *at; /* the next field; it points to a NUL at the end of the text */
    char separator;
    int line; /* of `at` */
} mv_csv;

/* Cuts the next field out of the text in place, without its quotes or the space around it. Line
 * ends within quotes become spaces. Returns NULL if its quotes are not closed. */
char *mv_csv_next_field(mv_csv *csv, bool *ends_row);

#endif
