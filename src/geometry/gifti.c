/* GIFTI surfaces and overlays. Arrays are found by their intent, not by their place. */
#include <stdio.h>
#include <stdlib.h>

#include "geometry/formats.h"
#include "geometry/gifti_document.h"
#include "geometry/values.h"
#include "transfer/label_table.h"

static bool recognises(const mv_file_start *head) {
    const char *start = mv_start_text(head);
    return *start == '<' && (strstr(start, "<GIFTI") || mv_has_ending(head, ".gii"));
}

static bool find_content(mv_geometry_file *file, mv_file_content *content, mv_error *error) {
    static const char intent[] = "NIFTI_INTENT_POINTSET";
    if (!mv_geometry_file_unpack(file, true, error))
        return false;
    mv_bytes text = mv_geometry_contents(file);
    if (!memmem(text.bytes, text.size, intent, strlen(intent)))
        *content = MV_HOLDS_VALUES;
    return true;
}

static const mv_gifti_array *find_array(const mv_gifti *gifti, mv_gifti_intent intent) {
    for (size_t i = 0; i < gifti->array_count; i++)
        if (gifti->arrays[i].intent == intent)
            return &gifti->arrays[i];
    return NULL;
}

static bool has_values(const mv_gifti_array *array) {
    return array->intent == MV_GIFTI_VALUES || array->intent == MV_GIFTI_LABELS;
}

static bool store_points(const mv_gifti_array *array, const double *numbers,
                         mv_geometry_builder *builder, mv_error *error) {
    mv_vec *positions = mv_geometry_add_vertices(builder, array->rows, error);
    if (positions)
        memcpy(positions, numbers, array->rows * sizeof *positions);
    return positions != NULL;
}

static bool store_triangles(const mv_gifti_array *array, const double *numbers,
                            mv_geometry_builder *builder, mv_error *error) {
    for (size_t i = 0; i < 3 * array->rows; i++)
        if (!mv_geometry_add_corner(builder, numbers[i], 0, builder->geometry.vertex_count,
                                    error) ||
            (i % 3 == 2 && !mv_geometry_end_cell(builder, MV_POLYGON, error)))
            return mv_error_context(error, "triangle %zu of %zu", i / 3 + 1, array->rows);
    return true;
}

static bool store_colors(const mv_gifti_array *array, const double *numbers,
                         mv_geometry_builder *builder, mv_error *error) {
    if (!mv_geometry_add_colors(builder, error))
        return false;
    double full = mv_is_float(array->type) ? 1 : 255;
    for (size_t i = 0; i < array->rows; i++)
        for (size_t c = 0; c < array->columns; c++)
            builder->geometry.colors[i][c] = mv_color_byte(*numbers++, full);
    return true;
}

static bool store_values(const mv_gifti_array *array, const double *numbers,
                         mv_geometry_builder *builder, mv_error *error) {
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "array_%zu", builder->geometry.array_count);
    double *values;
    if (!mv_geometry_add_array(builder, array->name ? array->name : unnamed, &values, error))
        return false;
    if (values)
        memcpy(values, numbers, array->rows * sizeof *values);
    return true;
}

typedef bool array_store(const mv_gifti_array *array, const double *numbers,
                         mv_geometry_builder *builder, mv_error *error);

static bool read_array(const mv_gifti *gifti, const mv_gifti_array *array, array_store *store,
                       mv_geometry_builder *builder, mv_error *error) {
    double *numbers = mv_gifti_decode(gifti, array, &builder->geometry.further_files, error);
    bool ok = numbers && store(array, numbers, builder, error);
    free(numbers);
    return ok;
}

static bool read_attributes(const mv_gifti *gifti, mv_geometry_builder *builder, mv_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && !builder->surplus_arrays && i < gifti->array_count; i++) {
        const mv_gifti_array *array = &gifti->arrays[i];
        if (array->rows != builder->geometry.vertex_count)
            continue;
        if (has_values(array) && array->columns == 1)
            ok = read_array(gifti, array, store_values, builder, error);
        else if (array->intent == MV_GIFTI_COLORS && !builder->geometry.colors &&
                 (array->columns == 3 || array->columns == 4))
            ok = read_array(gifti, array, store_colors, builder, error);
    }
    return ok;
}

/* A matrix into Talairach or MNI space is not applied, since the subject's volumes are not there.
 */
