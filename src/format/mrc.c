/* MRC and CCP4 maps of electron microscopy and crystallography: plain, or in gzip or bzip2. */
#include "base/binary.h"
#include "base/exact.h"
#include "base/text.h"
#include "format/array.h"
#include "format/decompress.h"
#include "format/format.h"

enum { HEADER_BYTES = 1024, IMOD_SIGNATURE = 1146047817, BIG_ENDIAN_STAMP = 0x11 };

/* The header's fields, as indices of its words of four bytes. */
enum {
    SIZES = 0, /* columns, rows and sections */
    MODE = 3,
    STARTS = 4,    /* the indices of the first column, row and section */
    INTERVALS = 7, /* how many steps make each edge of the unit cell */
    CELL_LENGTHS = 10,
    CELL_ANGLES = 13,
    EDGES = 16, /* the cell edges, from 1, along which columns, rows and sections run */
    SPACE_GROUP = 22,
    EXTRA_BYTES = 23,
    IMOD_STAMP = 38,
    IMOD_FLAGS = 39,
    ORIGIN = 49,
    SIGNATURE = 52,
    MACHINE_STAMP = 53,
};

#define MM_PER_ANGSTROM 1e-7

typedef struct {
    uint8_t bytes[HEADER_BYTES];
    size_t size; /* less than all if the file is cut short */
    mv_encoding encoding;
    bool big_endian;
} map_header;

static int32_t integer(const map_header *map, size_t word) {
    return mv_int32_at(map->bytes + 4 * word, map->big_endian);
}

static double real(const map_header *map, size_t word) {
    return mv_float32_at(map->bytes + 4 * word, map->big_endian);
}

static bool has_signature(const map_header *map) {
    return memcmp(map->bytes + (size_t)4 * SIGNATURE, "MAP", 3) == 0;
}

/* The cell edge, from 0, along which an axis of the voxels runs. Some old programs leave all three
 * unset. */
static uint32_t edge_of(const map_header *map, size_t axis) {
    bool is_set = integer(map, EDGES) || integer(map, EDGES + 1) || integer(map, EDGES + 2);
    return is_set ? (uint32_t)integer(map, EDGES + axis) - 1 : (uint32_t)axis;
}

static bool has_three_edges(const map_header *map) {
    unsigned edges = 0;
    for (size_t a = 0; a < 3; a++)
        edges |= edge_of(map, a) < 3 ? 1U << edge_of(map, a) : 0;
    return edges == 7;
}

static bool is_plausible(const map_header *map) {
    bool ok = has_three_edges(map) && (uint32_t)integer(map, MODE) <= 101;
    for (size_t a = 0; a < 3; a++)
        ok &= integer(map, SIZES + a) > 0 && integer(map, SIZES + a) < 1 << 24;
    return ok;
}

/* The stamp of the byte order is often missing or wrong, so it counts only if both orders make
 * sense or neither does. */
static void read_map_header(const mv_file_start *file, map_header *map) {
    *map =
        (map_header){.size = file->start_size, .encoding = file->is_gzip ? MV_DEFLATE : MV_PLAIN};
    memcpy(map->bytes, file->start, HEADER_BYTES);
    if (mv_is_bzip2(file->whole) && mv_ends_with(file->path, ".bz2")) {
        map->encoding = MV_BZIP2;
        map->size = mv_bunzip_start(file->whole, map->bytes, HEADER_BYTES);
    }
    bool suits_little = is_plausible(map);
    map->big_endian = true;
    map->big_endian = is_plausible(map) == suits_little
                          ? map->bytes[(size_t)4 * MACHINE_STAMP] == BIG_ENDIAN_STAMP
                          : !suits_little;
}

static bool has_map_name(const char *path) {
    static const char *const endings[] = {".mrc", ".mrcs", ".map", ".ccp4", ".rec", ".st", ".ali"};
    static const char *const compressions[] = {"", ".gz", ".bz2"};
    for (size_t i = 0; i < MV_COUNT(endings) * MV_COUNT(compressions); i++) {
        char ending[16];
        snprintf(ending, sizeof ending, "%s%s", endings[i % MV_COUNT(endings)],
                 compressions[i / MV_COUNT(endings)]);
        if (mv_ends_with(path, ending))
            return true;
    }
    return false;
}

/* Old maps have no signature, and other formats may have its letters by chance. So two of three
 * signs must agree. */
static bool recognises(const mv_file_start *file) {
    map_header map;
    read_map_header(file, &map);
    int signs = has_signature(&map) + is_plausible(&map);
    return signs == 2 || (signs == 1 && has_map_name(file->path));
}

