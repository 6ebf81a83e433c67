/* Per-vertex values as text. */
#include <stdio.h>

#include "base/words.h"
#include "geometry/text_table.h"
#include "geometry/values.h"

/* Under a heading of one cell, a comma can only be a decimal mark. */
static bool read_split_value(const mv_text_table *table, const mv_text_row *row, double *value) {
    char joined[160], *end;
    snprintf(joined, sizeof joined, "%.64s.%.64s", mv_cell_at(table, row, 0),
             mv_cell_at(table, row, 1));
    *value = mv_parse_number(joined, &end);
    return table->separator == ',' && row->filled == 2 && !*end;
}

static bool is_value(const mv_text_table *table, const mv_text_row *row) {
    const char *cell = mv_cell_at(table, row, 0);
    return !row->is_comment && (mv_cell_is_number(cell) || (*cell && mv_cell_is_missing(cell)));
}

/* The values are one column, perhaps under a heading and beside an index without one, as pandas and
 * R write that. Or they are one row. */
static bool read_column_of_values(const mv_text_table *table, mv_vertex_values *values,
                                  mv_error *error) {
    size_t first = 0, count = 0;
    while (first < table->row_count && !is_value(table, &table->rows[first]))
        first++;
    if (first == table->row_count)
        return mv_fail(error, "no row starts with a number");
    const mv_text_row *rows = table->rows + first, *end = table->rows + table->row_count;
    const mv_text_row *header = first && !rows[-1].is_comment ? rows - 1 : NULL;
    size_t column = header && header->filled == 2 && !*mv_cell_at(table, header, 0);
    bool is_row = !header && rows + 1 == end;
    for (const mv_text_row *row = rows; row < end; row++)
        count += !row->is_comment;
    if (!mv_vertex_values_create(values, is_row ? rows->filled : count, error))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && is_row && i < values->count; i++)
        ok = mv_cell_number(table, rows, i, &values->values[i], error);
    double *value = values->values;
    for (const mv_text_row *row = rows; ok && !is_row && row < end; value += !row++->is_comment) {
        if (row->is_comment)
            continue;
        ok = row->filled <= column + 1
                 ? mv_cell_number(table, row, column, value, error)
                 : (header && header->count == 1 && read_split_value(table, row, value)) ||
                       mv_fail(error,
                               "line %d has %u cells; values take one column, with decimal points, "
                               "and points take three, x, y and z",
                               row->line, row->filled);
    }
    return ok;
}

bool mv_read_value_table(const mv_geometry_file *file, size_t vertex_count,
                         mv_vertex_values *values, mv_error *error) {
    (void)vertex_count;
    mv_text_table table;
    bool ok = mv_text_table_read(&table, mv_geometry_contents(file), error) &&
              read_column_of_values(&table, values, error);
    mv_text_table_release(&table);
    return ok;
}
