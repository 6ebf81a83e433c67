/* MetaImage: .mha and .mhd, plain and compressed. */
#include <string.h>
#include <strings.h>

#include "base/words.h"
#include "format/field.h"
#include "format/format.h"

enum { MAX_DIMENSIONS = 6 };

typedef enum {
    OBJECT,
    DIMENSIONS,
    SIZES,
    TYPE,
    CHANNELS,
    SPACING,
    ELEMENT_SIZE,
    OFFSET,
    MATRIX,
    ELEMENT_ORIGIN,
    ELEMENT_DIRECTION,
    BIG_ENDIAN_ORDER,
    BINARY,
    COMPRESSED,
    HEADER_SIZE,
    DATA_FILE,
    KEY_COUNT,
} key_id;

static const mv_spelling keys[] = {
    {"ObjectType", OBJECT},
    {"NDims", DIMENSIONS},
    {"DimSize", SIZES},
    {"ElementType", TYPE},
    {"ElementNumberOfChannels", CHANNELS},
    {"ElementSpacing", SPACING},
    {"ElementSize", ELEMENT_SIZE},
    {"Offset", OFFSET},
    {"TransformMatrix", MATRIX},
    {"ElementOrigin", ELEMENT_ORIGIN},
    {"ElementDirection", ELEMENT_DIRECTION},
    {"BinaryDataByteOrderMSB", BIG_ENDIAN_ORDER},
    {"BinaryData", BINARY},
    {"CompressedData", COMPRESSED},
    {"HeaderSize", HEADER_SIZE},
    {"ElementDataFile", DATA_FILE},
    {"Position", OFFSET},
    {"Origin", OFFSET},
    {"Orientation", MATRIX},
    {"Rotation", MATRIX},
    {"ElementByteOrderMSB", BIG_ENDIAN_ORDER},
};

static const mv_spelling types[] = {
    {"MET_CHAR", MV_INT8},         {"MET_UCHAR", MV_UINT8},   {"MET_SHORT", MV_INT16},
    {"MET_USHORT", MV_UINT16},     {"MET_INT", MV_INT32},     {"MET_UINT", MV_UINT32},
    {"MET_LONG", MV_INT32},        {"MET_ULONG", MV_UINT32},  {"MET_LONG_LONG", MV_INT64},
    {"MET_ULONG_LONG", MV_UINT64}, {"MET_FLOAT", MV_FLOAT32}, {"MET_DOUBLE", MV_FLOAT64},
};

static const mv_spelling truths[] = {{"True", true}, {"False", false}, {"T", true},
                                     {"F", false},   {"1", true},      {"0", false}};

static bool collect_fields(mv_lines *lines, mv_field *fields, mv_error *error) {
    for (char *line; !fields[DATA_FILE].text && (line = mv_lines_next(lines));) {
        char *equals = strpbrk(line, "=:");
        if (!equals)
            continue;
        *equals = '\0';
        int row = mv_names_find(MV_NAMES(keys), mv_trim(line));
        if (row >= 0)
            fields[keys[row].meaning] =
                (mv_field){mv_trim(equals + 1), keys[row].name, lines->number};
    }
    static const key_id required[] = {DIMENSIONS, SIZES, TYPE, DATA_FILE};
    for (size_t i = 0; i < MV_COUNT(required); i++)
        if (!fields[required[i]].text)
            return mv_fail(error, "the header has no %s%s", keys[required[i]].name,
                           fields[DATA_FILE].text ? " before ElementDataFile, which ends it" : "");
    return !fields[OBJECT].text || strcasecmp(fields[OBJECT].text, "Image") == 0 ||
           mv_field_fail(&fields[OBJECT], error, "a %.40s is not an image", fields[OBJECT].text);
}

static bool read_axes(const mv_field *fields, long *count, mv_header *header, mv_error *error) {
    long channels = 1, sizes[MAX_DIMENSIONS];
    if (!mv_field_integer(&fields[DIMENSIONS], 1, MAX_DIMENSIONS, count, error) ||
        !mv_field_integer(&fields[CHANNELS], 1, MV_MAX_SIDE, &channels, error) ||
        !mv_header_add_axis(header, channels, MV_AXIS_CHANNEL, error))
        return false;
    if (!mv_parse_integers(fields[SIZES].text, sizes, (int)*count))
        return mv_field_fail(&fields[SIZES], error, "expected %ld whole numbers", *count);
    for (int a = 0; a < *count; a++)
        if (!mv_header_add_axis(header, sizes[a], a < 3 ? MV_AXIS_SPACE : MV_AXIS_TIME, error))
            return mv_field_context(&fields[SIZES], error);
    header->may_be_vector = true;
    return true;
}

