/* Imaris: an HDF5 file with an array of z, y and x for each level, time and channel. The arrays are
 * padded to whole chunks. The group DataSet holds them, and DataSetInfo describes them; further
 * images have a number after both names. */
#include <stdlib.h>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "format/hdf5_file.h"

#define IMAGE_GROUP "DataSet"

enum { X_AXIS, Y_AXIS, Z_AXIS, CHANNEL_AXIS, TIME_AXIS };
enum { LONGEST_GROUP = 32, NAME_BYTES = 192 };

typedef struct {
    char text[NAME_BYTES];
} object_name;

static object_name channel_name(const char *group, size_t level, size_t time, size_t channel,
                                const char *member) {
    object_name name;
    snprintf(name.text, sizeof name.text, "%s/ResolutionLevel %zu/TimePoint %zu/Channel %zu%s",
             group, level, time, channel, member);
    return name;
}

static object_name info_name(const char *group, const char *member) {
    object_name name;
    snprintf(name.text, sizeof name.text, "DataSetInfo%s/%s", group + strlen(IMAGE_GROUP), member);
    return name;
}

bool mv_is_imaris_image(const mv_hdf5_file *file, const char *group) {
    return strncmp(group, IMAGE_GROUP, strlen(IMAGE_GROUP)) == 0 &&
           strlen(group) <= LONGEST_GROUP &&
           mv_hdf5_count_members(file, channel_name(group, 0, 0, 0, "").text) >= 0;
}

/* Counts the groups "KIND 0", "KIND 1" and so on of a parent, up to the first that is missing. */
static bool count_groups(const mv_hdf5_file *file, const char *parent, const char *kind,
                         size_t *count, mv_header *header, mv_error *error) {
    char name[2 * NAME_BYTES];
    for (*count = 0;; ++*count) {
        snprintf(name, sizeof name, "%s/%s %zu", parent, kind, *count);
        if (mv_hdf5_count_members(file, name) < 0)
            break;
    }
    return mv_hdf5_count_members(file, parent) <= (long)*count ||
           mv_header_add_warning(header, error, "%s is missing, so no later one is read", name);
}

/* The extents are the outer edges of the voxels. Without a unit they are in micrometres. */
static void place_level(const mv_hdf5_file *file, const char *group, mv_level *level,
                        mv_header *header) {
    object_name image = info_name(group, "Image");
    char unit[MV_HDF5_TEXT_BYTES];
    double mm = mv_hdf5_text(file, image.text, "Unit", unit) && *unit ? mv_unit_in_mm(unit) : 1e-3;
    for (int a = 0; a < 3; a++) {
        static const char *const names[3][2] = {
            {"ExtMin0", "ExtMax0"}, {"ExtMin1", "ExtMax1"}, {"ExtMin2", "ExtMax2"}};
        double low, high;
        bool is_stated = mv_hdf5_numbers(file, image.text, names[a][0], &low, 1) == 1 &&
                         mv_hdf5_numbers(file, image.text, names[a][1], &high, 1) == 1 &&
                         low != high;
        if (!is_stated) {
            low = -0.5;
            high = low + (double)(header->level_count ? header->levels : level)->size[a];
        }
        header->has_spacing |= is_stated;
        header->is_in_mm[a] = header->has_spacing && mm;
        double scale = header->is_in_mm[a] ? mm : 1,
               spacing = (high - low) / (double)level->size[a];
        level->placement.axis[a].at[a] = spacing * scale;
        level->placement.origin.at[a] = (low + spacing / 2) * scale;
    }
}

static bool measure_level(const mv_hdf5_array *array, const char *channel, mv_level *level,
                          mv_error *error) {
    static const char *const names[] = {"ImageSizeX", "ImageSizeY", "ImageSizeZ"};
    if (array->chunks.axis_count != 3)
        return mv_fail(error, "it has %d axes instead of 3", array->chunks.axis_count);
    for (int a = 0; a < 3; a++) {
        double stored = (double)array->chunks.size[2 - a], size;
        if (mv_hdf5_numbers(array->file, channel, names[a], &size, 1) != 1)
            size = stored;
        if (!(size >= 1 && size <= fmin(stored, MV_MAX_SIDE) && size == floor(size)))
            return mv_fail(error, "%s is %g, but must be from 1 to %g", names[a], size,
                           fmin(stored, MV_MAX_SIDE));
        level->size[a] = (size_t)size;
    }
    return true;
}

