/* mvrender info FILE... [--json] */
#include "base/output.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "volume/summary.h"

enum { BAR_WIDTH = 40 };

typedef struct {
    const char *path;
    const mv_header *header;
    size_t size[3];
    double spacing[3], affine[4][4];
    char axes[4];     /* where each points, such as "LPS" */
    bool is_in_mm[3]; /* each axis of the file */
    mv_summary values;
} description;

static void describe_placement(description *it) {
    const mv_affine *map = &it->header->placement;
    mv_header_size(it->header, it->size);
    it->affine[3][3] = 1;
    for (int a = 0; a < 3; a++) {
        int along = 0;
        for (int row = 0; row < 3; row++) {
            it->affine[row][a] = map->axis[a].at[row] + 0.0; /* no -0 */
            along = fabs(map->axis[a].at[row]) > fabs(map->axis[a].at[along]) ? row : along;
        }
        it->affine[a][3] = map->origin.at[a] + 0.0;
        it->spacing[a] = mv_length(map->axis[a]);
        it->is_in_mm[a] = it->header->is_in_mm[along];
        it->axes[a] = (map->axis[a].at[along] > 0 ? "RAS" : "LPI")[along];
    }
}

static void print_histogram(const mv_summary *values) {
    size_t most = 0;
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        most = values->histogram[bin] > most ? values->histogram[bin] : most;
    printf("  histogram  from, voxels (bars on a log scale)\n");
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++) {
        double share = (double)bin / MV_HISTOGRAM_BINS;
        double length = log1p((double)values->histogram[bin]) / log1p((double)most) * BAR_WIDTH;
        printf("  %14.6g %12zu  ", values->min * (1 - share) + values->max * share,
               values->histogram[bin]);
        for (int i = 0; i < length; i++)
            putchar('#');
        putchar('\n');
    }
}

/* The largest unit in which the finest spacing is a tenth or more; but a metre must be whole. */
static double suitable_unit(const description *it) {
    static const double units[] = {1e-7, 1e-6, 1e-3, 1, 1e3, 1e6};
    double finest = INFINITY, unit = units[0];
    for (int a = 0; a < 3; a++)
        if (it->is_in_mm[a] && (it->size[a] > 1 || isinf(finest)))
            finest = fmin(finest, it->spacing[a]);
    for (size_t i = 0; i < MV_COUNT(units); i++)
        if (finest >= units[i] * (units[i] > 1 || units[i] == 1e-6 ? 1 : 0.1) * (1 - 1e-6))
            unit = units[i];
    return unit;
}

static void print_placement(const description *it) {
    double unit = suitable_unit(it);
    bool is_mixed = it->is_in_mm[0] != it->is_in_mm[1] || it->is_in_mm[1] != it->is_in_mm[2];
    printf("  spacing    ");
    for (int a = 0; a < 3; a++) {
        printf("%s%g", a ? " x " : "", it->spacing[a] / (it->is_in_mm[a] ? unit : 1));
        if (is_mixed || a == 2)
            printf(" %s", it->is_in_mm[a] ? mv_unit_symbol(unit) : "(no unit stated)");
    }
    printf("\n  axes       towards %s\n", it->axes);
    for (int row = 0; row < 3; row++) {
        printf("  %-8s", row ? "" : "to RAS");
        for (int column = 0; column < 4; column++)
            printf(" %12.6g", it->affine[row][column] / (it->header->is_in_mm[row] ? unit : 1));
        putchar('\n');
    }
}

static void print_series(const mv_header *header) {
    for (size_t i = 0; header->entry_count > 1 && i < header->entry_count; i++) {
        const mv_series_entry *entry = &header->entries[i];
        char volumes[48] = "";
        if (entry->channels > 1)
            snprintf(volumes, sizeof volumes, ", %zu volumes", entry->channels);
        mv_print_line(stdout, "  %-11s%zu: %zu x %zu x %zu%s%s%s%s", i ? "" : "series", i,
                      entry->size[0], entry->size[1], entry->size[2], volumes,
                      entry->name ? ", " : "", entry->name ? entry->name : "",
                      i == header->series ? " (described below)" : "");
    }
}