static bool read_frame(const mv_field *origin, const mv_field *directions, int count,
                       mv_affine *frame, mv_error *error) {
    double offset[MAX_DIMENSIONS] = {0}, matrix[MAX_DIMENSIONS * MAX_DIMENSIONS] = {0};
    for (int a = 0; a < count; a++)
        matrix[a * count + a] = 1;
    if (!mv_field_numbers(origin, count, offset, error) ||
        !mv_field_numbers(directions, count * count, matrix, error))
        return false;
    *frame = mv_scaling(mv_vec_of(1, 1, 1));
    for (int a = 0; a < count && a < 3; a++) {
        frame->origin.at[a] = offset[a];
        for (int c = 0; c < count && c < 3; c++)
            frame->axis[a].at[c] = matrix[a * count + c];
    }
    return true;
}

/* Version 1 of the format places the voxels in their object, and the object in the world. Version 0
 * has only the second step. */
static bool read_placement(const mv_field *fields, int count, mv_header *header, mv_error *error) {
    const mv_field *sizes = &fields[fields[SPACING].text ? SPACING : ELEMENT_SIZE];
    double spacing[MAX_DIMENSIONS] = {1, 1, 1};
    mv_affine in_object, in_world;
    if (!mv_field_numbers(sizes, count, spacing, error) ||
        !read_frame(&fields[OFFSET], &fields[MATRIX], count, &in_world, error) ||
        !read_frame(&fields[ELEMENT_ORIGIN], &fields[ELEMENT_DIRECTION], count, &in_object, error))
        return false;
    for (int a = 0; a < 3; a++)
        in_object.axis[a] = mv_scale(in_object.axis[a], spacing[a]);
    header->placement = mv_compose(&in_world, &in_object);
    header->has_spacing = sizes->text != NULL;
    mv_header_scale_world(header, mv_vec_of(-1, -1, 1));
    mv_header_complete_axes(header, count < 3 ? count : 3);
    return true;
}

static bool read_storage(const mv_field *fields, mv_header *header, mv_error *error) {
    int type = 0, big_endian = false, is_binary = true, is_compressed = false;
    long skip = 0;
    if (mv_ends_with(fields[TYPE].text, "_ARRAY"))
        fields[TYPE].text[strlen(fields[TYPE].text) - strlen("_ARRAY")] = '\0';
    if (!mv_field_choice(&fields[TYPE], MV_NAMES(types), &type, error) ||
        !mv_field_choice(&fields[BIG_ENDIAN_ORDER], MV_NAMES(truths), &big_endian, error) ||
        !mv_field_choice(&fields[BINARY], MV_NAMES(truths), &is_binary, error) ||
        !mv_field_choice(&fields[COMPRESSED], MV_NAMES(truths), &is_compressed, error) ||
        !mv_field_integer(&fields[HEADER_SIZE], -1, MV_LARGEST_SKIP, &skip, error))
        return false;
    header->type = (mv_type)type;
    if (type == MV_UINT8)
        mv_header_mark_color(header, mv_header_count(header, MV_AXIS_CHANNEL));
    header->big_endian = big_endian;
    header->payload.encoding = !is_binary ? MV_ASCII : is_compressed ? MV_DEFLATE : MV_PLAIN;
    header->payload.start = skip > 0 ? (size_t)skip : 0;
    header->payload.is_excerpt = skip != 0;
    header->payload.is_at_end = skip < 0;
    return true;
}

static bool read_data_file(const char *path, const mv_field *field, mv_lines *lines,
                           mv_header *header, mv_error *error) {
    if (strcasecmp(field->text, "LOCAL") == 0) {
        if (!header->payload.start)
            header->payload.start = lines->offset;
        return true;
    }
    for (char *line; mv_is_file_list(field->text) && (line = mv_lines_next(lines));)
        if (*line && !mv_header_add_file(header, path, line, error))
            return false;
    /* A pattern that names no last file has one for each step of the last axis. */
    return mv_field_data_file(field, path, header->axes[header->axis_count - 1].size, header,
                              error);
}

static bool recognises(const mv_file_start *file) {
    const char *start = (const char *)file->start;
    return !file->is_gzip && strchr(start, '=') &&
           (strcasestr(start, "NDims") || strcasestr(start, "ObjectType") ||
            mv_ends_with(file->path, ".mha") || mv_ends_with(file->path, ".mhd"));
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    mv_field fields[KEY_COUNT] = {{0}};
    mv_lines lines;
    long count;
    if (!mv_lines_open(&lines, file->whole, error))
        return false;
    bool ok = collect_fields(&lines, fields, error) && read_axes(fields, &count, header, error) &&
              read_placement(fields, (int)count, header, error) &&
              read_storage(fields, header, error) &&
              read_data_file(file->path, &fields[DATA_FILE], &lines, header, error);
    return mv_lines_close(&lines, error) && ok;
}

const mv_format_reader mv_metaimage_reader = {"MetaImage", recognises, read_header,
                                              .load = mv_payload_load, .origin = MV_FROM_MEDICINE};