static bool read_type(const map_header *map, mv_header *header, mv_error *error) {
    int32_t mode = integer(map, MODE);
    /* Bytes were unsigned before the format had a signature, and are in IMOD unless a flag is set.
     */
    bool has_unsigned_bytes = !has_signature(map) || (integer(map, IMOD_STAMP) == IMOD_SIGNATURE &&
                                                      !(integer(map, IMOD_FLAGS) & 1));
    header->payload.is_half = mode == 12;
    if (mode == 0)
        header->type = has_unsigned_bytes ? MV_UINT8 : MV_INT8;
    else if (mode == 1 || mode == 6)
        header->type = mode == 1 ? MV_INT16 : MV_UINT16;
    else if (mode == 2 || mode == 12)
        header->type = MV_FLOAT32;
    else
        return mv_fail(error, "its mode is %d%s; mvrender reads modes 0, 1, 2, 6 and 12", mode,
                       mode == 3 || mode == 4 ? ", for complex values" : "");
    return true;
}

/* A space group of 401 to 630 marks a stack of volumes, each of as many sections as the cell has
 * intervals along z. */
static bool read_axes(const map_header *map, mv_header *header, mv_error *error) {
    int32_t sections = integer(map, SIZES + 2), depth = integer(map, INTERVALS + 2),
            group = integer(map, SPACE_GROUP);
    bool is_stack = group >= 401 && group <= 630 && depth > 0 && sections % depth == 0;
    return mv_header_add_axis(header, integer(map, SIZES), MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, integer(map, SIZES + 1), MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, is_stack ? depth : sections, MV_AXIS_SPACE, error) &&
           (!is_stack || mv_header_add_axis(header, sections / depth, MV_AXIS_TIME, error));
}

/* The directions of the cell's edges: the first along x, and the second in the xy plane. An angle
 * that is unset counts as a right angle. */
static void find_directions(const map_header *map, mv_vec directions[3]) {
    double angles[3];
    for (size_t a = 0; a < 3; a++)
        angles[a] = real(map, CELL_ANGLES + a) > 0 && real(map, CELL_ANGLES + a) < 180
                        ? real(map, CELL_ANGLES + a)
                        : 90;
    directions[0] = mv_vec_of(1, 0, 0);
    directions[1] = mv_vec_of(mv_cos_degrees(angles[2]), mv_sin_degrees(angles[2]), 0);
    double x = mv_cos_degrees(angles[1]),
           y = (mv_cos_degrees(angles[0]) - x * directions[1].x) / directions[1].y;
    directions[2] = mv_vec_of(x, y, sqrt(1 - x * x - y * y));
}

/* The length of a step along a cell edge, in angstroms; 0 if the header gives none. */
static double step_along(const map_header *map, size_t edge) {
    double length = real(map, CELL_LENGTHS + edge);
    return length > 0 && integer(map, INTERVALS + edge) > 0
               ? length / integer(map, INTERVALS + edge)
               : 0;
}

/* An edge without a step, such as z of a single image, takes the first one's. The origin and the
 * starts each say where the first voxel lies, so only one of them counts. */
static void read_placement(const map_header *map, mv_header *header) {
    mv_vec directions[3], starts, origin;
    find_directions(map, directions);
    header->has_spacing = step_along(map, 0) > 0;
    for (size_t a = 0; a < 3; a++) {
        size_t edge = edge_of(map, a);
        double step = step_along(map, step_along(map, edge) > 0 ? edge : 0);
        header->placement.axis[a] = mv_scale(directions[edge], header->has_spacing ? step : 1);
        header->is_in_mm[a] = header->has_spacing;
        starts.at[a] = integer(map, STARTS + a);
        origin.at[a] = real(map, ORIGIN + a);
    }
    bool has_origin = isnormal(mv_length(origin));
    header->placement.origin = has_origin ? origin : mv_map_direction(&header->placement, starts);
    if (header->has_spacing)
        mv_header_scale_world(header, mv_vec_of(MM_PER_ANGSTROM, MM_PER_ANGSTROM, MM_PER_ANGSTROM));
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    map_header map;
    read_map_header(file, &map);
    if (map.size < HEADER_BYTES)
        return mv_fail(error, "too short: it ends within its header");
    if (!has_three_edges(&map))
        return mv_fail(error, "its axes are %d, %d and %d, and must be 1, 2 and 3 in some order",
                       integer(&map, EDGES), integer(&map, EDGES + 1), integer(&map, EDGES + 2));
    if (integer(&map, EXTRA_BYTES) < 0)
        return mv_fail(error, "its extended header has a length of %d", integer(&map, EXTRA_BYTES));
    header->big_endian = map.big_endian;
    header->payload.encoding = map.encoding;
    header->payload.byte_skip = HEADER_BYTES + (size_t)integer(&map, EXTRA_BYTES);
    read_placement(&map, header);
    return read_type(&map, header, error) && read_axes(&map, header, error);
}

const mv_format_reader mv_mrc_reader = {"MRC", recognises, read_header, .load = mv_array_load,
                                        .origin = MV_FROM_ELECTRON_MICROSCOPY};
