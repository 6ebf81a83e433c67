/* mvrender info FILE... [--set KEY=VALUE] [--json] */
#include "base/memory.h"
#include "base/output.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/info_geometry.h"
#include "cli/json_output.h"
#include "format/multiblock.h"
#include "geometry/geometry.h"
#include "scene/keys.h"
#include "volume/summary.h"

enum { BAR_WIDTH = 40 };

typedef struct {
    const char *path;
    const mv_header *header;
    size_t size[3];
    double spacing[3], affine[4][4];
    char axes[4];     /* the direction of each voxel axis, such as "LPS" */
    bool is_in_mm[3]; /* for each voxel axis, whether its spacing has a known unit */
    mv_summary values;
    size_t block_count; /* 0 unless it has blocks */
} description;

static void describe_placement(description *info) {
    const mv_affine *map = &info->header->placement;
    mv_header_size(info->header, info->size);
    info->affine[3][3] = 1;
    for (int a = 0; a < 3; a++) {
        int along = 0;
        for (int row = 0; row < 3; row++) {
            info->affine[row][a] = map->axis[a].at[row] + 0.0; /* no -0 */
            along = fabs(map->axis[a].at[row]) > fabs(map->axis[a].at[along]) ? row : along;
        }
        info->affine[a][3] = map->origin.at[a] + 0.0;
        info->spacing[a] = mv_length(map->axis[a]);
        info->is_in_mm[a] = info->header->is_in_mm[along];
        info->axes[a] = (map->axis[a].at[along] > 0 ? "RAS" : "LPI")[along];
    }
}

static void print_histogram(const mv_summary *values) {
    size_t most = 0;
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        most = values->histogram[bin] > most ? values->histogram[bin] : most;
    printf("  histogram  from, voxels (bars on a log scale)\n");
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++) {
        double fraction = (double)bin / MV_HISTOGRAM_BINS;
        double length = log1p((double)values->histogram[bin]) / log1p((double)most) * BAR_WIDTH;
        printf("  %14.6g %12zu  ", values->min * (1 - fraction) + values->max * fraction,
               values->histogram[bin]);
        for (int i = 0; i < length; i++)
            putchar('#');
        putchar('\n');
    }
}

/* The unit to print lengths in, in mm: the largest in which the finest spacing is at least a tenth.
 * For nanometres, metres and kilometres the spacing must be at least one. */
static double suitable_unit(const description *info) {
    static const double units[] = {1e-7, 1e-6, 1e-3, 1, 1e3, 1e6};
    double finest = INFINITY, unit = units[0];
    for (int a = 0; a < 3; a++)
        if (info->is_in_mm[a] && (info->size[a] > 1 || isinf(finest)))
            finest = fmin(finest, info->spacing[a]);
    for (size_t i = 0; i < MV_COUNT(units); i++)
        if (finest >= units[i] * (units[i] > 1 || units[i] == 1e-6 ? 1 : 0.1) * (1 - 1e-6))
            unit = units[i];
    return unit;
}

static void print_placement(const description *info) {
    double unit = suitable_unit(info);
    bool is_mixed =
        info->is_in_mm[0] != info->is_in_mm[1] || info->is_in_mm[1] != info->is_in_mm[2];
    printf("  spacing    ");
    for (int a = 0; a < 3; a++) {
        printf("%s%g", a ? " x " : "", info->spacing[a] / (info->is_in_mm[a] ? unit : 1));
        if (is_mixed || a == 2)
            printf(" %s", info->is_in_mm[a] ? mv_unit_symbol(unit) : "(no unit stated)");
    }
    printf("\n  axes       towards %s\n", info->axes);
    for (int row = 0; row < 3; row++) {
        printf("  %-8s", row ? "" : "to RAS");
        for (int column = 0; column < 4; column++)
            printf(" %12.6g", info->affine[row][column] / (info->header->is_in_mm[row] ? unit : 1));
        putchar('\n');
    }
}

