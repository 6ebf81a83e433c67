#include "cli/info_geometry.h"

#include "cli/json_output.h"
#include "cli/terminal.h"
#include "geometry/geometry.h"

enum { MAX_PRINTED = 16 }; /* of texts or labels; JSON has them all */

static const char *const kind_names[] = {
    [MV_GEOMETRY_MESH] = "mesh", [MV_GEOMETRY_LINES] = "lines", [MV_GEOMETRY_POINTS] = "points"};

/* Of the finite values. */
typedef struct {
    double min, max, mean;
    size_t other_count;
} statistics;

typedef struct {
    const char *path;
    mv_geometry geometry;
    mv_vertex_values scalars; /* without a format if there are none */
    mv_bounds bounds;
    size_t not_finite; /* vertices */
    double area, volume, length;
} description;

static statistics summarise(const double *values, size_t count) {
    statistics found = {NAN, NAN, .other_count = 0};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            found.other_count++;
            continue;
        }
        found.min = mv_min(found.min, values[i]);
        found.max = mv_max(found.max, values[i]);
        sum += values[i];
    }
    found.mean = count > found.other_count ? sum / (double)(count - found.other_count) : NAN;
    return found;
}

static double finite_or_zero(double number) {
    return isfinite(number) ? number : 0;
}

/* The volume is that of the cones from the centre to each triangle, with their signs. */
static void measure(description *info) {
    const mv_geometry *geometry = &info->geometry;
    const mv_vec *at = geometry->positions;
    info->bounds = mv_geometry_bounds(geometry);
    mv_vec centre = mv_bounds_centre(info->bounds);
    info->bounds.low = mv_add(info->bounds.low, mv_vec_of(0, 0, 0)); /* no -0 */
    info->bounds.high = mv_add(info->bounds.high, mv_vec_of(0, 0, 0));
    for (size_t i = 0; i < geometry->vertex_count; i++)
        info->not_finite += !mv_is_finite_vertex(at[i]);
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        const uint32_t *corner = geometry->triangles[i];
        mv_vec normal =
            mv_cross(mv_sub(at[corner[1]], at[corner[0]]), mv_sub(at[corner[2]], at[corner[0]]));
        info->area += finite_or_zero(mv_length(normal) / 2);
        info->volume += finite_or_zero(mv_dot(normal, mv_sub(at[corner[0]], centre)) / 6);
    }
    for (size_t i = 0; i < geometry->line_count; i++)
        for (uint32_t p = geometry->line_starts[i] + 1; p < geometry->line_starts[i + 1]; p++)
            info->length += finite_or_zero(mv_length(
                mv_sub(at[mv_line_vertex(geometry, p)], at[mv_line_vertex(geometry, p - 1)])));
}

static void print_statistics(const char *heading, const char *name, const double *values,
                             size_t count) {
    statistics found = summarise(values, count);
    char range[96] = "none is finite", others[48] = "";
    if (found.other_count < count)
        snprintf(range, sizeof range, "%.9g to %.9g, mean %.9g", found.min, found.max, found.mean);
    if (found.other_count && found.other_count < count)
        snprintf(others, sizeof others, "; %zu not finite", found.other_count);
    mv_print_line(stdout, "  %-11s%s%s%s%s", heading, name, *name ? ": " : "", range, others);
}

static void print_rest(size_t count) {
    if (count > MAX_PRINTED)
        printf("             and %zu more\n", count - MAX_PRINTED);
}

static void print_values(const char *heading, const mv_vertex_values *values) {
    print_statistics(heading, "", values->values, values->count);
    for (size_t i = 0; i < values->label_count && i < MAX_PRINTED; i++)
        mv_print_line(stdout, "  %-11s%lld: %s", i ? "" : "labels",
                      (long long)values->labels[i].number,
                      values->labels[i].name ? values->labels[i].name : "");
    print_rest(values->label_count);
}

