/* Headerless data, which the scene describes. */
#include <stdio.h>
#include <string.h>

#include "volume/format.h"

static bool fail_length(const mv_raw_layout *layout, size_t expected, size_t found,
                        mv_error *error) {
    const size_t *size = layout->size;
    size_t voxels = size[0] * size[1] * size[2];
    char fitting[64] = "", advice[128];
    for (int type = 0; type < MV_TYPE_COUNT; type++)
        if (layout->offset + voxels * mv_types[type].bytes == found)
            snprintf(fitting + strlen(fitting), sizeof fitting - strlen(fitting), "%s%s",
                     *fitting ? " or " : "", mv_types[type].name);
    if (*fitting)
        snprintf(advice, sizeof advice, "%s would fit", fitting);
    else if (found > expected)
        snprintf(advice, sizeof advice, "check raw.size, or give raw.offset (%zu skips the excess)",
                 found - expected);
    else
        snprintf(advice, sizeof advice, "check raw.size, and that the file is whole");
    return mv_fail(error, "expected %zu bytes for %zu x %zu x %zu %s%s, found %zu; %s", expected,
                   size[0], size[1], size[2], mv_types[layout->type].name,
                   layout->offset ? " after the offset" : "", found, advice);
}

bool mv_raw_header(const mv_probe *file, const mv_raw_layout *layout, mv_header *header,
                   mv_error *error) {
    header->format = "raw";
    header->type = layout->type;
    header->big_endian = layout->big_endian;
    header->payload.is_excerpt = layout->has_offset;
    header->payload.byte_skip = layout->offset;
    for (int a = 0; a < 3; a++)
        if (!mv_header_add_axis(header, (int64_t)layout->size[a], MV_AXIS_SPACE, error))
            return false;
    if (!mv_header_check(header, error))
        return false;
    size_t expected = layout->offset + mv_header_bytes(header), found = file->whole.size;
    if (found == expected)
        return true;
    if (file->is_gzip) {
        header->payload.encoding = MV_DEFLATE;
        return true;
    }
    /* With an offset, the scene picks a part of a larger file on purpose. */
    return (layout->has_offset && found > expected) || fail_length(layout, expected, found, error);
}
