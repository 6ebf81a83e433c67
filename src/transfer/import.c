#include "transfer/import.h"

#include <stdlib.h>
#include <string.h>

#include "transfer/import_curve.h"
#include "transfer/import_kinds.h"

static bool read_lut(mv_import *import, const mv_import_file *file, mv_error *error) {
    double colors[MV_LUT_ENTRIES][3];
    mv_curve *curve = &import->transfer.color;
    if (!mv_read_lut(file, colors, error) || !mv_curve_create(curve, MV_LUT_ENTRIES, true, error))
        return false;
    for (int i = 0; i < MV_LUT_ENTRIES; i++) {
        curve->stops[i].value = i / (MV_LUT_ENTRIES - 1.0);
        memcpy(curve->stops[i].color, colors[i], sizeof colors[i]);
    }
    return true;
}

static bool read_procedural(mv_import *import, const mv_import_file *file, mv_error *error) {
    mv_vtk_nodes nodes = {.space = MV_SPACE_RGB};
    bool ok = true;
    for (mv_line_cursor line = {.rest = file->text}; ok && mv_line_next_nonblank(&line, "#");) {
        mv_line_cursor rest = line;
        double numbers[4];
        ok = mv_line_take_numbers(&rest, numbers, 4) == 4 && rest.start == rest.end
                 ? mv_vtk_nodes_add(&nodes, numbers, 0.5, 0, error) ||
                       mv_error_context(error, "line %d", line.number)
                 : mv_line_expected(&line, "a value, and red, green and blue in 0..1", error);
    }
    if (!mv_vtk_nodes_finish(&nodes, ok, &import->transfer.color, error))
        return false;
    mv_curve_make_relative_if_unit(&import->transfer.color);
    return true;
}

/* The formats that hold one transfer function and are not JSON. */
static const struct {
    bool (*recognises)(const mv_import_file *file);
    bool (*read)(mv_import *import, const mv_import_file *file, mv_error *error);
} kinds[] = {{mv_is_lut, read_lut}, {mv_is_procedural, read_procedural}, {mv_is_vp, mv_read_vp}};

static bool check_unnamed(const char *name, mv_error *error) {
    return !name || mv_fail(error, "holds just one transfer function, with no name; leave out "
                                   "\"name\"");
}

static bool read_json(mv_import *import, const mv_import_file *file, const char *name,
                      mv_error *error) {
    cJSON *tree = mv_import_parse_json(file, error);
    mv_json root = {.item = tree};
    bool ok = tree && (mv_import_member(&root, "volumeProperties").item
                           ? check_unnamed(name, error) && mv_read_vp_json(import, &root, error)
                           : mv_read_paraview(import, &root, name, error));
    cJSON_Delete(tree);
    return ok;
}

/* Fails with the most helpful message for a file in none of the formats that are read. */
static bool fail_foreign(const mv_import_file *file, mv_error *error) {
    mv_line_cursor line = {.rest = file->text};
    if (mv_line_next_nonblank(&line, "#") && *line.start == '<')
        return mv_fail(error, "is XML, which is not read; load it in Slicer or ParaView, and save "
                              "the preset as .vp.json or as .json");
    mv_label_table table = {0};
    bool is_table = mv_is_label_csv(file->text) ||
                    (mv_label_table_parse(&table, file->text, error) && !table.has_fatal_line);
    mv_label_table_release(&table);
    if (is_table)
        return mv_fail(error, "is a table of labels; with \"mode\": \"labels\", give it as the "
                              "\"table\" in \"labels\"");
    return mv_line_expected(&line,
                            "Slicer's .vp, .vp.json or procedural colour file, ParaView's colour "
                            "maps in JSON, or MRIcron's .lut",
                            error);
}

static bool read_kind(mv_import *import, const mv_import_file *file, const char *name,
                      mv_error *error) {
    if (mv_is_json(file))
        return read_json(import, file, name, error);
    for (size_t i = 0; i < MV_COUNT(kinds); i++)
        if (kinds[i].recognises(file))
            return check_unnamed(name, error) && kinds[i].read(import, file, error);
    return fail_foreign(file, error);
}

bool mv_import_transfer(mv_file_guard *guard, mv_import *import, const char *path, const char *name,
                        mv_error *error) {
    *import = (mv_import){.transfer.is_given = true};
    mv_import_file file;
    if (!mv_import_file_read(guard, &file, path, error))
        return false;
    bool ok = read_kind(import, &file, name, error);
    free(file.text);
    return ok && (import->transfer.color.count || import->transfer.opacity.count ||
                  mv_fail(error, "has no points of colour or opacity"));
}
