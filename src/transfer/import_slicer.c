/* 3D Slicer's volume properties, as .vp and as .vp.json. */
#include <float.h>
#include <stdlib.h>

#include "transfer/import_curve.h"
#include "transfer/import_kinds.h"

#define MAX_LIGHT 100
#define MAX_POWER 1e5

/* VTK's defaults. `shininess` holds VTK's specular power until finish() converts it. */
static const mv_import defaults = {
    .transfer = {.is_given = true, .distance = 1, .measure = MV_IN_MM},
    .shading = {.is_given = true, .ambient = 0.1, .diffuse = 0.7, .specular = 0.2, .shininess = 10},
};

static bool finish(mv_import *import) {
    /* VTK's highlight, (2 (n.d)^2 - 1)^power, is about as wide as |n.d|^(4 power). */
    import->shading.shininess *= 4;
    mv_curve *gradient = &import->transfer.gradient_opacity;
    bool has_effect = false;
    for (size_t i = 0; i < gradient->count; i++)
        has_effect |= gradient->stops[i].color[3] != 1;
    if (!has_effect) {
        free(gradient->stops);
        *gradient = (mv_curve){0};
    }
    import->transfer.is_gradient_per_voxel = has_effect;
    return true;
}

bool mv_is_vp(const mv_import_file *file) {
    mv_line_cursor line = {.rest = file->text};
    double number;
    return mv_line_next_nonblank(&line, "#") && mv_line_take_numbers(&line, &number, 1) &&
           line.start == line.end;
}

static bool read_number(mv_line_cursor line, const char *what, double most, double *number,
                        mv_error *error) {
    mv_line_cursor rest = line;
    mv_line_take_numbers(&rest, number, 1);
    return (rest.start == rest.end && *number >= 0 && *number <= most) ||
           mv_line_expected(&line, what, error);
}

static bool read_nodes(mv_line_cursor line, mv_vtk_nodes *nodes, mv_error *error) {
    int width = nodes->space == MV_SPACE_OPACITY ? 2 : 4;
    int64_t count = 0;
    if (line.start < line.end && (!mv_line_take_integer(&line, &count) || count % width))
        return mv_line_expected(&line,
                                width == 2 ? "a count of numbers, then values and opacities"
                                           : "a count of numbers, then values and their r g b",
                                error);
    double numbers[4];
    int taken;
    while ((taken = mv_line_take_numbers(&line, numbers, width)) == width) {
        if (nodes->count) /* force the values into ascending order, as Slicer does */
            numbers[0] = mv_max(numbers[0], nodes->all[nodes->count - 1].value);
        if (!mv_vtk_nodes_add(nodes, numbers, 0.5, 0, error))
            return mv_error_context(error, "line %d, point %zu", line.number, nodes->count + 1);
    }
    if (line.start < line.end)
        return mv_line_expected(&line, "a number", error);
    long long found = (long long)nodes->count * width + taken;
    return found == count ||
           mv_fail(error, "line %d: it starts with a count of %lld numbers, but %lld follow",
                   line.number, (long long)count, found);
}

static bool read_curve(mv_line_cursor line, mv_color_space space, mv_curve *curve,
                       mv_error *error) {
    mv_vtk_nodes nodes = {.space = space};
    return mv_vtk_nodes_finish(&nodes, read_nodes(line, &nodes, error), curve, error);
}

enum { VP_LINES = 9 };

/* Finds the nine lines of a .vp. A blank line stands for a default, unless the file has nine lines
 * that are not blank. */
static bool find_lines(const char *text, mv_line_cursor lines[VP_LINES], mv_error *error) {
    int filled = 0, count = 0;
    for (mv_line_cursor line = {.rest = text}; mv_line_next_nonblank(&line, "#");)
        filled++;
    mv_line_cursor line = {.rest = text};
    while (count < VP_LINES &&
           (filled < VP_LINES ? mv_line_next(&line) : mv_line_next_nonblank(&line, "#")))
        lines[count++] = line;
    if (count < VP_LINES)
        return mv_fail(error, "it ends after line %d, but Slicer's .vp has nine lines", count);
    return !mv_line_next_nonblank(&line, "#") ||
           mv_line_expected(&line, "no more after the nine lines of Slicer's .vp", error);
}

bool mv_read_vp(mv_import *import, const mv_import_file *file, mv_error *error) {
    *import = defaults;
    mv_shading *shading = &import->shading;
    mv_transfer *transfer = &import->transfer;
    mv_line_cursor lines[VP_LINES];
    double interpolation = 1, shade = 0;
    const struct {
        const char *what;
        double most, *number;
    } rows[] = {
        {"the interpolation: 0 for nearest or 1 for linear", 2, &interpolation},
        {"the shading: 0 for off or 1 for on", 1, &shade},
        {"the diffuse light, a number such as 0.7", MAX_LIGHT, &shading->diffuse},
        {"the ambient light, a number such as 0.1", MAX_LIGHT, &shading->ambient},
        {"the specular light, a number such as 0.2", MAX_LIGHT, &shading->specular},
        {"the specular power, a number such as 10", MAX_POWER, &shading->shininess},
    };
    if (!find_lines(file->text, lines, error))
        return false;
    for (size_t i = 0; i < MV_COUNT(rows); i++)
        if (!read_number(lines[i], rows[i].what, rows[i].most, rows[i].number, error))
            return false;
    import->has_interpolation = lines[0].start < lines[0].end;
    import->interpolation = interpolation == 0 ? MV_INTERPOLATE_NEAREST : MV_INTERPOLATE_LINEAR;
    shading->is_on = shade != 0;
    return read_curve(lines[6], MV_SPACE_OPACITY, &transfer->opacity, error) &&
           read_curve(lines[7], MV_SPACE_OPACITY, &transfer->gradient_opacity, error) &&
           read_curve(lines[8], MV_SPACE_RGB, &transfer->color, error) && finish(import);
}

