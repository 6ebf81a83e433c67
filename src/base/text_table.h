/* A table of text in memory, whose numbers may be written as any locale's spreadsheet does. */
#ifndef MV_BASE_TEXT_TABLE_H
#define MV_BASE_TEXT_TABLE_H

#include "base/buffer.h"

typedef struct {
    size_t first;    /* the index of its first cell among the table's */
    uint32_t count;  /* of its cells */
    uint32_t filled; /* `count` without the empty cells at the end */
    int line;
    bool is_comment; /* it starts with # */
} mv_text_row;

typedef struct {
    char *text;
    char **cells;
    mv_text_row *rows; /* without the blank ones */
    size_t cell_count, cell_room, row_count, row_room;
    char separator;
    /* Whether some cell is a number only if its decimal mark is a point, or only if a comma. */
    bool has_decimal_points, has_decimal_commas;
} mv_text_table;

/* Reads text whose cells are parted as in base/csv.h, or by spaces. Release the table even if this
 * fails. */
bool mv_text_table_read(mv_text_table *table, mv_bytes bytes, mv_error *error);
void mv_text_table_release(mv_text_table *table);

static inline char *mv_cell_at(const mv_text_table *table, const mv_text_row *row, size_t column) {
    return column < row->count ? table->cells[row->first + column] : (char *)"";
}

/* Whether a cell is a number with either decimal mark. */
bool mv_cell_is_number(const char *cell);

/* Whether a cell is empty, or a word such as NA that stands for no value. */
bool mv_cell_is_missing(const char *cell);

/* Reads a cell as a number, or as NaN if it is missing. A number such as 1,234 is read as the
 * table's other cells suggest, or else refused. The message gives the line and the column. */
bool mv_cell_number(const mv_text_table *table, const mv_text_row *row, size_t column,
                    double *number, mv_error *error);

#endif
