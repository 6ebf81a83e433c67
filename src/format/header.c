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

const char *mv_modality_name(mv_modality modality) {
    static const char *const names[] = {"unknown", "CT", "MR", "PET", "NM", "dose", "other"};
    return names[modality];
}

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

bool mv_header_add_file(mv_header *header, const char *header_path, const char *name,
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
    if (payload->name_bytes > MAX_NAME_BYTES)
        return mv_fail(error, "the paths of its data files exceed the limit of %d MiB",
                       MAX_NAME_BYTES >> 20);
    return payload->file_count % FILES_PER_CHECK || try_file(payload->guard, path, error);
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
    if (bytes > MAX_BYTES)
        return mv_fail(error, "its size comes to %.3g bytes, more than any file holds", bytes);
    return mv_is_invertible(&header->placement) ||
           mv_fail(error, "its placement in space is singular: an axis has no length, is not a "
                          "number, or lies in the plane of the others");
}

size_t mv_header_count(const mv_header *header, mv_axis_role role) {
    size_t count = 1;
    for (int a = 0; a < header->axis_count; a++)
        if (header->axes[a].role == role)
            count *= header->axes[a].size;
    return count;
}

size_t mv_header_channels(const mv_header *header) {
    return mv_header_count(header, MV_AXIS_CHANNEL) * mv_header_count(header, MV_AXIS_TIME);
}

void mv_header_size(const mv_header *header, size_t size[3]) {
    size[0] = size[1] = size[2] = 1;
    for (int a = 0, found = 0; a < header->axis_count; a++)
        if (header->axes[a].role == MV_AXIS_SPACE)
            size[found++] = header->axes[a].size;
}

size_t mv_header_bytes(const mv_header *header) {
    return mv_types[header->type].bytes * mv_header_count(header, MV_AXIS_SPACE) *
           mv_header_channels(header);
}

void mv_header_release(mv_header *header) {
    for (size_t i = 0; i < header->payload.file_count; i++)
        free(header->payload.files[i]);
    free(header->payload.files);
    free(header->payload.layout);
    free(header->payload.chunk_folder);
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
