#include "base/text_table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/csv.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/words.h"

enum { LONGEST_NUMBER = 63, LINES_SURVEYED = 256 };

#define MINUS_SIGN "\u2212"
#define NARROW_SPACE "\u202f"

static bool are_three_digits(const char *text) {
    return strspn(text, "0123456789") == 3;
}

/* The length of the mark that parts thousands at `at`, or 0. */
static size_t group_mark_length(const char *at, char decimal_mark) {
    size_t length = strncmp(at, NARROW_SPACE, 3) == 0                   ? 3
                    : *at && *at != decimal_mark && strchr("., '", *at) ? 1
                                                                        : 0;
    return length && are_three_digits(at + length) ? length : 0;
}

static bool parse_whole(const char *text, double *number) {
    char *end;
    *number = mv_parse_number(text, &end);
    return end > text && !*end;
}

/* Rewrites the number as C does, and reads that. Thousands are parted only after one to three
 * digits, of which the first is not 0. */
static bool parse_with_mark(const char *cell, char decimal_mark, double *number) {
    if (decimal_mark == '.' && parse_whole(cell, number))
        return true;
    if (strnlen(cell, LONGEST_NUMBER + 1) > LONGEST_NUMBER)
        return false;
    char plain[LONGEST_NUMBER + 1], *out = plain;
    size_t sign = strncmp(cell, MINUS_SIGN, 3) == 0 ? 3 : *cell == '-' || *cell == '+';
    if (sign && *cell != '+')
        *out++ = '-';
    cell += sign;
    size_t digits = strspn(cell, "0123456789");
    for (bool may_group = digits && digits <= 3 && *cell != '0'; *cell; cell++) {
        cell += may_group ? group_mark_length(cell, decimal_mark) : 0;
        if ((*cell == '.' || *cell == ',') && *cell != decimal_mark)
            return false;
        may_group &= isdigit((unsigned char)*cell) != 0;
        *out++ = (char)(*cell == decimal_mark ? '.' : *cell);
    }
    *out = '\0';
    return parse_whole(plain, number);
}

bool mv_cell_is_number(const char *cell) {
    double number;
    return parse_with_mark(cell, '.', &number) || parse_with_mark(cell, ',', &number);
}

bool mv_cell_is_missing(const char *cell) {
    static const char *const words[] = {"", "NA", "n/a", "#N/A", "null", "None", "-"};
    return mv_names_find(MV_NAMES(words), cell) >= 0;
}

bool mv_cell_number(const mv_text_table *table, const mv_text_row *row, size_t column,
                    double *number, mv_error *error) {
    const char *cell = mv_cell_at(table, row, column);
    double with_comma = NAN;
    bool has_comma = strchr(cell, ',') != NULL, fits_point = parse_with_mark(cell, '.', number);
    bool fits_comma = (has_comma || table->has_decimal_commas || !fits_point) &&
                      parse_with_mark(cell, ',', &with_comma);
    if (fits_point && fits_comma && *number != with_comma && !isnan(*number)) {
        bool points = table->has_decimal_points, commas = table->has_decimal_commas;
        fits_point = points && !(has_comma && commas);
        fits_comma = has_comma && !points && (commas || table->separator == ';');
        if (!fits_point && !fits_comma)
            return mv_fail(error,
                           "line %d, column %zu: '%.40s' may be %.15g or %.15g; save the numbers "
                           "with decimal points, and no marks between thousands",
                           row->line, column + 1, cell, *number, with_comma);
    }
    *number = fits_point ? *number : fits_comma ? with_comma : NAN;
    return fits_point || fits_comma || mv_cell_is_missing(cell) ||
           mv_fail(error, "line %d, column %zu: expected a number, found '%.40s'", row->line,
                   column + 1, cell);
}

/* Only a table with commas in its cells needs to know. */
static void survey_decimal_marks(mv_text_table *table) {
    bool has_commas = false;
    for (size_t i = 0; !has_commas && i < table->cell_count; i++)
        has_commas = strchr(table->cells[i], ',') != NULL;
    for (size_t i = 0; has_commas && i < table->cell_count; i++) {
        double number;
        bool fits_point = parse_with_mark(table->cells[i], '.', &number),
             fits_comma = parse_with_mark(table->cells[i], ',', &number);
        table->has_decimal_points |= fits_point && !fits_comma;
        table->has_decimal_commas |= fits_comma && !fits_point;
    }
}

/* Whether more of the first lines have spaces between their words than have the separator. */
static bool is_parted_by_spaces(const char *text, char separator) {
    int votes = 0;
    mv_line_cursor line = {.rest = text};
    for (int i = 0; i < LINES_SURVEYED && mv_line_next_nonblank(&line, "#"); i++) {
        size_t length = (size_t)(line.end - line.start);
        votes +=
            memchr(line.start, separator, length) ? -1 : memchr(line.start, ' ', length) != NULL;
    }
    return votes > 0;
}

static bool add_cell(mv_text_table *table, char *cell, mv_error *error) {
    mv_text_row *row = &table->rows[table->row_count - 1];
    if (!mv_reserve((void *)&table->cells, &table->cell_room, table->cell_count + 1, sizeof cell,
                    error))
        return false;
    table->cells[table->cell_count++] = cell;
    row->count++;
    row->filled = *cell ? row->count : row->filled;
    return true;
}

/* Such as #N/A, #REF! or #DIV/0!. */
static bool is_spreadsheet_error(const char *cell) {
    const char *end = cell + strspn(cell, "#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return mv_cell_is_missing(cell) || strcmp(end, "!") == 0 || strcmp(end, "?") == 0;
}

/* A spreadsheet may have put a comment in quotes. A comment's mark is cut off. */
static bool add_row(mv_text_table *table, const mv_csv *csv, mv_error *error) {
    if (!mv_reserve(&table->rows, &table->row_room, table->row_count + 1, sizeof *table->rows,
                    error))
        return false;
    char *first = csv->cells[0];
    bool is_comment =
        (csv->is_comment && !is_spreadsheet_error(first)) || strncmp(first, "# ", 2) == 0;
    first += is_comment ? strspn(first, "# ") : 0;
    table->rows[table->row_count++] =
        (mv_text_row){table->cell_count, .line = csv->line, .is_comment = is_comment};
    bool ok = true, is_split = table->separator == ' ' && csv->count == 1;
    for (char *word; ok && is_split && (word = mv_next_word(&first));)
        ok = add_cell(table, word, error);
    for (size_t i = 0; ok && !is_split && i < csv->count; i++)
        ok = add_cell(table, i ? csv->cells[i] : first, error);
    return ok;
}

bool mv_text_table_read(mv_text_table *table, mv_bytes bytes, mv_error *error) {
    *table = (mv_text_table){0};
    if (bytes.size > INT32_MAX)
        return mv_fail(error, "is larger than the limit of 2 GiB for a table");
    if (!(table->text = mv_decode_unicode(bytes, error)))
        return false;
    mv_csv csv = mv_csv_open(table->text, 1);
    table->separator = (char)(is_parted_by_spaces(csv.rest, csv.separator) ? ' ' : csv.separator);
    bool ok = true;
    while (ok && (ok = mv_csv_next_row(&csv, error)) && csv.count)
        ok = add_row(table, &csv, error);
    mv_csv_release(&csv);
    survey_decimal_marks(table);
    return ok;
}

void mv_text_table_release(mv_text_table *table) {
    free(table->text);
    free((void *)table->cells);
    free(table->rows);
}
