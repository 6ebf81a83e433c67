/* FreeSurfer's MGH, and MGZ, which is the same in gzip. All numbers are big-endian. */
#include "base/binary.h"
#include "base/text.h"
#include "format/format.h"

/* Offsets in bytes. */
enum {
    VERSION = 0,
    SIZES = 4,
    TYPE = 20,
    HAS_PLACEMENT = 28,
    SPACING = 30,
    DIRECTIONS = 42,
    CENTRE = 78,
    VOXELS = 284
};

static const struct {
    int code;
    mv_type type;
} types[] = {{0, MV_UINT8}, {1, MV_INT32}, {3, MV_FLOAT32}, {4, MV_INT16}, {10, MV_UINT16}};

static int32_t size_of(const uint8_t *start, size_t axis) {
    return mv_int32_at(start + SIZES + 4 * axis, true);
}

static mv_vec vec_at(const uint8_t *bytes) {
    return mv_vec_at(bytes, MV_FLOAT32, true);
}

/* The format has no signature but its version, 1, above whose low byte FreeSurfer 8 keeps an
 * intent. */
static bool recognises(const mv_file_start *file) {
    int32_t version = mv_int32_at(file->start + VERSION, true);
    bool is_plausible = version >> 16 == 0 && mv_uint32_at(file->start + TYPE, true) <= 10;
    for (size_t a = 0; a < 4; a++)
        is_plausible &= size_of(file->start, a) > 0 && size_of(file->start, a) < 1 << 24;
    return (version & 0xff) == 1 &&
           (is_plausible || mv_ends_with(file->path, ".mgh") || mv_ends_with(file->path, ".mgz"));
}

/* The header gives the place of voxel n / 2 in the scanner's RAS. Without a placement, FreeSurfer
 * takes the slices to be coronal and centred. */
static void read_placement(const uint8_t *start, mv_header *header) {
    mv_affine *map = &header->placement;
    *map = (mv_affine){.axis = {mv_vec_of(-1, 0, 0), mv_vec_of(0, 0, -1), mv_vec_of(0, 1, 0)}};
    bool is_placed = mv_int32_at(start + HAS_PLACEMENT, true) >> 16 > 0;
    mv_vec origin = is_placed ? vec_at(start + CENTRE) : mv_vec_of(0, 0, 0);
    for (size_t a = 0; a < 3; a++) {
        if (is_placed)
            map->axis[a] =
                mv_scale(vec_at(start + DIRECTIONS + 12 * a), vec_at(start + SPACING).at[a]);
        origin = mv_sub(origin, mv_scale(map->axis[a], size_of(start, a) / 2.0));
        header->is_in_mm[a] = true;
    }
    map->origin = origin;
    header->has_spacing = is_placed;
}

static bool read_type(int32_t code, mv_header *header, mv_error *error) {
    for (size_t i = 0; i < MV_COUNT(types); i++) {
        if (types[i].code == code) {
            header->type = types[i].type;
            return true;
        }
    }
    return mv_fail(
        error,
        "its type, %d, is none of 0 (uint8), 1 (int32), 3 (float32), 4 (int16) and 10 (uint16)",
        code);
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    if (file->start_size < VOXELS)
        return mv_fail(error, "too short: it ends within its header");
    for (size_t a = 0; a < 4; a++)
        if (!mv_header_add_axis(header, size_of(file->start, a),
                                a < 3 ? MV_AXIS_SPACE : MV_AXIS_TIME, error))
            return false;
    read_placement(file->start, header);
    header->big_endian = header->may_be_vector = true;
    header->payload.encoding = file->is_gzip ? MV_DEFLATE : MV_PLAIN;
    header->payload.byte_skip = VOXELS;
    header->payload.is_excerpt = true; /* tags follow the voxels */
    return read_type(mv_int32_at(file->start + TYPE, true), header, error);
}

const mv_format_reader mv_mgh_reader = {"MGH", recognises, read_header, .load = mv_payload_load,
                                        .origin = MV_FROM_MEDICINE};
