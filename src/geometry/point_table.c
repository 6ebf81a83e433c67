/* Tables of points, as CSV or parted by tabs or spaces. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "geometry/formats.h"
#include "geometry/values.h"

enum { MAX_TITLE_ROWS = 64, LONGEST_HEADING = 80 };

#define NO_COLUMN SIZE_MAX

/* The headings of coordinates, in the order in which they are looked for. */
static const struct {
    const char *names[3];
    bool has_space, is_lps;
    bool may_be_part; /* a heading may have further words, as "Position X" has */
} heading_sets[] = {
    {{"x", "y", "z"}, .has_space = false},
    {{"r", "a", "s"}, .has_space = true},
    {{"l", "p", "s"}, .has_space = true, .is_lps = true},
    {{"Points:0", "Points:1", "Points:2"}, .has_space = false},
    {{"Points_0", "Points_1", "Points_2"}, .has_space = false},
    {{"x", "y", "z"}, .may_be_part = true},
};

static const char *const text_headings[] = {"label", "name", "text"};

typedef struct {
    mv_text_table table;
    const mv_text_row *header; /* NULL if there is none */
    size_t first_row, column_count;
    size_t coordinates[3], text, defined; /* columns */
    double to_mm[3];                      /* 0 where a heading states no unit */
} point_table;

static bool recognises(const mv_file_start *head) {
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".xyz", ".1D"};
    bool has_ending = false;
    for (size_t i = 0; i < MV_COUNT(endings); i++)
        has_ending |= mv_has_ending(head, endings[i]);
    return has_ending && !strchr("{[/", *mv_start_text(head)); /* a scene may have any name */
}

/* Most lines of a table of points have three numbers or more. */
static bool find_content(mv_geometry_file *file, mv_file_content *content, mv_error *error) {
    (void)error;
    int votes = 0;
    for (mv_line_cursor line = {.rest = mv_start_text(&file->head)};
         mv_line_next_nonblank(&line, "#");) {
        int count = 0;
        for (const char *at = line.start; at < line.end; at += strcspn(at, " \t,;|\r\n") + 1)
            count += isdigit((unsigned char)at[strspn(at, "\"+-.\u2212")]) != 0;
        votes += count >= 3 ? 1 : count ? -1 : 0;
    }
    if (votes < 0)
        *content = MV_HOLDS_VALUES;
    return true;
}

/* Whether the heading is `name`, perhaps with a unit after it, as in "x (mm)" or "x_um". */
static bool is_heading(const char *cell, const char *name, bool may_be_part, double *to_mm) {
    static const char parting[] = " _.-()[]/";
    char copy[LONGEST_HEADING], *rest = NULL;
    snprintf(copy, sizeof copy, "%s", cell);
    bool has_name = false, has_other = false;
    *to_mm = 0;
    for (char *word = strtok_r(copy, parting, &rest); word; word = strtok_r(NULL, parting, &rest)) {
        bool is_name = strcasecmp(word, name) == 0;
        *to_mm = has_name && !is_name ? mv_unit_in_mm(word) : 0;
        has_other |= !is_name && *to_mm == 0;
        has_name |= is_name;
    }
    return strcasecmp(cell, name) == 0 || (has_name && (may_be_part || !has_other));
}

/* Finds the columns of one set of headings. *rival is a second column for one coordinate. */
static bool has_headings(point_table *points, const mv_text_row *row, size_t set, size_t *rival) {
    *rival = NO_COLUMN;
    for (int a = 0; a < 3; a++) {
        points->coordinates[a] = NO_COLUMN;
        for (size_t column = 0; column < row->filled; column++) {
            double to_mm;
            if (!is_heading(mv_cell_at(&points->table, row, column), heading_sets[set].names[a],
                            heading_sets[set].may_be_part, &to_mm))
                continue;
            *(points->coordinates[a] == NO_COLUMN ? &points->coordinates[a] : rival) = column;
            points->to_mm[a] = to_mm;
        }
        if (points->coordinates[a] == NO_COLUMN)
            return false;
    }
    const size_t *at = points->coordinates;
    return at[0] != at[1] && at[1] != at[2] && at[0] != at[2];
}

static size_t find_column(const point_table *points, const char *heading) {
    for (size_t column = 0; column < points->header->filled; column++)
        if (strcasecmp(mv_cell_at(&points->table, points->header, column), heading) == 0)
            return column;
    return NO_COLUMN;
}

