/* Slicer's label tables in CSV, also after a spreadsheet has saved them. */
#include <string.h>

#include "base/csv.h"
#include "base/suggestions.h"

#include "transfer/import_file.h"
#include "transfer/label_table.h"

enum { NUMBER, NAME, RED, GREEN, BLUE, ALPHA, COLUMNS };

static const char *const headings[COLUMNS] = {"LabelValue", "Name",    "Color_R",
                                              "Color_G",    "Color_B", "Color_A"};

typedef struct {
    mv_csv text;
    size_t column_count;
    size_t places[COLUMNS]; /* each column's position, from 1; 0 if it is absent */
} csv_table;

/* Finds the row of headings, which may come after a title. */
static bool find_headings(const char *text, mv_line_cursor *line) {
    enum { MAX_TITLE_LINES = 32 };
    *line = (mv_line_cursor){.rest = text};
    for (int i = 0; i < MAX_TITLE_LINES && mv_line_next_nonblank(line, "#"); i++) {
        for (const char *c = line->start; c < line->end; c++)
            if (strncasecmp(c, "LabelValue", 10) == 0 || strncasecmp(c, "Label Value", 11) == 0 ||
                strncasecmp(c, "Label_Value", 11) == 0)
                return true;
    }
    return false;
}

bool mv_is_label_csv(const char *text) {
    mv_line_cursor line;
    return find_headings(text, &line);
}

static bool read_headings(csv_table *csv, mv_error *error) {
    int line = csv->text.line;
    csv->column_count = csv->text.count;
    for (size_t place = 1; place <= csv->column_count; place++) {
        const char *field = csv->text.cells[place - 1];
        for (int c = 0; c < COLUMNS; c++) {
            if (mv_compare_loosely(field, headings[c]) != 0 &&
                (c != NUMBER || mv_compare_loosely(field, "Label Value") != 0))
                continue;
            if (csv->places[c])
                return mv_fail(error, "line %d: two columns are called %s", line, headings[c]);
            csv->places[c] = place;
        }
    }
    bool has_color = csv->places[RED] || csv->places[GREEN] || csv->places[BLUE];
    for (int c = 0; c < ALPHA; c++)
        if (!csv->places[c] && (c == NUMBER || (c == NAME) != has_color))
            return mv_fail(error,
                           "line %d: no column is called %s; expected LabelValue, Name, Color_R, "
                           "Color_G and Color_B, parted by commas, semicolons or tabs",
                           line, headings[c]);
    return true;
}

static mv_line_cursor cell_of(const char *field, int line) {
    return (mv_line_cursor){.start = field, .end = field + strlen(field), .number = line};
}

static bool read_color(char *const fields[COLUMNS], int line, mv_label *label, mv_error *error) {
    double color[4] = {0, 0, 0, 255};
    if (!*fields[RED] && !*fields[GREEN] && !*fields[BLUE])
        return true;
    for (int c = RED; c <= (*fields[ALPHA] ? ALPHA : BLUE); c++) {
        mv_line_cursor cell = cell_of(fields[c], line);
        if (!mv_line_take_numbers(&cell, &color[c - RED], 1) || cell.start < cell.end ||
            !mv_label_set_color(label, color, 255))
            return mv_fail(error, "line %d: %s: expected a number from 0 to 255, found '%.40s'",
                           line, headings[c], fields[c]);
    }
    return true;
}

static bool read_row(csv_table *csv, mv_label_table *table, mv_error *error) {
    char *fields[COLUMNS];
    int line = csv->text.line;
    bool is_blank = true;
    for (int c = 0; c < COLUMNS; c++) {
        fields[c] = mv_csv_cell(&csv->text, csv->places[c] ? csv->places[c] - 1 : SIZE_MAX);
        is_blank &= !*fields[c];
    }
    if (is_blank)
        return true;
    mv_label label = {.name = *fields[NAME] ? fields[NAME] : NULL};
    mv_line_cursor cell = cell_of(fields[NUMBER], line);
    bool is_good = ((mv_line_take_integer(&cell, &label.number) && cell.start == cell.end) ||
                    mv_fail(error, "line %d: LabelValue: expected a whole number, found '%.40s'",
                            line, fields[NUMBER])) &&
                   read_color(fields, line, &label, error);
    return is_good ? mv_label_table_add(table, &label, error)
                   : mv_label_table_skip_bad_line(table, true, error);
}

/* Skips a line that starts with #. If the line has all the columns, it may be a damaged row, such
 * as a spreadsheet's #REF!, so it is counted as a bad line. */
static bool skip_comment(csv_table *csv, mv_label_table *table, mv_error *error) {
    if (csv->text.count < csv->column_count)
        return true;
    mv_line_cursor line = cell_of(csv->text.cells[0], csv->text.line);
    mv_line_expected(&line, "a row that does not start with #, which marks a comment", error);
    return mv_label_table_skip_bad_line(table, false, error);
}

bool mv_read_label_csv(mv_label_table *table, mv_error *error) {
    mv_line_cursor first;
    find_headings(table->text, &first);
    const char *start = first.start;
    while (start > table->text && start[-1] == '\t') /* columns without a heading */
        start--;
    csv_table csv = {.text = mv_csv_open(table->text + (start - table->text), first.number)};
    bool ok = mv_csv_next_row(&csv.text, error) && read_headings(&csv, error);
    table->is_recognised = true;
    while (ok && (ok = mv_csv_next_row(&csv.text, error)) && csv.text.count)
        ok = csv.text.is_comment ? skip_comment(&csv, table, error) : read_row(&csv, table, error);
    mv_csv_release(&csv.text);
    return ok;
}
