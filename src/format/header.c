#include "format/header.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"

#define MAX_BYTES 0x1p56

/* A short pattern can expand to many long names of files that do not exist. So the names' total
 * length is limited, and every FILES_PER_CHECK-th file is opened as soon as it is added. */
enum { MAX_NAME_BYTES = 64 << 20, FILES_PER_CHECK = 1024 };

bool mv_header_add_axis(mv_header *header, int64_t size, mv_axis_role role, mv_error *error) {
    if (size < 1 || (role == MV_AXIS_SPACE && size > MV_MAX_SIDE))
        return mv_fail(error, "the header gives an axis of size %" PRId64 "; it must be 1 to %d",
                       size, MV_MAX_SIDE);
    if (header->axis_count == MV_MAX_AXES)
        return mv_fail(error, "the header gives more than %d axes", MV_MAX_AXES);
    header->axes[header->axis_count++] = (mv_axis){(size_t)size, role};
    return true;
}

static bool try_file(mv_file_guard *guard, const char *path, mv_error *error) {
    size_t size;
    int descriptor = mv_input_file(guard, path, &size, error);
    if (descriptor < 0)
        return mv_error_context(error, "data file %s", path);
    close(descriptor);
    return true;
}

bool mv_header_add_name(mv_header *header, const char *header_path, const char *name,
                        mv_error *error) {
    mv_payload *payload = &header->payload;
    if (!mv_reserve(&payload->files, &payload->file_capacity, payload->file_count + 1,
                    sizeof *payload->files, error))
        return false;
    char *path = mv_path_beside(header_path, name, error);
    if (!path)
        return false;
    payload->files[payload->file_count++] = path;
    payload->name_bytes += strlen(path);
    return payload->name_bytes <= MAX_NAME_BYTES ||
           mv_fail(error, "the paths of its data files exceed the limit of %d MiB",
                   MAX_NAME_BYTES >> 20);
}

bool mv_header_add_file(mv_header *header, const char *header_path, const char *name,
                        mv_error *error) {
    const mv_payload *payload = &header->payload;
    return mv_header_add_name(header, header_path, name, error) &&
           (payload->file_count % FILES_PER_CHECK ||
            try_file(payload->guard, payload->files[payload->file_count - 1], error));
}