static bool read_point(const mv_json *point, mv_vtk_nodes *nodes, mv_error *error) {
    bool is_opacity = nodes->space == MV_SPACE_OPACITY;
    mv_json x = mv_import_member(point, "x");
    mv_json color_or_opacity = mv_import_member(point, is_opacity ? "y" : "color");
    if (!x.item || !color_or_opacity.item)
        return mv_json_fail(point, error, "expected a point with the keys x and %s",
                            is_opacity ? "y" : "color");
    double numbers[4], midpoint = 0.5, sharpness = 0;
    if (!mv_json_number(&x, -DBL_MAX, DBL_MAX, numbers, error) ||
        !(is_opacity ? mv_json_number(&color_or_opacity, -DBL_MAX, DBL_MAX, numbers + 1, error)
                     : mv_json_numbers(&color_or_opacity, 3, numbers + 1, error)) ||
        !mv_import_number(point, "midpoint", 0, 1, &midpoint, error) ||
        !mv_import_number(point, "sharpness", 0, 1, &sharpness, error))
        return false;
    if (mv_vtk_nodes_add(nodes, numbers, midpoint, sharpness, error))
        return true;
    mv_json_locate(point, error);
    return false;
}

static bool read_function(const mv_json *component, const char *key, mv_color_space space,
                          mv_curve *curve, mv_error *error) {
    mv_json function = mv_import_member(component, key);
    mv_json points = mv_import_member(&function, "points");
    if (!function.item)
        return true;
    if (!cJSON_IsArray(points.item))
        return mv_json_fail(&function, error, "expected an object with a list of points");
    mv_vtk_nodes nodes = {.space = space};
    bool ok = true;
    for (mv_json point = mv_json_first(&points); ok && point.item; point = mv_json_next(point))
        ok = read_point(&point, &nodes, error);
    return mv_vtk_nodes_finish(&nodes, ok, curve, error);
}

static bool read_shading(const mv_json *component, mv_shading *shading, mv_error *error) {
    mv_json lighting = mv_import_member(component, "lighting");
    return mv_import_flag(component, "shade", &shading->is_on, error) &&
           mv_import_number(&lighting, "ambient", 0, MAX_LIGHT, &shading->ambient, error) &&
           mv_import_number(&lighting, "diffuse", 0, MAX_LIGHT, &shading->diffuse, error) &&
           mv_import_number(&lighting, "specular", 0, MAX_LIGHT, &shading->specular, error) &&
           mv_import_number(&lighting, "specularPower", 0, MAX_POWER, &shading->shininess, error);
}

static bool read_component(const mv_json *component, mv_transfer *transfer, mv_error *error) {
    bool has_no_gradient = false;
    return mv_import_flag(component, "disableGradientOpacity", &has_no_gradient, error) &&
           mv_import_number(component, "scalarOpacityUnitDistance", 1 / MV_HUGE, MV_HUGE,
                            &transfer->distance, error) &&
           read_function(component, "rgbTransferFunction", MV_SPACE_RGB, &transfer->color, error) &&
           read_function(component, "scalarOpacity", MV_SPACE_OPACITY, &transfer->opacity, error) &&
           (has_no_gradient || read_function(component, "gradientOpacity", MV_SPACE_OPACITY,
                                             &transfer->gradient_opacity, error));
}

static bool read_interpolation(const mv_json *property, mv_import *import, mv_error *error) {
    static const char *const kinds[] = {"nearest", "linear", "cubic"};
    mv_json node = mv_import_member(property, "interpolationType");
    int row = 1;
    if (node.item && !mv_json_choice(&node, "interpolation", MV_NAMES(kinds), &row, error))
        return false;
    import->has_interpolation = node.item != NULL;
    import->interpolation = row == 0 ? MV_INTERPOLATE_NEAREST : MV_INTERPOLATE_LINEAR;
    return true;
}

/* *list must outlive *first, whose parent it is. */
static bool find_first(const mv_json *object, const char *key, mv_json *list, mv_json *first,
                       mv_error *error) {
    *list = mv_import_member(object, key);
    if (!cJSON_IsArray(list->item) || !cJSON_IsObject(list->item->child))
        return mv_json_fail(object, error, "expected '%s', a list of at least one object", key);
    *first = mv_json_first(list);
    return true;
}

bool mv_read_vp_json(mv_import *import, const mv_json *root, mv_error *error) {
    *import = defaults;
    mv_json properties, property, components, component;
    return find_first(root, "volumeProperties", &properties, &property, error) &&
           find_first(&property, "components", &components, &component, error) &&
           read_interpolation(&property, import, error) &&
           read_shading(&component, &import->shading, error) &&
           read_component(&component, &import->transfer, error) && finish(import);
}