static bool read_surface(const mv_gifti *gifti, mv_geometry_builder *builder, mv_error *error) {
    const mv_gifti_array *points = find_array(gifti, MV_GIFTI_POINTS),
                         *triangles = find_array(gifti, MV_GIFTI_TRIANGLES);
    if (!points)
        return mv_fail(error, "it has no array of the intent NIFTI_INTENT_POINTSET; if it holds "
                              "values, give it as the \"scalars\" of a surface");
    if (points->columns != 3 || (triangles && triangles->columns != 3))
        return mv_fail(error, "its %s do not have three columns",
                       points->columns != 3 ? "points" : "triangles");
    mv_affine to_ras = mv_scaling(mv_vec_of(1, 1, 1));
    if (!points->is_in_scanner && points->has_matrix)
        to_ras = points->to_scanner;
    else if (!points->is_in_scanner)
        to_ras.origin = points->centre;
    if (!mv_is_invertible(&to_ras))
        return mv_fail(error, "its transform into the scanner's space is singular");
    if (!read_array(gifti, points, store_points, builder, error) ||
        (triangles && !read_array(gifti, triangles, store_triangles, builder, error)))
        return false;
    mv_geometry_place(builder, &to_ras);
    return read_attributes(gifti, builder, error);
}

static bool read_geometry(const mv_geometry_file *file, mv_geometry_builder *builder,
                          mv_error *error) {
    mv_gifti gifti;
    bool ok = mv_gifti_parse(file, &gifti, error) && read_surface(&gifti, builder, error);
    mv_gifti_release(&gifti);
    return ok;
}

/* Moves the table into the overlay. A value that the table lacks is no label. */
static void take_labels(mv_gifti *gifti, mv_vertex_values *values) {
    values->is_labels = true;
    values->labels = gifti->labels;
    values->label_count = gifti->label_count;
    gifti->labels = NULL;
    gifti->label_count = 0;
    mv_vertex_values_sort_labels(values);
    for (size_t i = 0; values->label_count && i < values->count; i++) {
        double value = values->values[i];
        mv_label wanted = {.number = fabs(value) < 1e15 ? (int64_t)value : 0};
        if ((double)wanted.number != value || !bsearch(&wanted, values->labels, values->label_count,
                                                       sizeof wanted, mv_compare_labels))
            values->values[i] = NAN;
    }
}

/* A sparse file has `nodes`, which say what vertex each row is for. */
static bool store_overlay(const mv_gifti_array *array, const double *numbers, const double *nodes,
                          mv_vertex_values *values, mv_error *error) {
    for (size_t i = 0; i < array->rows; i++) {
        double vertex = nodes ? nodes[i] : (double)i;
        if (!(vertex >= 0 && vertex < (double)values->count))
            return mv_fail(error,
                           "it has a value for vertex %.15g, but the geometry has %zu vertices",
                           vertex, values->count);
        values->values[(size_t)vertex] = numbers[i * array->columns];
    }
    return true;
}

static bool read_overlay(mv_gifti *gifti, size_t vertex_count, mv_vertex_values *values,
                         mv_error *error) {
    const mv_gifti_array *array = NULL,
                         *indices = vertex_count ? find_array(gifti, MV_GIFTI_NODE_INDICES) : NULL;
    size_t map_count = 0;
    for (size_t i = gifti->array_count; i--;)
        if (has_values(&gifti->arrays[i]))
            map_count += (array = &gifti->arrays[i])->columns;
    if (!array)
        return mv_fail(error, "it has no array with a value for each vertex");
    if (indices && indices->rows * indices->columns != array->rows)
        return mv_fail(error, "it lists %zu vertices, but %zu values", indices->rows, array->rows);
    double *numbers = NULL, *nodes = NULL;
    bool ok =
        (indices ? (nodes = mv_gifti_decode(gifti, indices, &values->further_files, error)) != NULL
                 : mv_check_value_count(array->rows, vertex_count, error)) &&
        (numbers = mv_gifti_decode(gifti, array, &values->further_files, error)) &&
        mv_vertex_values_create(values, indices ? vertex_count : array->rows, error) &&
        store_overlay(array, numbers, nodes, values, error);
    free(numbers);
    free(nodes);
    if (ok && array->intent == MV_GIFTI_LABELS)
        take_labels(gifti, values);
    if (ok)
        mv_warn_of_further_values(gifti->head->context, gifti->head->path, map_count);
    return ok;
}

static bool read_values(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                        mv_error *error) {
    mv_gifti gifti;
    bool ok =
        mv_gifti_parse(file, &gifti, error) && read_overlay(&gifti, vertex_count, values, error);
    mv_gifti_release(&gifti);
    return ok;
}

const mv_geometry_format mv_gifti_format = {"GIFTI",     recognises,   read_geometry,
                                            read_values, find_content, .is_text = true};