/* The row below the header may give the units, or a dash for none. */
static void read_units_row(point_table *points) {
    const mv_text_table *table = &points->table;
    double to_mm[3];
    if (points->first_row == table->row_count)
        return;
    for (int a = 0; a < 3; a++) {
        char heading[LONGEST_HEADING];
        const char *cell =
            mv_cell_at(table, &table->rows[points->first_row], points->coordinates[a]);
        snprintf(heading, sizeof heading, "x %.64s", cell);
        if (!*cell || !is_heading(heading, "x", false, &to_mm[a]))
            return;
    }
    memcpy(points->to_mm, to_mm, sizeof to_mm);
    points->first_row++;
}

static void use_header(point_table *points, size_t row, size_t set, mv_geometry_builder *builder) {
    points->header = &points->table.rows[row];
    points->first_row = row + 1;
    points->column_count = points->header->count;
    for (size_t i = 0; points->text == NO_COLUMN && i < MV_COUNT(text_headings); i++)
        points->text = find_column(points, text_headings[i]);
    if (heading_sets[set].has_space) {
        mv_geometry_set_space(builder, heading_sets[set].is_lps);
        points->defined = find_column(points, "defined"); /* as 3D Slicer writes it */
    }
    read_units_row(points);
}

static bool has_numbers_from(const mv_text_table *table, const mv_text_row *row, size_t first) {
    bool are_numbers = !row->is_comment;
    for (size_t column = first; are_numbers && column < first + 3; column++) {
        const char *cell = mv_cell_at(table, row, column);
        are_numbers = mv_cell_is_number(cell) || (*cell && mv_cell_is_missing(cell));
    }
    return are_numbers;
}

/* Without a header the coordinates come first, or after a name. A name may also follow them. */
static bool use_first_columns(point_table *points, size_t first_row, mv_error *error) {
    const mv_text_table *table = &points->table;
    const mv_text_row *row = &table->rows[first_row];
    if (first_row && !row[-1].is_comment && row[-1].filled >= 3)
        return mv_fail(error,
                       "line %d: expected three numbers, or headings that call the coordinates x, "
                       "y and z, or r, a and s, or l, p and s",
                       row[-1].line);
    bool is_named = !has_numbers_from(table, row, 0);
    const char *fourth = mv_cell_at(table, row, 3);
    for (size_t a = 0; a < 3; a++) {
        points->coordinates[a] = is_named + a;
        points->to_mm[a] = 0;
    }
    if (is_named || !(mv_cell_is_number(fourth) || mv_cell_is_missing(fourth)))
        points->text = is_named ? 0 : 3;
    points->first_row = first_row;
    points->column_count = row->count;
    return true;
}

/* Titles may come before the header, which may be written as a comment. */
static bool find_layout(point_table *points, mv_geometry_builder *builder, mv_error *error) {
    const mv_text_table *table = &points->table;
    size_t first_numbers = SIZE_MAX, rival;
    for (size_t i = 0, titles = 0; i < table->row_count && titles < MAX_TITLE_ROWS; i++) {
        const mv_text_row *row = &table->rows[i];
        bool may_be_header = !row->is_comment || i + 1 == table->row_count ||
                             (!row[1].is_comment && row[1].count == row->count &&
                              mv_cell_is_number(mv_cell_at(table, row + 1, 2)));
        for (size_t set = 0; may_be_header && set < MV_COUNT(heading_sets); set++) {
            if (!has_headings(points, row, set, &rival))
                continue;
            use_header(points, i, set, builder);
            return rival == NO_COLUMN ||
                   mv_fail(error,
                           "line %d: '%.80s' is the second column for one coordinate; "
                           "call just three of them x, y and z",
                           row->line, mv_cell_at(table, row, rival));
        }
        if (has_numbers_from(table, row, 0) || has_numbers_from(table, row, 1))
            first_numbers = mv_smaller(first_numbers, i);
        titles += !row->is_comment;
    }
    return first_numbers == SIZE_MAX
               ? mv_fail(error, "it has no columns called x, y and z, and no row that starts with "
                                "three numbers")
               : use_first_columns(points, first_numbers, error);
}

/* A last row of totals or means is no point. */
static void drop_summary(point_table *points, const mv_file_start *head) {
    static const char *const words[] = {"total", "totals", "sum", "mean", "average"};
    mv_text_table *table = &points->table;
    const mv_text_row *last = &table->rows[table->row_count - 1];
    if (table->row_count <= points->first_row + 1 ||
        mv_names_find(MV_NAMES(words), mv_cell_at(table, last, 0)) < 0)
        return;
    mv_warn(head->context, "%s: line %d, '%s', is taken for a summary and left out", head->path,
            last->line, mv_cell_at(table, last, 0));
    table->row_count--;
}

