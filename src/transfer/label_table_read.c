/* Making a label table from a file, of whichever kind, or from a segmentation's segments. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/unicode.h"
#include "transfer/import_kinds.h"
#include "transfer/label_table.h"

static int latest_first(const void *user, size_t a, size_t b) {
    const mv_label_table *table = user;
    return mv_compare_labels(&table->labels[table->count - 1 - a],
                             &table->labels[table->count - 1 - b]);
}

/* Keeps only the last label with each number and layer, and sorts the table. */
static bool put_in_order(mv_label_table *table, mv_error *error) {
    if (!table->count)
        return mv_fail(error, "%s", table->bad_line ? table->bad_line : "has no labels");
    size_t *latest = mv_first_equal(table->count, latest_first, table, error), kept = 0;
    if (!latest)
        return false;
    for (size_t i = 0, back = table->count - 1; i < table->count; i++, back--)
        if (latest[back] == back)
            table->labels[kept++] = table->labels[i];
    free(latest);
    table->count = kept;
    qsort(table->labels, kept, sizeof *table->labels, mv_compare_labels);
    return true;
}

static bool read_palette(mv_label_table *table, const mv_import_file *file, mv_error *error) {
    double colors[MV_LUT_ENTRIES][3];
    bool ok = mv_read_lut(file, colors, error);
    table->is_palette = table->is_recognised = true;
    for (int i = 0; ok && i < MV_LUT_ENTRIES; i++) {
        /* Black is what the file has where it gives no colour. */
        mv_label label = {.number = i, .color = {colors[i][0], colors[i][1], colors[i][2], 1}};
        label.has_color = colors[i][0] + colors[i][1] + colors[i][2] > 0;
        ok = mv_label_table_add(table, &label, error);
    }
    return ok;
}

static bool read_json(mv_label_table *table, const mv_import_file *file, mv_error *error) {
    cJSON *tree = mv_import_parse_json(file, error);
    bool ok = tree && mv_read_paraview_labels(table, &(mv_json){.item = tree}, error);
    cJSON_Delete(tree);
    return ok;
}

static bool read_kind(mv_label_table *table, const mv_import_file *file, mv_error *error) {
    if (mv_is_lut(file))
        return read_palette(table, file, error);
    if (mv_is_json(file))
        return read_json(table, file, error);
    if (mv_is_procedural(file))
        return mv_fail(error, "is a continuous colour map, not a table of labels; give it as the "
                              "\"file\" of a \"transfer\"");
    return (mv_is_label_csv(file->text) ? mv_read_label_csv : mv_read_label_lines)(table, error);
}

bool mv_label_table_read(mv_file_guard *guard, mv_label_table *table, const char *path,
                         mv_error *error) {
    mv_import_file file;
    if (!mv_import_file_read(guard, &file, path, error))
        return false;
    table->text = file.text;
    return read_kind(table, &file, error) && put_in_order(table, error);
}

bool mv_label_table_parse(mv_label_table *table, const char *text, mv_error *error) {
    table->text = mv_decode_unicode((mv_bytes){(const uint8_t *)text, strlen(text)}, error);
    return table->text && mv_read_label_lines(table, error) && put_in_order(table, error);
}

bool mv_label_table_of_segments(mv_label_table *table, const mv_label *segments, size_t count,
                                bool has_layers, mv_error *error) {
    table->has_layers = has_layers;
    for (size_t i = 0; i < count; i++)
        if (!mv_label_table_add(table, &segments[i], error))
            return false;
    return put_in_order(table, error);
}