static void print_series(const mv_header *header, bool is_described) {
    for (size_t i = 0; header->entry_count > 1 && i < header->entry_count; i++) {
        const mv_series_entry *entry = &header->entries[i];
        char volumes[48] = "";
        if (entry->channels > 1)
            snprintf(volumes, sizeof volumes, ", %zu volumes", entry->channels);
        mv_print_line(stdout, "  %-11s%zu: %zu x %zu x %zu%s%s%s%s", i ? "" : "series", i,
                      entry->size[0], entry->size[1], entry->size[2], volumes,
                      entry->name ? ", " : "", entry->name ? entry->name : "",
                      is_described && i == header->series ? " (described below)" : "");
    }
}

static void print_levels(const description *info) {
    const mv_header *header = info->header;
    double unit = suitable_unit(info);
    for (size_t i = 0; header->level_count > 1 && i < header->level_count; i++) {
        const mv_level *level = &header->levels[i];
        printf("  %-11s%zu: ", i ? "" : "level", i);
        if (!level->size[0]) {
            printf("cannot be read\n");
            continue;
        }
        printf("%zu x %zu x %zu, spacing ", level->size[0], level->size[1], level->size[2]);
        for (int a = 0; a < 3; a++)
            printf("%s%g", a ? " x " : "",
                   mv_length(level->placement.axis[a]) / (info->is_in_mm[a] ? unit : 1));
        printf("%s%s%s\n", info->is_in_mm[0] ? " " : "",
               info->is_in_mm[0] ? mv_unit_symbol(unit) : "",
               i == header->level ? " (described below)" : "");
    }
}

static void print_displays(const mv_header *header) {
    for (size_t i = 0; i < header->display_count; i++) {
        const mv_channel_display *display = &header->displays[i];
        char color[16] = "", range[80] = "";
        if (display->has_color)
            snprintf(color, sizeof color, " #%02x%02x%02x",
                     (unsigned char)round(display->color[0] * 255),
                     (unsigned char)round(display->color[1] * 255),
                     (unsigned char)round(display->color[2] * 255));
        if (display->has_range)
            snprintf(range, sizeof range, " from %g to %g", display->range[0], display->range[1]);
        mv_print_line(stdout, "  %-11s%zu:%s%s%s%s%s", i ? "" : "display", i,
                      display->name ? " " : "", display->name ? display->name : "", color, range,
                      display->is_hidden ? " (switched off)" : "");
    }
}

