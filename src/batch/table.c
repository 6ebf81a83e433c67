#include "batch/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/csv.h"
#include "base/group.h"
#include "base/memory.h"
#include "base/unicode.h"

static bool add_row(mv_table *table, const mv_csv *csv, mv_error *error) {
    if (!mv_reserve((void *)&table->cells, &table->cell_capacity, table->cell_count + csv->filled,
                    sizeof *table->cells, error) ||
        !mv_reserve(&table->rows, &table->row_capacity, table->row_count + 1, sizeof *table->rows,
                    error))
        return false;
    table->rows[table->row_count++] = (mv_table_row){table->cell_count, csv->filled, csv->line};
    for (size_t c = 0; c < csv->filled; c++)
        table->cells[table->cell_count++] = csv->cells[c];
    return true;
}

/* In a table that mostly has several columns, the rows of one cell above the headings are titles.
 */
static void drop_titles(mv_table *table) {
    size_t wide = 0, titles = 0;
    for (size_t r = 0; r < table->row_count; r++)
        wide += table->rows[r].count > 1;
    while (wide > 1 && table->rows[titles].count == 1)
        titles++;
    if (!titles || 2 * wide < table->row_count)
        return;
    table->row_count -= titles;
    memmove(table->rows, table->rows + titles, table->row_count * sizeof *table->rows);
}

static char *const *headings_of(const mv_table *table) {
    return table->cells + table->rows->first;
}

static int compare_headings(const void *cells, size_t a, size_t b) {
    return strcmp(((char *const *)cells)[a], ((char *const *)cells)[b]);
}

static bool check_headings(const mv_table *table, mv_error *error) {
    if (table->row_count < 2)
        return mv_fail(error, "has no rows; expected a row of headings, and then one for each job");
    size_t *first = mv_first_equal(table->rows->count, compare_headings,
                                   (const void *)headings_of(table), error);
    bool ok = first != NULL;
    for (size_t c = 0; ok && c < table->rows->count; c++)
        ok = first[c] == c || !*headings_of(table)[c] ||
             mv_fail(error, "line %d: two columns are called '%.80s'; rename one",
                     table->rows->line, headings_of(table)[c]);
    free(first);
    return ok;
}

/* A line that starts with # is a comment, unless it fills all the columns of a wider table. */
static bool read_rows(mv_table *table, mv_error *error) {
    mv_csv csv = mv_csv_open(table->text, 1);
    bool ok = true;
    while (ok && (ok = mv_csv_next_row(&csv, error)) && csv.count)
        if (!csv.is_comment ||
            (table->row_count && csv.count > 1 && csv.count == table->rows->count))
            ok = add_row(table, &csv, error);
    mv_csv_release(&csv);
    drop_titles(table);
    return ok;
}

bool mv_table_read(mv_table *table, mv_file_guard *guard, const char *path, mv_error *error) {
    *table = (mv_table){.path = path};
    mv_buffer buffer;
    if (!mv_buffer_read(guard, &buffer, path, MV_LARGEST_STUDY_TABLE, error))
        return mv_error_context(error, "%s", path);
    table->text = mv_decode_unicode((mv_bytes){buffer.bytes, buffer.size}, error);
    mv_buffer_release(&buffer);
    return (table->text && read_rows(table, error) && check_headings(table, error)) ||
           mv_error_context(error, "%s", path);
}

bool mv_table_fill(const mv_table *table, size_t row, mv_variables *variables, mv_error *error) {
    variables->columns = headings_of(table);
    variables->column_count = table->rows->count;
    variables->cells = table->cells + table->rows[row].first;
    variables->cell_count = table->rows[row].count;
    return variables->cell_count <= variables->column_count ||
           mv_fail(error,
                   "has %zu cells, and the table has %zu columns; put a cell that holds the "
                   "separator in double quotes",
                   variables->cell_count, variables->column_count);
}

void mv_table_release(mv_table *table) {
    free(table->text);
    free((void *)table->cells);
    free(table->rows);
    *table = (mv_table){0};
}