bool mv_header_add_warning(mv_header *header, mv_error *error, const char *format, ...) {
    char text[MV_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return mv_reserve((void *)&header->warnings, &header->warning_capacity,
                      header->warning_count + 1, sizeof *header->warnings, error) &&
           (header->warnings[header->warning_count++] = mv_format(error, "%s", text));
}

bool mv_header_add_entry(mv_header *header, mv_series_entry entry, mv_error *error) {
    if (!mv_reserve(&header->entries, &header->entry_capacity, header->entry_count + 1,
                    sizeof entry, error) ||
        (entry.name && !(entry.name = mv_format(error, "%s", entry.name))))
        return false;
    header->entries[header->entry_count++] = entry;
    return true;
}

bool mv_header_add_display(mv_header *header, mv_channel_display display, mv_error *error) {
    if (!mv_reserve(&header->displays, &header->display_capacity, header->display_count + 1,
                    sizeof display, error) ||
        (display.name && !(display.name = mv_format(error, "%s", display.name))))
        return false;
    display.has_range = display.has_range && isfinite(display.range[1] - display.range[0]) &&
                        display.range[0] < display.range[1];
    header->displays[header->display_count++] = display;
    return true;
}

void mv_header_mark_color(mv_header *header, size_t components) {
    header->is_color = components == 3 || components == 4;
    header->has_alpha = components == 4;
}

void mv_header_scale_world(mv_header *header, mv_vec factors) {
    mv_affine scaling = mv_scaling(factors);
    header->placement = mv_compose(&scaling, &header->placement);
}

void mv_header_complete_axes(mv_header *header, int given) {
    mv_vec *axis = header->placement.axis;
    if (given < 2) {
        mv_vec across = mv_cross(mv_vec_of(0, 0, 1), axis[0]);
        axis[1] = mv_length(across) > 0 ? mv_unit(across) : mv_vec_of(0, 1, 0);
    }
    if (given < 3)
        axis[2] = mv_unit(mv_cross(axis[0], axis[1]));
}

bool mv_header_check(const mv_header *header, mv_error *error) {
    double bytes = (double)mv_types[header->type].bytes;
    for (int a = 0; a < header->axis_count; a++)
        bytes *= (double)header->axes[a].size;
    if (bytes > MAX_BYTES && !header->level_count) /* a chunked file may be read in parts */
        return mv_fail(error, "its size comes to %.3g bytes, more than any file holds", bytes);
    return mv_is_invertible(&header->placement) ||
           mv_fail(error, "its placement in space is singular: an axis has no length, is not a "
                          "number, or lies in the plane of the others");
}

size_t mv_overview_level(const mv_header *header) {
    const double enough_voxels = 0x1p20;
    size_t chosen = header->level;
    mv_vec finest =
        mv_vec_of_size(header->level_count ? header->levels[chosen].size : (size_t[3]){0});
    if (finest.x * finest.y * finest.z < enough_voxels)
        return chosen;
    for (size_t level = chosen + 1; level < header->level_count; level++) {
        mv_vec size = mv_vec_of_size(header->levels[level].size);
        if (size.x > 0 && (chosen == header->level || size.x * size.y * size.z >= enough_voxels))
            chosen = level;
    }
    return chosen;
}

mv_affine mv_part_box(const mv_header *header, const mv_level_part *part) {
    mv_affine map = header->levels[part->level].placement;
    map.origin = mv_map_point(&map, mv_sub(mv_vec_of_size(part->first), mv_vec_of(0.5, 0.5, 0.5)));
    return map;
}

mv_bounds mv_part_extent(const mv_header *header, const mv_level_part *part) {
    mv_vec first = mv_vec_of_size(part->first), size = mv_vec_of_size(part->size);
    if (part->level == header->level)
        return (mv_bounds){first, mv_add(first, size)};
    mv_affine map = mv_box_to_box(mv_part_box(header, part),
                                  mv_part_box(header, &(mv_level_part){.level = header->level}));
    return mv_map_bounds(&map, (mv_bounds){.high = size});
}

bool mv_place_box(const mv_header *header, const mv_placement *keys, double unit_mm,
                  mv_affine *box_to_world, mv_error *error) {
    mv_vec factors;
    for (int a = 0; a < 3; a++)
        factors.at[a] = header->is_in_mm[a] ? 1 / unit_mm : 1;
    mv_affine to_units = mv_scaling(factors), map = mv_compose(&to_units, &header->placement);
    if (keys->origin.is_given)
        map.origin = keys->origin.value;
    for (int a = 0; keys->spacing.is_given && a < 3; a++)
        map.axis[a] = mv_scale(mv_unit(header->placement.axis[a]), keys->spacing.value.at[a]);
    map.origin = mv_map_point(&map, mv_vec_of(-0.5, -0.5, -0.5));
    *box_to_world = mv_compose(&keys->transform, &map);
    double voxel = fabs(mv_determinant(box_to_world));
    return (mv_is_invertible(box_to_world) && voxel > 1e-150 && voxel < 1e150) ||
           mv_fail(error, "with this spacing and transform its voxels are flat, or of a size "
                          "outside 1e-50 to 1e50");
}

static size_t bounded_product(size_t a, size_t b) {
    return b && a > SIZE_MAX / 2 / b ? SIZE_MAX / 2 : a * b;
}

size_t mv_header_count(const mv_header *header, mv_axis_role role) {
    size_t count = 1;
    for (int a = 0; a < header->axis_count; a++)
        if (header->axes[a].role == role)
            count = bounded_product(count, header->axes[a].size);
    return count;
}

size_t mv_header_channels(const mv_header *header) {
    return bounded_product(mv_header_count(header, MV_AXIS_CHANNEL),
                           mv_header_count(header, MV_AXIS_TIME));
}

void mv_header_size(const mv_header *header, size_t size[3]) {
    size[0] = size[1] = size[2] = 1;
    for (int a = 0, found = 0; a < header->axis_count; a++)
        if (header->axes[a].role == MV_AXIS_SPACE)
            size[found++] = header->axes[a].size;
}

size_t mv_header_bytes(const mv_header *header) {
    size_t values =
        bounded_product(mv_header_count(header, MV_AXIS_SPACE), mv_header_channels(header));
    return bounded_product(values, mv_types[header->type].bytes);
}

void mv_header_release(mv_header *header) {
    for (size_t i = 0; i < header->payload.file_count; i++)
        free(header->payload.files[i]);
    free(header->payload.files);
    free(header->payload.layout);
    mv_path_list_release(&header->payload.chunk_folders);
    mv_block_sources_release(&header->block_sources);
    free(header->levels);
    free(header->metadata_file);
    for (size_t i = 0; i < header->entry_count; i++)
        free(header->entries[i].name);
    free(header->entries);
    for (size_t i = 0; i < header->display_count; i++)
        free(header->displays[i].name);
    free(header->displays);
    for (size_t i = 0; i < header->warning_count; i++)
        free(header->warnings[i]);
    free((void *)header->warnings);
    for (size_t i = 0; i < header->segment_count; i++)
        free(header->segments[i].name);
    free(header->segments);
    free(header->label_text);
    *header = (mv_header){0};
}

bool mv_choose_series(mv_header *header, const mv_read_options *options, size_t usual,
                      mv_error *error) {
    size_t count = header->entry_count ? header->entry_count : 1;
    header->series = options->has_series ? options->series : usual;
    return header->series < count || mv_fail(error, "series is %zu, but the file has only 0 to %zu",
                                             header->series, count - 1);
}

bool mv_header_add_level(mv_header *header, mv_level level, mv_error *error) {
    if (header->level_count == MV_MAX_LEVELS)
        return mv_fail(error, "it has more than the limit of %d levels", MV_MAX_LEVELS);
    if (!mv_reserve(&header->levels, &header->level_capacity, header->level_count + 1, sizeof level,
                    error))
        return false;
    header->levels[header->level_count++] = level;
    return true;
}

bool mv_check_level(size_t level, size_t count, mv_error *error) {
    return level < count || mv_fail(error, "level is %zu, but the file has only %s%zu", level,
                                    count > 1 ? "0 to " : "level ", count - 1);
}

bool mv_choose_level(mv_header *header, size_t level, mv_error *error) {
    if (!mv_check_level(level, header->level_count, error))
        return false;
    header->level = level;
    header->placement = header->levels[level].placement;
    for (int a = 0; a < 3; a++)
        header->axes[a].size = header->levels[level].size[a];
    return true;
}