static void print_geometry(const description *info) {
    const mv_geometry *geometry = &info->geometry;
    mv_print_line(stdout, "%s", info->path);
    printf("  format     %s\n  kind       %s\n", geometry->format, kind_names[geometry->kind]);
    printf("  vertices   %zu%s%s\n", geometry->vertex_count,
           geometry->normals ? ", with normals" : "", geometry->colors ? ", with colours" : "");
    if (info->not_finite)
        printf("  not finite %zu vertices\n", info->not_finite);
    if (geometry->kind == MV_GEOMETRY_MESH)
        printf("  triangles  %zu, with an area of %g\n", geometry->triangle_count, info->area);
    if (geometry->kind == MV_GEOMETRY_LINES)
        printf("  lines      %zu, with a length of %g\n", geometry->line_count, info->length);
    printf("  space      %s, %s\n", geometry->has_space ? "RAS" : "not stated",
           geometry->is_in_mm ? "in mm" : "no unit stated");
    for (int a = 0; a < 3 && !mv_bounds_are_empty(info->bounds); a++)
        printf("  %-11s%c %.9g to %.9g\n", a ? "" : "bounds", "xyz"[a], info -> bounds.low.at[a],
               info->bounds.high.at[a]);
    for (size_t i = 0; i < geometry->array_count; i++)
        print_statistics(i ? "" : "arrays", geometry->arrays[i].name, geometry->arrays[i].values,
                         geometry->vertex_count);
    for (size_t i = 0; geometry->texts && i < geometry->vertex_count && i < MAX_PRINTED; i++)
        mv_print_line(stdout, "  %-11s%s", i ? "" : "texts", geometry->texts[i]);
    print_rest(geometry->texts ? geometry->vertex_count : 0);
    if (info->scalars.format)
        print_values("scalars", &info->scalars);
}

static bool add_statistics(cJSON *object, const double *values, size_t count) {
    statistics found = summarise(values, count);
    const mv_json_number_field fields[] = {{"min", found.min},
                                           {"max", found.max},
                                           {"mean", found.mean},
                                           {"not_finite", (double)found.other_count}};
    return mv_json_add_numbers(object, fields, MV_COUNT(fields));
}

static bool add_values(cJSON *object, const mv_vertex_values *values) {
    cJSON *list = NULL;
    bool ok = mv_json_add_text(object, "format", values->format) &&
              mv_json_add_text(object, "kind", values->is_labels ? "labels" : "values") &&
              cJSON_AddNumberToObject(object, "values", (double)values->count) &&
              add_statistics(object, values->values, values->count) &&
              (!values->is_labels || (list = cJSON_AddArrayToObject(object, "labels")));
    for (size_t i = 0; ok && i < values->label_count; i++) {
        const mv_label *label = &values->labels[i];
        cJSON *item = cJSON_CreateObject();
        ok = cJSON_AddItemToArray(list, item) &&
             cJSON_AddNumberToObject(item, "number", (double)label->number) &&
             mv_json_add_text(item, "name", label->name) &&
             (!label->has_color || mv_json_add_list(item, "color", label->color, 4));
    }
    return ok;
}

static bool add_bounds(cJSON *root, mv_bounds bounds) {
    if (mv_bounds_are_empty(bounds))
        return cJSON_AddNullToObject(root, "bounds") != NULL;
    cJSON *list = cJSON_AddArrayToObject(root, "bounds");
    return list && cJSON_AddItemToArray(list, cJSON_CreateDoubleArray(bounds.low.at, 3)) &&
           cJSON_AddItemToArray(list, cJSON_CreateDoubleArray(bounds.high.at, 3));
}

static bool add_means(cJSON *root, const mv_geometry *geometry) {
    double normal[3] = {0}, color[4] = {0}, count = (double)geometry->vertex_count;
    for (size_t i = 0; i < geometry->vertex_count; i++) {
        for (int a = 0; geometry->normals && a < 3; a++)
            normal[a] += geometry->normals[i][a] / count;
        for (int c = 0; geometry->colors && c < 4; c++)
            color[c] += geometry->colors[i][c] / (255 * count);
    }
    return (!geometry->normals || mv_json_add_list(root, "mean_normal", normal, 3)) &&
           (!geometry->colors || mv_json_add_list(root, "mean_color", color, 4));
}

