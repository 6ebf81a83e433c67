/* Headerless data, which the scene describes. */
#include <stdio.h>
#include <string.h>

#include "base/binary.h"
#include "format/format.h"

/* The records of a Fortran unformatted file, in which each record lies between two copies of its
 * length. */
typedef struct {
    size_t count; /* 0 if the file is not of this kind */
    bool big_endian;
    size_t fitting;   /* how many records have exactly the length of the voxels */
    size_t starts[2]; /* the offsets of the first two such records */
} fortran_records;

static fortran_records walk_records(mv_bytes file, size_t width, bool big_endian, size_t wanted) {
    fortran_records records = {.big_endian = big_endian};
    for (size_t at = 0; at < file.size; records.count++) {
        size_t left = file.size - at;
        size_t length = left > 2 * width ? mv_unsigned_at(file.bytes + at, width, big_endian) : 0;
        if (!length || length > left - 2 * width ||
            memcmp(file.bytes + at, file.bytes + at + width + length, width) != 0)
            return (fortran_records){0};
        if (length == wanted && records.fitting++ < MV_COUNT(records.starts))
            records.starts[records.fitting - 1] = at + width;
        at += length + 2 * width;
    }
    return records;
}

/* Compilers write markers of 4 bytes, and some older ones of 8. */
static fortran_records find_records(mv_bytes file, size_t wanted) {
    fortran_records records = {0};
    for (size_t kind = 0; kind < 4 && !records.count; kind++)
        records = walk_records(file, kind < 2 ? 4 : 8, kind % 2, wanted);
    return records;
}

/* Suggests which `raw` key to change so that the layout fits a file of `found` bytes. */
static void advise(const mv_raw_layout *layout, size_t bytes, size_t found, char *advice,
                   size_t room) {
    size_t values = bytes / mv_types[layout->type].bytes, expected = layout->offset + bytes;
    char fitting[64] = "";
    for (int type = 0; type < MV_TYPE_COUNT; type++)
        if (layout->offset + values * mv_types[type].bytes == found)
            snprintf(fitting + strlen(fitting), sizeof fitting - strlen(fitting), "%s%s",
                     *fitting ? " or " : "", mv_types[type].name);
    if (*fitting)
        snprintf(advice, room, "%s would fit", fitting);
    else if (found > expected && (found - expected) % bytes == 0)
        snprintf(advice, room, "check raw.size; raw.channels %zu would fit",
                 (found - layout->offset) / bytes * layout->channels);
    else if (found > expected)
        snprintf(advice, room, "check raw.size, or give raw.offset (%zu skips the excess)",
                 found - expected);
    else
        snprintf(advice, room, "check raw.size, and that the file is whole");
}

static bool fail_length(const mv_raw_layout *layout, size_t bytes, size_t found,
                        const fortran_records *records, mv_error *error) {
    char advice[160], channels[40] = "";
    if (records->fitting)
        snprintf(advice, sizeof advice,
                 "%zu of its Fortran records fit, so pick one with raw.offset (%zu, %zu)",
                 records->fitting, records->starts[0], records->starts[1]);
    else if (records->count)
        snprintf(advice, sizeof advice,
                 "none of its %zu Fortran records has that length; check raw.size and raw.type",
                 records->count);
    else
        advise(layout, bytes, found, advice, sizeof advice);
    if (layout->channels > 1)
        snprintf(channels, sizeof channels, " in %zu channels", layout->channels);
    return mv_fail(error, "expected %zu bytes for %zu x %zu x %zu %s%s%s, found %zu; %s",
                   layout->offset + bytes, layout->size[0], layout->size[1], layout->size[2],
                   mv_types[layout->type].name, channels, layout->offset ? " after the offset" : "",
                   found, advice);
}

static bool describe_layout(const mv_raw_layout *layout, mv_header *header, mv_error *error) {
    header->format = "raw";
    header->type = layout->type;
    bool ok = mv_header_add_axis(header, (int64_t)layout->channels, MV_AXIS_CHANNEL, error);
    for (int a = 0; a < 3; a++)
        ok = ok && mv_header_add_axis(header, (int64_t)layout->size[a], MV_AXIS_SPACE, error);
    return ok && mv_header_check(header, error);
}

bool mv_raw_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    const mv_raw_layout *layout = &file->options->raw;
    header->big_endian = layout->big_endian;
    header->payload.is_excerpt = layout->has_offset;
    header->payload.byte_skip = layout->offset;
    if (!describe_layout(layout, header, error))
        return false;
    size_t bytes = mv_header_bytes(header), found = file->whole.size;
    fortran_records records = find_records(file->whole, bytes);
    if (records.fitting == 1 && !layout->has_offset) {
        header->big_endian |= records.big_endian;
        header->payload.is_excerpt = true;
        header->payload.byte_skip = records.starts[0];
        return true;
    }
    if (records.fitting == 1 && records.starts[0] != layout->offset &&
        !mv_header_add_warning(
            header, error,
            "the Fortran record that fits starts at byte %zu, not at raw.offset; "
            "leave that key out to read it",
            records.starts[0]))
        return false;
    if (found == layout->offset + bytes)
        return true;
    if (file->is_gzip) {
        header->payload.encoding = MV_DEFLATE;
        return true;
    }
    /* With an offset, the scene picks a part of a larger file on purpose. */
    return (layout->has_offset && found > layout->offset + bytes) ||
           fail_length(layout, bytes, found, &records, error);
}
