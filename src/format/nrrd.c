/* NRRD, attached or detached: the header's lines, and what they say about the stored bytes. */
#include "format/nrrd.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/words.h"
#include "format/format.h"

enum { IGNORED = NRRD_FIELD_COUNT };

static const mv_spelling field_names[] = {
    {"dimension", NRRD_DIMENSION},
    {"type", NRRD_TYPE},
    {"sizes", NRRD_SIZES},
    {"encoding", NRRD_ENCODING},
    {"endian", NRRD_ENDIAN},
    {"data file", NRRD_DATA_FILE},
    {"line skip", NRRD_LINE_SKIP},
    {"byte skip", NRRD_BYTE_SKIP},
    {"space", NRRD_SPACE},
    {"space directions", NRRD_SPACE_DIRECTIONS},
    {"space origin", NRRD_SPACE_ORIGIN},
    {"space units", NRRD_SPACE_UNITS},
    {"spacings", NRRD_SPACINGS},
    {"axis mins", NRRD_AXIS_MINS},
    {"axis maxs", NRRD_AXIS_MAXS},
    {"centers", NRRD_CENTERS},
    {"centerings", NRRD_CENTERS},
    {"kinds", NRRD_KINDS},
    {"units", NRRD_UNITS},
    {"labels", NRRD_LABELS},
    {"space dimension", NRRD_SPACE_DIMENSION},
    {"content", IGNORED},
    {"number", IGNORED},
    {"block size", IGNORED},
    {"thicknesses", IGNORED},
    {"min", IGNORED},
    {"max", IGNORED},
    {"old min", IGNORED},
    {"old max", IGNORED},
    {"sample units", IGNORED},
    {"measurement frame", IGNORED},
};

static const mv_spelling types[] = {
    {"int8", MV_INT8},
    {"uint8", MV_UINT8},
    {"int16", MV_INT16},
    {"uint16", MV_UINT16},
    {"int32", MV_INT32},
    {"uint32", MV_UINT32},
    {"int64", MV_INT64},
    {"uint64", MV_UINT64},
    {"float", MV_FLOAT32},
    {"double", MV_FLOAT64},
    {"float32", MV_FLOAT32},
    {"float64", MV_FLOAT64},
    {"int8_t", MV_INT8},
    {"signed char", MV_INT8},
    {"uint8_t", MV_UINT8},
    {"uchar", MV_UINT8},
    {"unsigned char", MV_UINT8},
    {"int16_t", MV_INT16},
    {"short", MV_INT16},
    {"short int", MV_INT16},
    {"signed short", MV_INT16},
    {"signed short int", MV_INT16},
    {"uint16_t", MV_UINT16},
    {"ushort", MV_UINT16},
    {"unsigned short", MV_UINT16},
    {"unsigned short int", MV_UINT16},
    {"int32_t", MV_INT32},
    {"int", MV_INT32},
    {"signed int", MV_INT32},
    {"uint32_t", MV_UINT32},
    {"uint", MV_UINT32},
    {"unsigned int", MV_UINT32},
    {"int64_t", MV_INT64},
    {"long long", MV_INT64},
    {"long long int", MV_INT64},
    {"signed long long", MV_INT64},
    {"signed long long int", MV_INT64},
    {"uint64_t", MV_UINT64},
    {"ulonglong", MV_UINT64},
    {"unsigned long long", MV_UINT64},
    {"unsigned long long int", MV_UINT64},
};

static const mv_spelling encodings[] = {
    {"raw", MV_PLAIN},   {"gzip", MV_DEFLATE}, {"gz", MV_DEFLATE},
    {"bzip2", MV_BZIP2}, {"bz2", MV_BZIP2},    {"ascii", MV_ASCII},
    {"text", MV_ASCII},  {"txt", MV_ASCII},    {"hex", MV_HEX},
};

static const mv_spelling byte_orders[] = {{"little", false}, {"big", true}};

static bool take_field(char *line, int number, mv_field *fields, mv_segmentation *pairs,
                       mv_error *error) {
    char *colon = strchr(line, ':');
    char *sign = strstr(line, ":=");
    bool is_pair = sign != NULL;
    if (!colon)
        return mv_fail(error, "line %d: expected 'field: value', or a blank line before the data",
                       number);
    /* A field's colon has a space after it, so one without belongs to the key of a pair. */
    if (is_pair && colon[1] != ' ') {
        *sign = '\0';
        char *key = mv_trim(line);
        if (strncasecmp(key, "axis ", 5) == 0 && mv_ends_with(key, " index type"))
            fields[NRRD_SEQUENCE] = (mv_field){key, key, number};
        return mv_nrrd_take_pair(pairs, key, sign + 2, number, error);
    }
    *colon = '\0';
    const mv_spelling *name = mv_spelling_find(MV_NAMES(field_names), line);
    if (!name && !is_pair) {
        mv_fail_unknown(error, "field", line, MV_NAMES(field_names));
        return mv_error_context(error, "line %d", number);
    }
    if (!name || name->meaning == IGNORED)
        return true;
    mv_field *field = &fields[name->meaning];
    char *text = mv_trim(colon + 1);
    if (field->text && strcmp(field->text, text) != 0)
        return mv_fail(error, "line %d: %s is already given on line %d", number, name->name,
                       field->line);
    *field = (mv_field){text, name->name, number};
    return true;
}

/* Whether a header field comes next. Somebody may have typed a blank line within the header, and
 * voxel data never starts like a field. */
