/* Per-vertex values as text. */
#include <stdio.h>

#include "base/text_table.h"
#include "base/words.h"
#include "geometry/values.h"

/* Under a heading of one cell, a comma can only be a decimal mark. */
static bool read_split_value(const mv_text_table *table, const mv_text_row *row, double *value) {
    char joined[160], *end;
    snprintf(joined, sizeof joined, "%.64s.%.64s", mv_cell_at(table, row, 0),
             mv_cell_at(table, row, 1));
    *value = mv_parse_number(joined, &end);
    return table->separator == ',' && row->filled == 2 && !*end;
}

/* A dash above the first value stands for no unit. */
static bool is_value(const char *cell) {
    return mv_cell_is_number(cell) || (*cell && strcmp(cell, "-") != 0 && mv_cell_is_missing(cell));
}

/* pandas and R write a column of indices, whose heading is empty. */
static bool is_header_of_index(const mv_text_table *table, const mv_text_row *row) {
    return row->filled == 2 && !*mv_cell_at(table, row, 0);
}

/* Counts the values in a row from one column on, and gives the column of the first. */
static size_t count_values(const mv_text_table *table, const mv_text_row *row, size_t *column) {
    size_t count = 0;
    for (size_t c = row->filled, first = *column; !row->is_comment && c-- > first;) {
        if (mv_cell_is_number(mv_cell_at(table, row, c)) ||
            (c == first && is_value(mv_cell_at(table, row, c)))) {
            *column = c;
            count++;
        }
    }
    return count;
}

static bool read_value(const mv_text_table *table, const mv_text_row *header,
                       const mv_text_row *row, size_t column, double *value, mv_error *error) {
    if (count_values(table, row, &(size_t){column}) <= 1)
        return mv_cell_number(table, row, column, value, error);
    return (header && header->count == 1 && read_split_value(table, row, value)) ||
           mv_fail(error,
                   "line %d has several numbers; values take one column, with decimal points, "
                   "and points take three, x, y and z",
                   row->line);
}

/* The values are the table's one column of numbers, or its one row. */
static bool read_values(const mv_text_table *table, mv_vertex_values *values, mv_error *error) {
    size_t first = 0, column = 0, count = 0;
    const mv_text_row *header = NULL;
    for (; first < table->row_count; first++) {
        const mv_text_row *row = &table->rows[first];
        column = header && is_header_of_index(table, header);
        if ((column || !is_header_of_index(table, row)) && count_values(table, row, &column))
            break;
        header = row->is_comment ? header : row;
    }
    if (first == table->row_count)
        return mv_fail(error, "it has no numbers");
    const mv_text_row *rows = table->rows + first, *end = table->rows + table->row_count;
    bool is_row = !header && rows + 1 == end;
    for (const mv_text_row *row = rows; row < end; row++)
        count += !row->is_comment;
    bool ok = mv_vertex_values_create(values, is_row ? rows->filled : count, error);
    for (size_t i = 0; ok && is_row && i < values->count; i++)
        ok = mv_cell_number(table, rows, i, &values->values[i], error);
    double *value = values->values;
    for (const mv_text_row *row = rows; ok && !is_row && row < end; row++)
        ok = row->is_comment || read_value(table, header, row, column, value++, error);
    return ok;
}

bool mv_read_value_table(const mv_geometry_file *file, size_t vertex_count,
                         mv_vertex_values *values, mv_error *error) {
    (void)vertex_count;
    mv_text_table table;
    bool ok = mv_text_table_read(&table, mv_geometry_contents(file), error) &&
              read_values(&table, values, error);
    mv_text_table_release(&table);
    return ok;
}
