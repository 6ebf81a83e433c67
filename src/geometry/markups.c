/* 3D Slicer's markups, as .mrk.json and as .fcsv. All kinds of markup give their control points. */
#include <stdlib.h>
#include <strings.h>

#include "base/text_table.h"
#include "base/unicode.h"
#include "base/units.h"
#include "base/words.h"
#include "format/field.h"
#include "geometry/formats.h"
#include "transfer/import_kinds.h"
#include "json/text.h"

/* The columns of an .fcsv. Slicer 3 has the label first, and recent versions add the status. */
enum { FIRST_COORDINATE = 1, LABEL = 11, STATUS = 14 };

/* JSON has only the first two. */
static const mv_spelling systems[] = {{"RAS", false}, {"LPS", true}, {"0", false}, {"1", true}};

/* A scene is JSON too, but has neither of these keys. */
static bool is_json(const mv_file_start *head) {
    const char *start = mv_start_text(head);
    return mv_has_ending(head, ".mrk.json") ||
           (*start == '{' && (strstr(start, "\"controlPoints\"") ||
                              (strstr(start, "\"@schema\"") && strstr(start, "\"markups\""))));
}

/* The unit is a symbol, or a code whose first item is one. */
static bool read_scale(const mv_json *markup, mv_vec *to_ras, mv_error *error) {
    mv_json system = mv_import_member(markup, "coordinateSystem"),
            units = mv_import_member(markup, "coordinateUnits");
    int row = 1;
    if (system.item && !mv_json_choice(&system, "coordinate system",
                                       (mv_names){systems, 2, sizeof *systems}, &row, error))
        return false;
    const char *unit =
        cJSON_GetStringValue(cJSON_IsArray(units.item) ? units.item->child : units.item);
    double mm = unit && mv_unit_in_mm(unit) > 0 ? mv_unit_in_mm(unit) : 1;
    *to_ras = systems[row].meaning ? mv_vec_of(-mm, -mm, mm) : mv_vec_of(mm, mm, mm);
    return true;
}

static bool read_control_point(const mv_json *point, mv_vec to_ras, mv_geometry_builder *builder,
                               mv_error *error) {
    const char *status = cJSON_GetStringValue(mv_import_member(point, "positionStatus").item),
               *label = cJSON_GetStringValue(mv_import_member(point, "label").item);
    if (status && strcasecmp(status, "defined") != 0)
        return true;
    mv_json numbers = mv_import_member(point, "position");
    mv_vec position;
    if (!numbers.item)
        return mv_json_fail(point, error, "it has no \"position\"");
    if (!mv_json_numbers(&numbers, 3, position.at, error))
        return false;
    for (int a = 0; a < 3; a++)
        position.at[a] *= to_ras.at[a];
    return mv_geometry_add_point(builder, position, label ? label : "", error);
}

static bool read_markup(const mv_json *markup, mv_geometry_builder *builder, mv_error *error) {
    mv_json points = mv_import_member(markup, "controlPoints");
    mv_vec to_ras;
    if (!cJSON_IsObject(markup->item))
        return mv_json_expected(markup, "an object", error);
    if (!points.item)
        return true;
    bool ok = (cJSON_IsArray(points.item) || mv_json_expected(&points, "a list", error)) &&
              read_scale(markup, &to_ras, error);
    for (mv_json point = mv_json_first(&points); ok && point.item; point = mv_json_next(point))
        ok = read_control_point(&point, to_ras, builder, error);
    return ok;
}

static bool read_markups(const mv_json *root, mv_geometry_builder *builder, mv_error *error) {
    mv_json markups = mv_import_member(root, "markups");
    if (!cJSON_IsArray(markups.item))
        return mv_fail(error, "it has no list \"markups\"");
    builder->geometry.has_space = builder->geometry.is_in_mm = true;
    bool ok = true;
    for (mv_json markup = mv_json_first(&markups); ok && markup.item; markup = mv_json_next(markup))
        ok = read_markup(&markup, builder, error);
    return ok;
}

static bool read_json(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file);
    if (contents.size > MV_LARGEST_JSON)
        return mv_fail(error, "is larger than the limit of %d MiB", MV_LARGEST_JSON >> 20);
    char *text = mv_decode_unicode(contents, error);
    cJSON *tree = text ? mv_json_parse(text, strlen(text), error) : NULL;
    bool ok = tree && read_markups(&(mv_json){.item = tree}, builder, error);
    cJSON_Delete(tree);
    free(text);
    return ok;
}

static bool is_fcsv(const mv_file_start *head) {
    const char *start = mv_start_text(head);
    start += *start == '"';
    return mv_has_ending(head, ".fcsv") || mv_has_heading(start, "Markups fiducial file") ||
           mv_has_heading(start, "Fiducial List file");
}

/* Finds the first comment that starts with these words, and returns the rest of it. */
static char *find_comment(const mv_text_table *table, const char *words) {
    for (size_t i = 0; i < table->row_count; i++) {
        char *text = mv_cell_at(table, &table->rows[i], 0);
        if (table->rows[i].is_comment && strncasecmp(text, words, strlen(words)) == 0)
            return text + strlen(words);
    }
    return NULL;
}

static bool read_row(const mv_text_table *table, const mv_text_row *row, size_t label,
                     mv_geometry_builder *builder, mv_error *error) {
    const char *status = mv_cell_at(table, row, STATUS);
    if (row->count < FIRST_COORDINATE + 3)
        return mv_fail(error, "line %d is too short: expected a name, x, y and z", row->line);
    if (strlen(status) == 1 && strchr("013", *status)) /* undefined, in preview or missing */
        return true;
    mv_vec position;
    for (size_t a = 0; a < 3; a++)
        if (!mv_cell_number(table, row, FIRST_COORDINATE + a, &position.at[a], error))
            return false;
    return mv_geometry_add_point(builder, position, mv_cell_at(table, row, label), error);
}

static bool read_rows(const mv_text_table *table, mv_geometry_builder *builder, mv_error *error) {
    bool is_slicer_3 = !find_comment(table, "Markups fiducial file");
    const char *name = find_comment(table, "CoordinateSystem");
    name = name ? name + strspn(name, " =:") : is_slicer_3 ? "RAS" : "LPS";
    const mv_spelling *system = mv_spelling_find(MV_NAMES(systems), name);
    if (!system)
        return mv_fail(error, "its CoordinateSystem is '%.40s', and not LPS or RAS", name);
    mv_geometry_set_space(builder, system->meaning);
    builder->geometry.is_in_mm = true;
    bool ok = true;
    for (size_t i = 0; ok && i < table->row_count; i++) {
        const mv_text_row *row = &table->rows[i];
        ok =
            row->is_comment || read_row(table, row, row->count > LABEL ? LABEL : 0, builder, error);
    }
    return ok;
}

static bool read_fcsv(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    mv_text_table table;
    bool ok = mv_text_table_read(&table, mv_geometry_contents(file), error) &&
              read_rows(&table, builder, error);
    mv_text_table_release(&table);
    return ok;
}

const mv_geometry_format mv_markups_format = {"Slicer markups", is_json, .read = read_json};
const mv_geometry_format mv_fcsv_format = {"Slicer fiducials", is_fcsv, .read = read_fcsv};
