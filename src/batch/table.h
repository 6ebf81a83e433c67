/* The table of --table: a row for each job, and a column for each variable. */
#ifndef MV_BATCH_TABLE_H
#define MV_BATCH_TABLE_H

#include "base/guard.h"
#include "scene/variables.h"

enum { MV_LARGEST_STUDY_TABLE = 64 << 20 };

typedef struct {
    size_t first, count; /* of its cells */
    int line;
} mv_table_row;

typedef struct {
    const char *path; /* not owned */
    char *text;       /* which the cells point into */
    char **cells;
    mv_table_row *rows; /* the first has the headings */
    size_t cell_count, cell_capacity, row_count, row_capacity;
} mv_table;

/* Release the table even if this fails. */
bool mv_table_read(mv_table *table, mv_file_guard *guard, const char *path, mv_error *error);

/* Gives the variables the cells of a row, which fails if it has more cells than there are columns.
 */
bool mv_table_fill(const mv_table *table, size_t row, mv_variables *variables, mv_error *error);

void mv_table_release(mv_table *table);

#endif