static bool add_level(mv_hdf5_file *file, const char *group, mv_header *header, mv_error *error) {
    object_name data = channel_name(group, header->level_count, 0, 0, "/Data");
    mv_hdf5_array array;
    mv_level level = {0};
    bool ok = mv_hdf5_open_array(file, data.text, &array, error) &&
              measure_level(&array, channel_name(group, header->level_count, 0, 0, "").text, &level,
                            error) &&
              mv_hdf5_find_storage(&array, error) && mv_hdf5_add_files(&array, header, error);
    for (int a = 0; ok && a < 3; a++)
        level.chunk_size[a] = array.chunks.chunk_size[2 - a];
    if (!header->level_count)
        header->type = array.chunks.type;
    mv_hdf5_close_array(&array);
    if (!ok)
        return mv_error_context(error, "%s", data.text);
    place_level(file, group, &level, header);
    return mv_header_add_level(header, level, error);
}

static bool add_display(const mv_hdf5_file *file, const char *group, mv_header *header,
                        mv_error *error) {
    char member[32], text[MV_HDF5_TEXT_BYTES];
    snprintf(member, sizeof member, "Channel %zu", header->display_count);
    object_name channel = info_name(group, member);
    mv_channel_display display = {0};
    display.has_range = mv_hdf5_numbers(file, channel.text, "ColorRange", display.range, 2) == 2;
    display.has_color = mv_hdf5_numbers(file, channel.text, "Color", display.color, 3) == 3;
    for (int i = 0; i < 3; i++)
        display.has_color &= display.color[i] >= 0 && display.color[i] <= 1;
    if (mv_hdf5_text(file, channel.text, "Name", text) && *text &&
        !(display.name = mv_decode_unicode((mv_bytes){(uint8_t *)text, strlen(text)}, error)))
        return false;
    bool ok = mv_header_add_display(header, display, error);
    free(display.name);
    return ok;
}

bool mv_imaris_header(mv_hdf5_file *file, const char *group, mv_header *header, mv_error *error) {
    header->format = "Imaris";
    char level[NAME_BYTES], time[NAME_BYTES];
    snprintf(level, sizeof level, "%s/ResolutionLevel 0", group);
    snprintf(time, sizeof time, "%s/ResolutionLevel 0/TimePoint 0", group);
    size_t levels, times, channels;
    bool ok = count_groups(file, group, "ResolutionLevel", &levels, header, error) &&
              count_groups(file, level, "TimePoint", &times, header, error) &&
              count_groups(file, time, "Channel", &channels, header, error);
    while (ok && header->level_count < levels)
        ok = add_level(file, group, header, error);
    for (int a = X_AXIS; ok && a <= Z_AXIS; a++)
        ok = mv_header_add_axis(header, 1, MV_AXIS_SPACE, error); /* the chosen level sizes them */
    ok = ok && mv_header_add_axis(header, (int64_t)channels, MV_AXIS_CHANNEL, error) &&
         mv_header_add_axis(header, (int64_t)times, MV_AXIS_TIME, error);
    while (ok && header->display_count < channels)
        ok = add_display(file, group, header, error);
    return ok;
}

bool mv_imaris_read_box(mv_hdf5_file *file, const mv_header *header, const mv_box *box,
                        const mv_context *context, uint8_t *voxels, mv_error *error) {
    static const int header_axes[] = {Z_AXIS, Y_AXIS, X_AXIS};
    const mv_hdf5_layout *layout = header->payload.layout;
    mv_array_region region = mv_region_of_box(box, header_axes, 3, voxels);
    for (size_t t = 0; t < box->size[TIME_AXIS]; t++) {
        for (size_t c = 0; c < box->size[CHANNEL_AXIS]; c++) {
            object_name data = channel_name(layout->name, box->level, box->first[TIME_AXIS] + t,
                                            box->first[CHANNEL_AXIS] + c, "/Data");
            if (!mv_hdf5_read_region(file, data.text, header->type, 3, &region, context, error))
                return false;
            region.voxels += region.size[0] * region.stride[0] * mv_types[header->type].bytes;
        }
    }
    return true;
}
