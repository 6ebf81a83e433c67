#include "transfer/label_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/csv.h"
#include "base/group.h"
#include "base/label.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "base/text.h"
#include "base/unicode.h"
#include "transfer/curve.h"
#include "transfer/import_file.h"

enum { MAX_NUMBER_BYTES = 64 };

typedef struct {
    mv_csv text;
    size_t label_column, value_column; /* the second is 0 until a row has had a number */
    char decimal_mark;                 /* 0 until a number has had one */
} reader;

static size_t first_filled(const mv_csv *cells) {
    size_t column = 0;
    while (!*cells->cells[column])
        column++;
    return column;
}

static bool is_missing(const char *cell) {
    static const char *const words[] = {"", "-", "NA", "N/A", "#N/A", "NaN", "null", "None"};
    return mv_names_find(MV_NAMES(words), cell) >= 0;
}

/* Reads a whole cell as a number with a decimal point or a decimal comma. */
static bool parse_number(const char *cell, double *number) {
    char copy[MAX_NUMBER_BYTES], *end;
    bool has_minus_sign = strncmp(cell, "\u2212", 3) == 0;
    if (snprintf(copy, sizeof copy, "%s%s", has_minus_sign ? "-" : "",
                 cell + (has_minus_sign ? 3 : 0)) >= MAX_NUMBER_BYTES)
        return false;
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    *number = strtod(copy, &end);
    return end > copy && !*end && fabs(*number) <= MV_LARGEST_VALUE;
}

static bool parse_label(const char *cell, int64_t *number) {
    mv_line_cursor line = {.start = cell, .end = cell + strlen(cell)};
    return mv_line_take_integer(&line, number) && line.start == line.end;
}

/* Refuses a number in which a mark might group thousands. */
static bool check_decimal_mark(reader *csv, const char *cell, mv_error *error) {
    const char *mark = strpbrk(cell, ".,");
    if (!mark)
        return true;
    bool may_group = *mark == ',' && csv->text.separator != ';' && !csv->decimal_mark &&
                     strlen(mark) == 4 && cell[*cell == '-'] != '0';
    if (may_group || (csv->decimal_mark && *mark != csv->decimal_mark))
        return mv_fail(error,
                       "'%.40s' is ambiguous; save all numbers with a decimal point, and with no "
                       "mark between thousands",
                       cell);
    csv->decimal_mark = *mark;
    return true;
}

/* Takes the columns from the first row that has a number after its label. The rows before it are
 * titles and headings, unless they start with a label's number. */
static bool find_columns(reader *csv, const mv_csv *cells, mv_error *error) {
    csv->label_column = first_filled(cells);
    size_t last = csv->label_column;
    double value;
    for (size_t c = cells->count; c-- > csv->label_column + 1;) {
        csv->value_column = parse_number(cells->cells[c], &value) ? c : csv->value_column;
        last = last == csv->label_column && *cells->cells[c] ? c : last;
    }
    int64_t number;
    if (csv->value_column || last == csv->label_column || is_missing(cells->cells[last]) ||
        !parse_label(cells->cells[csv->label_column], &number) ||
        !strpbrk(cells->cells[last], "0123456789"))
        return true;
    return mv_fail(error, "expected a number, found '%.40s'", cells->cells[last]);
}

static bool add_row(reader *csv, const mv_csv *cells, mv_label_values *values, mv_error *error) {
    const char *label = mv_csv_cell(cells, csv->label_column),
               *cell = mv_csv_cell(cells, csv->value_column);
    mv_label_value added = {.line = cells->line};
    double other;
    for (size_t c = 0; c < cells->count; c++)
        if (c != csv->label_column && c != csv->value_column &&
            parse_number(cells->cells[c], &other))
            return mv_fail(error,
                           "columns %zu and %zu both have numbers; keep only the labels and one "
                           "column of values",
                           csv->value_column + 1, c + 1);
    if (is_missing(cell))
        return true;
    if (!*label)
        return mv_fail(error, "the value '%.40s' has no label", cell);
    if (!parse_number(cell, &added.value))
        return mv_fail(error, "expected a number, found '%.40s'", cell);
    if (!parse_label(label, &added.number))
        added.name = cells->cells[csv->label_column];
    if (!check_decimal_mark(csv, cell, error) ||
        !mv_reserve(&values->rows, &values->capacity, values->count + 1, sizeof added, error))
        return false;
    values->rows[values->count++] = added;
    return true;
}

static bool read_rows(mv_label_values *values, mv_error *error) {
    reader csv = {.text = mv_csv_open(values->text, 1)};
    const mv_csv *row = &csv.text;
    bool ok = true;
    while (ok && (ok = mv_csv_next_row(&csv.text, error)) && row->count)
        ok = *row->cells[0] == '#' ||
             ((csv.value_column || find_columns(&csv, row, error)) &&
              (!csv.value_column || add_row(&csv, row, values, error))) ||
             mv_error_context(error, "line %d", row->line);
    mv_csv_release(&csv.text);
    return ok &&
           (values->count ||
            mv_fail(
                error,
                "has no row with a label and a number, parted by a comma, a semicolon or a tab"));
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
    values->text = mv_decode_unicode((mv_bytes){buffer.bytes, buffer.size}, error);
    mv_buffer_release(&buffer);
    return values->text && read_rows(values, error) && check_no_duplicates(values, error);
}

void mv_label_values_release(mv_label_values *values) {
    free(values->rows);
    free(values->text);
    *values = (mv_label_values){0};
}