static void print_text(const description *it) {
    const mv_header *header = it->header;
    const mv_summary *values = &it->values;
    mv_print_line(stdout, "%s", it->path);
    printf("  format     %s\n", header->format);
    print_series(header);
    printf("  size       %zu x %zu x %zu\n", it->size[0], it->size[1], it->size[2]);
    if (mv_header_count(header, MV_AXIS_CHANNEL) > 1)
        printf("  channels   %zu\n", mv_header_count(header, MV_AXIS_CHANNEL));
    if (mv_header_count(header, MV_AXIS_TIME) > 1)
        printf("  times      %zu\n", mv_header_count(header, MV_AXIS_TIME));
    printf("  type       %s", mv_types[header->type].name);
    if (header->slope != 1 || header->intercept != 0)
        printf(", times %g plus %g", header->slope, header->intercept);
    putchar('\n');
    print_placement(it);
    if (values->finite_count)
        printf("  values     %.9g to %.9g, mean %.9g\n", values->min, values->max, values->mean);
    if (values->other_count)
        printf("  not finite %zu voxels\n", values->other_count);
    if (values->max > values->min)
        print_histogram(values);
}

static bool add_series(cJSON *root, const mv_header *header) {
    cJSON *list = cJSON_AddNumberToObject(root, "series", (double)header->series)
                      ? cJSON_AddArrayToObject(root, "images")
                      : NULL;
    bool ok = list != NULL;
    for (size_t i = 0; ok && i < header->entry_count; i++) {
        const mv_series_entry *entry = &header->entries[i];
        double size[3] = {(double)entry->size[0], (double)entry->size[1], (double)entry->size[2]};
        cJSON *item = cJSON_CreateObject();
        ok = cJSON_AddItemToArray(list, item) && mv_json_add_text(item, "name", entry->name) &&
             mv_json_add_list(item, "size", size, 3) &&
             cJSON_AddNumberToObject(item, "channels", (double)entry->channels);
    }
    return ok;
}

static bool print_json(const description *it, mv_error *error) {
    const mv_header *header = it->header;
    double size[3], histogram[MV_HISTOGRAM_BINS];
    for (int a = 0; a < 3; a++)
        size[a] = (double)it->size[a];
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        histogram[bin] = (double)it->values.histogram[bin];
    const mv_json_number_field numbers[] = {
        {"channels", (double)mv_header_channels(header)},
        {"slope", header->slope},
        {"intercept", header->intercept},
        {"min", it->values.min},
        {"max", it->values.max},
        {"mean", it->values.mean},
        {"not_finite", (double)it->values.other_count},
    };
    cJSON *root = cJSON_CreateObject(), *affine = NULL;
    bool ok = mv_json_add_text(root, "file", it->path) &&
              mv_json_add_text(root, "format", header->format) &&
              mv_json_add_list(root, "size", size, 3) &&
              mv_json_add_text(root, "type", mv_types[header->type].name) &&
              mv_json_add_text(root, "unit", mv_header_has_unit(header) ? "mm" : NULL) &&
              mv_json_add_list(root, "spacing", it->spacing, 3) &&
              mv_json_add_numbers(root, numbers, MV_COUNT(numbers)) &&
              mv_json_add_list(root, "histogram", histogram, MV_HISTOGRAM_BINS) &&
              (header->entry_count <= 1 || add_series(root, header));
    if (ok)
        affine = cJSON_AddArrayToObject(root, "affine");
    for (int row = 0; row < 4; row++)
        ok = ok && affine &&
             cJSON_AddItemToArray(affine, cJSON_CreateDoubleArray(it->affine[row], 4));
    return mv_write_json(NULL, "-", root, ok, error);
}

static bool print_file(const char *path, const mv_options *options, mv_error *error) {
    const mv_context *context = &options->job.options.context;
    mv_dataset dataset;
    description it = {.path = path, .header = &dataset.header};
    bool ok =
        (mv_dataset_open(context->shared.guard, &dataset, path, &(mv_read_options){0}, error) &&
         mv_dataset_load(&dataset, context, error) &&
         mv_summarise(&dataset, context, &it.values, error)) ||
        mv_error_context(error, "%s", path);
    if (ok) {
        mv_dataset_warn(&dataset, context);
        describe_placement(&it);
        if (options->wants_json)
            ok = print_json(&it, error);
        else
            print_text(&it);
    }
    mv_dataset_release(&dataset);
    return ok;
}

bool mv_command_info(mv_options *options, mv_error *error) {
    bool ok = options->argument_count || mv_fail(error, "info needs a volume: mvrender info FILE");
    for (int i = 0; ok && i < options->argument_count; i++)
        ok = print_file(options->arguments[i], options, error) && mv_flush_standard_output(error);
    return ok;
}