static bool add_attributes(cJSON *root, const mv_geometry *geometry) {
    cJSON *arrays = cJSON_AddArrayToObject(root, "arrays"), *texts = NULL;
    bool ok = arrays && add_means(root, geometry) &&
              (!geometry->texts || (texts = cJSON_AddArrayToObject(root, "texts")));
    for (size_t i = 0; ok && i < geometry->array_count; i++) {
        cJSON *item = cJSON_CreateObject();
        ok = cJSON_AddItemToArray(arrays, item) &&
             mv_json_add_text(item, "name", geometry->arrays[i].name) &&
             add_statistics(item, geometry->arrays[i].values, geometry->vertex_count);
    }
    for (size_t i = 0; ok && texts && i < geometry->vertex_count; i++)
        ok = cJSON_AddItemToArray(texts, cJSON_CreateStringReference(geometry->texts[i]));
    return ok;
}

static bool print_geometry_json(const description *info, mv_error *error) {
    const mv_geometry *geometry = &info->geometry;
    const mv_json_number_field of_all[] = {{"vertices", (double)geometry->vertex_count},
                                           {"not_finite", (double)info->not_finite}},
                               of_mesh[] = {{"triangles", (double)geometry->triangle_count},
                                            {"area", info->area},
                                            {"volume", info->volume}},
                               of_lines[] = {{"lines", (double)geometry->line_count},
                                             {"length", info->length}};
    cJSON *root = cJSON_CreateObject();
    bool ok = mv_json_add_text(root, "file", info->path) &&
              mv_json_add_text(root, "format", geometry->format) &&
              mv_json_add_text(root, "kind", kind_names[geometry->kind]) &&
              mv_json_add_numbers(root, of_all, MV_COUNT(of_all)) &&
              (geometry->kind != MV_GEOMETRY_MESH ||
               mv_json_add_numbers(root, of_mesh, MV_COUNT(of_mesh))) &&
              (geometry->kind != MV_GEOMETRY_LINES ||
               mv_json_add_numbers(root, of_lines, MV_COUNT(of_lines))) &&
              mv_json_add_text(root, "space", geometry->has_space ? "ras" : NULL) &&
              mv_json_add_text(root, "unit", geometry->is_in_mm ? "mm" : NULL) &&
              add_bounds(root, info->bounds) && add_attributes(root, geometry) &&
              (!info->scalars.format ||
               add_values(cJSON_AddObjectToObject(root, "scalars"), &info->scalars));
    return mv_write_json(NULL, "-", root, ok, error);
}

bool mv_describe_geometry(const mv_context *context, const char *path, const char *scalars,
                          bool wants_json, mv_error *error) {
    description info = {.path = path};
    if (!mv_geometry_read(context, path, &info.geometry, error))
        return mv_error_context(error, "%s", path);
    bool ok =
        !scalars ||
        mv_vertex_values_read(context, scalars, info.geometry.vertex_count, &info.scalars, error) ||
        mv_error_context(error, "%s", scalars);
    measure(&info);
    if (ok && wants_json)
        ok = print_geometry_json(&info, error);
    else if (ok)
        print_geometry(&info);
    mv_vertex_values_release(&info.scalars);
    mv_geometry_release(&info.geometry);
    return ok;
}

bool mv_describe_vertex_values(const mv_context *context, const char *path, bool wants_json,
                               mv_error *error) {
    mv_vertex_values values;
    if (!mv_vertex_values_read(context, path, 0, &values, error))
        return mv_error_context(error, "%s", path);
    bool ok = true;
    if (wants_json) {
        cJSON *root = cJSON_CreateObject();
        ok =
            mv_write_json(NULL, "-", root,
                          mv_json_add_text(root, "file", path) && add_values(root, &values), error);
    } else {
        mv_print_line(stdout, "%s", path);
        printf("  format     %s\n  kind       %s for %zu vertices\n", values.format,
               values.is_labels ? "labels" : "values", values.count);
        print_values("values", &values);
    }
    mv_vertex_values_release(&values);
    return ok;
}
