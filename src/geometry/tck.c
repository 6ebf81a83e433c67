/* MRtrix's tracks, which are in RAS millimetres. */
#include <strings.h>

#include "base/words.h"
#include "format/field.h"
#include "geometry/formats.h"

static const struct {
    const char *name;
    mv_type type;
    bool big_endian;
} datatypes[] = {{"Float32LE", MV_FLOAT32, false}, {"Float32BE", MV_FLOAT32, true},
                 {"Float64LE", MV_FLOAT64, false}, {"Float64BE", MV_FLOAT64, true},
                 {"Float32", MV_FLOAT32, false},   {"Float64", MV_FLOAT64, false}};

typedef struct {
    int datatype; /* a row of `datatypes` */
    long offset;  /* of the data; 0 if the header does not give it */
} tck_header;

static bool recognises(const mv_file_start *head) {
    return mv_starts_with_text(head, "mrtrix tracks");
}

/* A line without a colon continues the value before it. */
static bool read_field(tck_header *header, char *line, mv_error *error) {
    char *colon = strchr(line, ':');
    if (!colon)
        return true;
    *colon = '\0';
    const char *key = mv_trim(line), *value = mv_trim(colon + 1);
    if (strcasecmp(key, "datatype") == 0)
        return mv_names_choose(MV_NAMES(datatypes), "datatype", value, &header->datatype, error);
    return strcasecmp(key, "file") != 0 ||
           (*value == '.' && mv_parse_integers(value + 1, &header->offset, 1)) ||
           mv_fail(error, "expected a dot and an offset after 'file:', found '%.40s'", value);
}

static bool read_header(mv_lines *lines, tck_header *header, mv_error *error) {
    for (char *line; (line = mv_lines_next(lines));) {
        if (strcasecmp(line, "END") == 0) {
            header->offset = header->offset ? header->offset : (long)lines->offset;
            return header->offset >= (long)lines->offset ||
                   mv_fail(error, "its data is said to start at byte %ld, within its header",
                           header->offset);
        }
        if (!read_field(header, line, error))
            return mv_error_context(error, "line %d", lines->number);
    }
    return mv_fail(error, "too short: its header has no line 'END'");
}

/* A point of NaN ends a line, and an infinite one the file. The header's count is often false. */
static bool read_points(mv_bytes data, mv_type type, bool big_endian, mv_geometry_builder *builder,
                        mv_error *error) {
    size_t stride = 3 * mv_types[type].bytes, end = 0, count = 0;
    for (;; end += stride) {
        if (end + stride > data.size)
            return mv_fail(error, "too short: it ends after %zu points, without its end mark",
                           count);
        double x = mv_number_at(data.bytes + end, type, big_endian);
        if (isinf(x))
            break;
        count += !isnan(x);
    }
    mv_vec *positions = mv_geometry_add_vertices(builder, count, error);
    bool ok = positions != NULL;
    for (size_t at = 0, filled = 0; ok && at < end && filled < count; at += stride) {
        positions[filled] = mv_vec_at(data.bytes + at, type, big_endian);
        if (isnan(positions[filled].x))
            ok = mv_geometry_end_line(builder, filled, error);
        else
            filled++;
    }
    return ok && mv_geometry_end_line(builder, count, error);
}

static bool read_tck(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file);
    tck_header header = {0};
    mv_lines lines;
    if (!mv_lines_open(&lines, contents, error))
        return false;
    bool ok = read_header(&lines, &header, error);
    builder->geometry.has_space = builder->geometry.is_in_mm = true;
    return mv_lines_close(&lines, error) && ok &&
           read_points(mv_bytes_after(contents, (size_t)header.offset),
                       datatypes[header.datatype].type, datatypes[header.datatype].big_endian,
                       builder, error);
}

const mv_geometry_format mv_tck_format = {"TCK", recognises, .read = read_tck};