static bool is_field_ahead(const mv_lines *lines) {
    enum { FURTHEST = 512 };
    char ahead[FURTHEST] = "", *at = ahead;
    mv_bytes rest = mv_bytes_after(lines->file, lines->offset);
    memcpy(ahead, rest.bytes, rest.size < FURTHEST ? rest.size : FURTHEST - 1);
    while (*(at += strspn(at, " \t\r\n")) == '#')
        at += strcspn(at, "\r\n");
    char *colon = at;
    while (isalnum((unsigned char)*colon) || *colon == ' ' || *colon == '_')
        colon++;
    if (*colon != ':')
        return false;
    *colon = '\0';
    return mv_spelling_find(MV_NAMES(field_names), at) ||
           (colon[1] == '=' && strncasecmp(at, "Segment", strlen("Segment")) == 0);
}

static bool collect_fields(const char *path, mv_lines *lines, mv_field *fields,
                           mv_segmentation *pairs, mv_header *header, mv_error *error) {
    char *line = mv_lines_next(lines);
    while (line && !*line)
        line = mv_lines_next(lines);
    static const char *const versions[] = {"NRRD00.01", "NRRD0001", "NRRD0002",
                                           "NRRD0003",  "NRRD0004", "NRRD0005"};
    if (!line || mv_names_find(MV_NAMES(versions), line) < 0)
        return mv_fail(error, "unknown version '%.12s'; NRRD0001 to NRRD0005 are read",
                       line ? line : "");
    const mv_field *data_file = &fields[NRRD_DATA_FILE];
    while ((line = mv_lines_next(lines))) {
        /* A blank line ends the header only where the data, or free text, can follow it. */
        if (!*line && data_file->text && !mv_is_file_list(data_file->text) &&
            !is_field_ahead(lines))
            break;
        bool has_skip = fields[NRRD_LINE_SKIP].text || fields[NRRD_BYTE_SKIP].text;
        if (!*line && !data_file->text && !mv_ends_with(path, ".nhdr") &&
            (has_skip || !is_field_ahead(lines)))
            break;
        if (!*line || *line == '#')
            continue;
        if (data_file->text && mv_is_file_list(data_file->text)
                ? !mv_header_add_file(header, path, line, error)
                : !take_field(line, lines->number, fields, pairs, error))
            return false;
    }
    return true;
}

static bool require(const mv_field *fields, mv_nrrd_field_id id, mv_error *error) {
    return fields[id].text ||
           mv_fail(error, "the header has no '%s' field before its end or first blank line",
                   field_names[id].name);
}

static bool read_storage(const mv_field *fields, mv_header *header, mv_error *error) {
    int type = 0, encoding = 0, big_endian = false;
    long line_skip = 0, byte_skip = 0;
    if (!require(fields, NRRD_TYPE, error) || !require(fields, NRRD_ENCODING, error) ||
        !mv_field_choice(&fields[NRRD_TYPE], MV_NAMES(types), &type, error) ||
        !mv_field_choice(&fields[NRRD_ENCODING], MV_NAMES(encodings), &encoding, error) ||
        !mv_field_integer(&fields[NRRD_LINE_SKIP], 0, MV_LARGEST_SKIP, &line_skip, error) ||
        !mv_field_integer(&fields[NRRD_BYTE_SKIP], -1, MV_LARGEST_SKIP, &byte_skip, error))
        return false;
    if (mv_types[type].bytes > 1 && encoding != MV_ASCII &&
        !(require(fields, NRRD_ENDIAN, error) &&
          mv_field_choice(&fields[NRRD_ENDIAN], MV_NAMES(byte_orders), &big_endian, error)))
        return false;
    if (byte_skip < 0 && (encoding == MV_ASCII || encoding == MV_HEX))
        return mv_field_fail(&fields[NRRD_BYTE_SKIP], error, "-1 has no meaning for text");
    header->type = (mv_type)type;
    header->big_endian = big_endian;
    header->payload.encoding = (mv_encoding)encoding;
    header->payload.line_skip = (size_t)line_skip;
    header->payload.byte_skip = byte_skip < 0 ? 0 : (size_t)byte_skip;
    header->payload.is_excerpt = byte_skip != 0;
    header->payload.is_at_end = byte_skip < 0;
    return true;
}

static bool read_shape(const mv_field *fields, mv_header *header, mv_error *error) {
    long count = 0, sizes[MV_MAX_AXES];
    if (!require(fields, NRRD_DIMENSION, error) || !require(fields, NRRD_SIZES, error))
        return false;
    if (!mv_field_integer(&fields[NRRD_DIMENSION], 1, MV_MAX_AXES, &count, error))
        return false;
    if (!mv_parse_integers(fields[NRRD_SIZES].text, sizes, (int)count))
        return mv_field_fail(&fields[NRRD_SIZES], error, "expected %ld whole numbers", count);
    return mv_nrrd_read_space(fields, sizes, (int)count, header, error);
}

static bool recognises(const mv_file_start *file) {
    const char *start = (const char *)file->start;
    return !file->is_gzip && strncasecmp(start + strspn(start, "\ufeff \r\n"), "NRRD", 4) == 0;
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    mv_field fields[NRRD_FIELD_COUNT] = {{0}};
    mv_segmentation pairs = {0};
    mv_lines lines;
    if (!mv_lines_open(&lines, file->whole, error))
        return false;
    bool ok = collect_fields(file->path, &lines, fields, &pairs, header, error) &&
              read_storage(fields, header, error) && read_shape(fields, header, error) &&
              mv_nrrd_read_segments(&pairs, file->path, header, error);
    if (ok && fields[NRRD_DATA_FILE].text)
        ok = mv_field_data_file(&fields[NRRD_DATA_FILE], file->path, 0, header, error);
    else
        header->payload.start = lines.offset;
    free(pairs.segments);
    return mv_lines_close(&lines, error) && ok;
}

const mv_format_reader mv_nrrd_reader = {"NRRD", recognises, read_header, .load = mv_payload_load,
                                         .origin = MV_FROM_MEDICINE};
