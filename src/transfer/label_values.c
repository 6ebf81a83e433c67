#include "transfer/label_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/label.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "transfer/curve.h"

typedef struct {
    const mv_text_table *table;
    size_t label_column, value_column; /* the second is 0 until a row has had a number */
} reader;

static bool parse_label(const char *cell, int64_t *number) {
    mv_line_cursor line = {.start = cell, .end = cell + strlen(cell)};
    return mv_line_take_integer(&line, number) && line.start == line.end;
}

/* Words such as NaN and inf do not make a column one of numbers. */
static bool has_number(const char *cell) {
    return strpbrk(cell, "0123456789") && mv_cell_is_number(cell);
}

/* Takes the columns from a row, if that has a number after its label. */
static bool find_columns(reader *csv, const mv_text_row *row) {
    if (row->is_comment || !row->filled)
        return false;
    for (csv->label_column = 0; !*mv_cell_at(csv->table, row, csv->label_column);)
        csv->label_column++;
    for (size_t c = row->count; c-- > csv->label_column + 1;)
        csv->value_column = has_number(mv_cell_at(csv->table, row, c)) ? c : csv->value_column;
    return csv->value_column > 0;
}

static bool add_row(const reader *csv, const mv_text_row *row, mv_label_values *values,
                    mv_error *error) {
    char *label = mv_cell_at(csv->table, row, csv->label_column);
    const char *cell = mv_cell_at(csv->table, row, csv->value_column);
    for (size_t c = 0; c < row->count; c++)
        if (c != csv->label_column && c != csv->value_column &&
            has_number(mv_cell_at(csv->table, row, c)))
            return mv_fail(error,
                           "line %d: columns %zu and %zu both have numbers; keep only the labels "
                           "and one column of values",
                           row->line, csv->value_column + 1, c + 1);
    mv_label_value added = {.line = row->line};
    if (!mv_cell_number(csv->table, row, csv->value_column, &added.value, error))
        return false;
    if (isnan(added.value))
        return true;
    if (!*label)
        return mv_fail(error, "line %d: the value '%.40s' has no label", row->line, cell);
    if (fabs(added.value) > MV_LARGEST_VALUE)
        return mv_fail(error, "line %d: expected a number, found '%.40s'", row->line, cell);
    added.name = parse_label(label, &added.number) ? NULL : label;
    if (!mv_reserve(&values->rows, &values->capacity, values->count + 1, sizeof added, error))
        return false;
    values->rows[values->count++] = added;
    return true;
}

/* The rows before the first with a number are titles and headings, unless they start with a label's
 * number. */
static bool read_rows(mv_label_values *values, mv_error *error) {
    const mv_text_table *table = &values->table;
    reader csv = {.table = table};
    size_t first = 0;
    while (first < table->row_count && !find_columns(&csv, &table->rows[first]))
        first++;
    for (size_t i = 0; first < table->row_count && i < table->row_count; i++) {
        const mv_text_row *row = &table->rows[i];
        int64_t number;
        bool is_data = i >= first || parse_label(mv_cell_at(table, row, csv.label_column), &number);
        if (is_data && !row->is_comment && !add_row(&csv, row, values, error))
            return false;
    }
    return values->count || mv_fail(error, "has no row with a label and a number, parted by a "
                                           "comma, a semicolon, a tab or spaces");
}

static int compare_rows(const void *user, size_t first, size_t second) {
    const mv_label_value *rows = user, *a = &rows[first], *b = &rows[second];
    if (a->name && b->name)
        return mv_compare_loosely(a->name, b->name);
    return a->name || b->name ? MV_COMPARE(!a->name, !b->name) : MV_COMPARE(a->number, b->number);
}

static bool check_no_duplicates(const mv_label_values *values, mv_error *error) {
    size_t *first = mv_first_equal(values->count, compare_rows, values->rows, error);
    bool ok = first != NULL;
    for (size_t i = 0; ok && i < values->count; i++)
        ok = first[i] == i || mv_fail(error, "lines %d and %d have the same label; remove one",
                                      values->rows[first[i]].line, values->rows[i].line);
    free(first);
    return ok;
}

bool mv_label_values_read(mv_file_guard *guard, mv_label_values *values, const char *path,
                          mv_error *error) {
    *values = (mv_label_values){0};
    mv_buffer buffer;
    if (!mv_buffer_read(guard, &buffer, path, MV_LARGEST_TABLE, error))
        return false;
    bool ok = mv_text_table_read(&values->table, (mv_bytes){buffer.bytes, buffer.size}, error);
    mv_buffer_release(&buffer);
    return ok && read_rows(values, error) && check_no_duplicates(values, error);
}

void mv_label_values_release(mv_label_values *values) {
    free(values->rows);
    mv_text_table_release(&values->table);
    *values = (mv_label_values){0};
}
