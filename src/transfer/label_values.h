/* A CSV file with a number for each label, as spreadsheets and scripts save it. */
#ifndef MV_TRANSFER_LABEL_VALUES_H
#define MV_TRANSFER_LABEL_VALUES_H

#include <stdint.h>

#include "base/error.h"
#include "base/guard.h"
#include "base/text_table.h"

typedef struct {
    char *name; /* NULL if the label is given by number */
    int64_t number;
    double value;
    int line;
} mv_label_value;

typedef struct {
    mv_label_value *rows;
    size_t count, capacity;
    mv_text_table table; /* holds the names */
} mv_label_values;

/* The first column has the labels, and one other has numbers. Titles, headings, columns of text
 * and rows without a value are passed over. Release the values even if this fails. Messages omit
 * the path. */
bool mv_label_values_read(mv_file_guard *guard, mv_label_values *values, const char *path,
                          mv_error *error);
void mv_label_values_release(mv_label_values *values);

#endif