static void print_text(const description *info) {
    const mv_header *header = info->header;
    const mv_summary *values = &info->values;
    mv_print_line(stdout, "%s", info->path);
    printf("  format     %s\n", header->format);
    print_series(header, true);
    print_levels(info);
    if (info->block_count)
        printf("  blocks     %zu\n", info->block_count);
    printf("  size       %zu x %zu x %zu\n", info->size[0], info->size[1], info->size[2]);
    if (mv_header_count(header, MV_AXIS_CHANNEL) > 1)
        printf("  channels   %zu\n", mv_header_count(header, MV_AXIS_CHANNEL));
    print_displays(header);
    if (mv_header_count(header, MV_AXIS_TIME) > 1)
        printf("  times      %zu\n", mv_header_count(header, MV_AXIS_TIME));
    printf("  type       %s", mv_types[header->type].name);
    if (header->slope != 1 || header->intercept != 0)
        printf(", times %g plus %g", header->slope, header->intercept);
    putchar('\n');
    print_placement(info);
    if (values->finite_count)
        printf("  values     %.9g to %.9g, mean %.9g%s\n", values->min, values->max, values->mean,
               values->is_overview ? " (of a coarse overview)" : "");
    if (values->is_too_large)
        printf("  values     not read, since they would not fit in memory\n");
    if (values->other_count && !values->is_overview)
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

/* A level that cannot be read is null. */
static bool add_levels(cJSON *root, const mv_header *header) {
    cJSON *list = cJSON_AddNumberToObject(root, "level", (double)header->level)
                      ? cJSON_AddArrayToObject(root, "levels")
                      : NULL;
    bool ok = list != NULL;
    for (size_t i = 0; ok && i < header->level_count; i++) {
        const mv_level *level = &header->levels[i];
        double size[3], spacing[3];
        for (int a = 0; a < 3; a++) {
            size[a] = (double)level->size[a];
            spacing[a] = mv_length(level->placement.axis[a]);
        }
        cJSON *item = size[0] ? cJSON_CreateObject() : cJSON_CreateNull();
        ok = cJSON_AddItemToArray(list, item) &&
             (!size[0] || (mv_json_add_list(item, "size", size, 3) &&
                           mv_json_add_list(item, "spacing", spacing, 3) &&
                           mv_json_add_list(item, "origin", level->placement.origin.at, 3)));
    }
    return ok;
}

static bool add_list_or_null(cJSON *object, const char *key, bool is_known, const double *numbers,
                             int count) {
    return is_known ? mv_json_add_list(object, key, numbers, count)
                    : cJSON_AddNullToObject(object, key) != NULL;
}

static bool add_displays(cJSON *root, const mv_header *header) {
    cJSON *list = cJSON_AddArrayToObject(root, "display");
    bool ok = list != NULL;
    for (const mv_channel_display *display = header->displays;
         ok && display < header->displays + header->display_count; display++) {
        cJSON *item = cJSON_CreateObject();
        ok = cJSON_AddItemToArray(list, item) && mv_json_add_text(item, "name", display->name) &&
             add_list_or_null(item, "color", display->has_color, display->color, 3) &&
             add_list_or_null(item, "range", display->has_range, display->range, 2) &&
             cJSON_AddBoolToObject(item, "visible", !display->is_hidden);
    }
    return ok;
}

static bool print_json(const description *info, mv_error *error) {
    const mv_header *header = info->header;
    double size[3], histogram[MV_HISTOGRAM_BINS];
    for (int a = 0; a < 3; a++)
        size[a] = (double)info->size[a];
    for (int bin = 0; bin < MV_HISTOGRAM_BINS; bin++)
        histogram[bin] = (double)info->values.histogram[bin];
    const mv_json_number_field numbers[] = {
        {"channels", (double)mv_header_channels(header)},
        {"slope", header->slope},
        {"intercept", header->intercept},
        {"min", info->values.min},
        {"max", info->values.max},
        {"mean", info->values.mean},
        {"not_finite", (double)info->values.other_count},
    };
    cJSON *root = cJSON_CreateObject(), *affine = NULL;
    bool ok = mv_json_add_text(root, "file", info->path) &&
              mv_json_add_text(root, "format", header->format) &&
              mv_json_add_list(root, "size", size, 3) &&
              mv_json_add_text(root, "type", mv_types[header->type].name) &&
              mv_json_add_text(root, "unit", mv_header_has_unit(header) ? "mm" : NULL) &&
              mv_json_add_list(root, "spacing", info->spacing, 3) &&
              mv_json_add_numbers(root, numbers, MV_COUNT(numbers)) &&
              add_list_or_null(root, "centroid", isfinite(mv_length(info->values.centroid)),
                               info->values.centroid.at, 3) &&
              (!header->display_count || add_displays(root, header)) &&
              mv_json_add_list(root, "histogram", histogram, MV_HISTOGRAM_BINS) &&
              (header->entry_count <= 1 || add_series(root, header));
    ok = ok && (!info->values.is_overview || cJSON_AddTrueToObject(root, "overview")) &&
         (!info->block_count ||
          cJSON_AddNumberToObject(root, "blocks", (double)info->block_count)) &&
         (!header->level_count || add_levels(root, header));
    if (ok)
        affine = cJSON_AddArrayToObject(root, "affine");
    for (int row = 0; row < 4; row++)
        ok = ok && affine &&
             cJSON_AddItemToArray(affine, cJSON_CreateDoubleArray(info->affine[row], 4));
    return mv_write_json(NULL, "-", root, ok, error);
}

static bool print_volume(const char *path, const mv_read_options *reading,
                         const mv_options *options, mv_error *error) {
    const mv_context *context = &options->job.options.context;
    mv_dataset dataset;
    description info = {.path = path, .header = &dataset.header};
    bool is_open = mv_dataset_open(context, &dataset, path, reading, error);
    mv_summary_options wanted = {options->wants_json, reading->has_level};
    bool ok = (is_open && mv_summarise(&dataset, wanted, context, &info.values, error)) ||
              mv_error_context(error, "%s", path);
    if (ok) {
        mv_dataset_warn(&dataset, dataset.path, context);
        describe_placement(&info);
        info.block_count = dataset.multiblock ? dataset.multiblock->count : 0;
        if (options->wants_json)
            ok = print_json(&info, error);
        else
            print_text(&info);
    } else if (!is_open && dataset.header.entry_count > 1 && !options->wants_json) {
        mv_print_line(stdout, "%s", path);
        print_series(&dataset.header, false);
        fflush(stdout);
    }
    mv_dataset_release(&dataset);
    return ok;
}

/* Raw voxels may start with any bytes, and so look like any other file. */
static bool print_file(const char *path, const mv_read_options *reading, const char *scalars,
                       const mv_options *options, mv_error *error) {
    const mv_context *context = &options->job.options.context;
    mv_file_content content = scalars ? MV_HOLDS_GEOMETRY : MV_HOLDS_OTHER;
    if (!scalars && !reading->is_raw && !mv_find_file_content(context, path, &content, error))
        return mv_error_context(error, "%s", path);
    if (content == MV_HOLDS_GEOMETRY)
        return mv_describe_geometry(context, path, scalars, options->wants_json, error);
    if (content == MV_HOLDS_VALUES)
        return mv_describe_vertex_values(context, path, options->wants_json, error);
    return print_volume(path, reading, options, error);
}

/* Reads the options from --set, whose paths may also be written as for a quick look. */
static bool read_set(mv_read_options *reading, const char **scalars, const cJSON *set,
                     mv_error *error) {
    cJSON *volume = cJSON_CreateObject();
    bool ok = volume || mv_fail_memory(error, sizeof *volume);
    for (const cJSON *item = set ? set->child : NULL; ok && item; item = item->next) {
        const char *key = mv_path_below(item->string, "volumes.0");
        key = key ? key : item->string;
        if (strcmp(key, "scalars") == 0 || strcmp(key, "geometry.0.scalars") == 0)
            ok = (*scalars = cJSON_GetStringValue(item)) ||
                 mv_fail(error, "%s: expected the path of a file", key);
        else if (mv_is_read_option(key) && !mv_path_below(key, "files") &&
                 strcmp(key, "files") != 0)
            ok = mv_override(volume, key, cJSON_Duplicate(item, true), error);
        else
            ok = mv_fail(error,
                         "%.80s: info takes only raw, series, dataset, level, suv, uneven, grid "
                         "and scalars",
                         item->string);
    }
    ok = (ok && mv_read_options_from_json(reading, volume, "", error)) ||
         mv_error_context(error, "--set");
    cJSON_Delete(volume);
    return ok;
}

bool mv_command_info(mv_options *options, mv_error *error) {
    bool ok = options->argument_count || mv_fail(error, "info needs a volume: mvrender info FILE");
    mv_read_options reading = {0};
    const char *scalars = NULL;
    ok = ok && read_set(&reading, &scalars, options->job.set, error);
    for (int i = 0; ok && i < options->argument_count; i++)
        ok = print_file(options->arguments[i], &reading, scalars, options, error) &&
             mv_flush_standard_output(error);
    mv_read_options_release(&reading);
    return ok;
}