/* Tables that were joined repeat their header. */
static bool is_point(const point_table *points, const mv_text_row *row) {
    const mv_text_table *table = &points->table;
    size_t x = points->coordinates[0];
    return !row->is_comment && strcmp(mv_cell_at(table, row, points->defined), "0") != 0 &&
           (!points->header ||
            strcmp(mv_cell_at(table, row, x), mv_cell_at(table, points->header, x)) != 0);
}

static bool read_point(const point_table *points, const mv_text_row *row,
                       mv_geometry_builder *builder, mv_error *error) {
    const mv_text_table *table = &points->table;
    if (row->filled > points->column_count)
        return mv_fail(error,
                       "line %d has %u cells, but the table has %zu columns; put a cell that holds "
                       "the separator, or a decimal comma, in quotes",
                       row->line, row->filled, points->column_count);
    mv_vec position;
    for (int a = 0; a < 3; a++) {
        if (points->coordinates[a] >= row->count)
            return mv_fail(error, "line %d is too short: it ends before column %zu, a coordinate",
                           row->line, points->coordinates[a] + 1);
        if (!mv_cell_number(table, row, points->coordinates[a], &position.at[a], error))
            return false;
        position.at[a] *= builder->geometry.is_in_mm ? points->to_mm[a] : 1;
    }
    return mv_geometry_add_point(
        builder, position, points->text == NO_COLUMN ? NULL : mv_cell_at(table, row, points->text),
        error);
}

/* A column becomes an array if it holds numbers and nothing else. `numbers` is scratch memory. */
static bool read_column(const point_table *points, size_t column, double *numbers,
                        mv_geometry_builder *builder, mv_error *error) {
    const mv_text_table *table = &points->table;
    bool has_number = false;
    size_t count = 0;
    for (size_t i = points->first_row; i < table->row_count; i++) {
        const char *cell = mv_cell_at(table, &table->rows[i], column);
        if (!is_point(points, &table->rows[i]))
            continue;
        if (!mv_cell_number(table, &table->rows[i], column, &numbers[count], error))
            return !mv_cell_is_number(cell);
        has_number |= !isnan(numbers[count++]);
    }
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "column_%zu", column + 1);
    const char *name = points->header ? mv_cell_at(table, points->header, column) : "";
    double *values = NULL;
    if (has_number && !mv_geometry_add_array(builder, *name ? name : unnamed, &values, error))
        return false;
    if (values)
        memcpy(values, numbers, count * sizeof *values);
    return true;
}

static bool read_columns(const point_table *points, mv_geometry_builder *builder, mv_error *error) {
    const size_t *at = points->coordinates;
    size_t count = mv_smaller(points->column_count, 3 + MV_MAX_VERTEX_ARRAYS);
    builder->surplus_arrays += points->column_count - count;
    double *numbers = mv_geometry_alloc(builder->geometry.vertex_count, sizeof *numbers, error);
    bool ok = numbers != NULL;
    for (size_t column = 0; ok && column < count; column++)
        ok = column == at[0] || column == at[1] || column == at[2] ||
             read_column(points, column, numbers, builder, error);
    free(numbers);
    return ok;
}

static bool read_points(const mv_geometry_file *file, mv_geometry_builder *builder,
                        mv_error *error) {
    point_table points = {.text = NO_COLUMN, .defined = NO_COLUMN};
    const mv_text_table *table = &points.table;
    bool ok = mv_text_table_read(&points.table, mv_geometry_contents(file), error) &&
              find_layout(&points, builder, error),
         has_warned = false;
    if (ok)
        drop_summary(&points, &file->head);
    builder->geometry.is_in_mm = points.to_mm[0] > 0 && points.to_mm[1] > 0 && points.to_mm[2] > 0;
    for (size_t i = points.first_row; ok && i < table->row_count; i++) {
        const mv_text_row *row = &table->rows[i];
        ok = !is_point(&points, row) || read_point(&points, row, builder, error);
        if (row->is_comment && !has_warned &&
            (has_warned = mv_cell_is_number(mv_cell_at(table, row, points.coordinates[2]))))
            mv_warn(file->head.context, "%s: rows that start with #, as line %d does, are left out",
                    file->head.path, row->line);
    }
    ok = ok && read_columns(&points, builder, error);
    mv_text_table_release(&points.table);
    return ok;
}

const mv_geometry_format mv_table_format = {
    "CSV", recognises, read_points, mv_read_value_table, find_content, .has_no_signature = true};
