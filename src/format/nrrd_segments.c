/* NRRD: the key:=value pairs in which 3D Slicer describes a segmentation. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "base/words.h"
#include "format/nrrd.h"

enum { MAX_SEGMENTS = 1 << 16 };

static const mv_spelling segment_keys[] = {
    {"ID", SEGMENT_ID},       {"Name", SEGMENT_NAME},
    {"Color", SEGMENT_COLOR}, {"DefaultColor", SEGMENT_OLD_COLOR},
    {"Layer", SEGMENT_LAYER}, {"LabelValue", SEGMENT_LABEL},
};

static void take_general(mv_segmentation *pairs, const char *key, const char *value) {
    pairs->is_described = true;
    pairs->has_old_layout |= strcasecmp(key, "Extent") == 0;
    if (strcasecmp(key, "MasterRepresentation") == 0 ||
        strcasecmp(key, "SourceRepresentation") == 0)
        pairs->is_fractional = strcasestr(value, "Fractional") != NULL;
}

bool mv_nrrd_take_pair(mv_segmentation *pairs, const char *key, char *value, int line,
                       mv_error *error) {
    static const char general[] = "Segmentation_", one[] = "Segment";
    if (strncasecmp(key, general, strlen(general)) == 0)
        take_general(pairs, key + strlen(general), value);
    if (strncasecmp(key, one, strlen(one)) != 0 || !isdigit((unsigned char)key[strlen(one)]))
        return true;
    char *end;
    size_t index = strtoul(key + strlen(one), &end, 10);
    const mv_spelling *part =
        *end == '_' ? mv_spelling_find(MV_NAMES(segment_keys), end + 1) : NULL;
    if (!part)
        return true;
    if (index >= MAX_SEGMENTS)
        return mv_fail(error, "line %d: %.40s is beyond the limit of %d segments", line, key,
                       MAX_SEGMENTS);
    if (!mv_reserve(&pairs->segments, &pairs->capacity, index + 1, sizeof *pairs->segments, error))
        return false;
    for (; pairs->count <= index; pairs->count++)
        pairs->segments[pairs->count] = (mv_segment_fields){0};
    pairs->segments[index].fields[part->meaning] = (mv_field){mv_trim(value), key, line};
    pairs->segments[index].is_given = pairs->is_described = true;
    return true;
}

/* NRRD writes a backslash and a line end as \\ and \n. */
static bool read_name(const mv_field *field, mv_label *label, mv_error *error) {
    if (!field->text || !*field->text)
        return true;
    size_t length = 0;
    for (const char *c = field->text; *c; c++) {
        bool is_escape = *c == '\\' && (c[1] == '\\' || c[1] == 'n');
        c += is_escape;
        field->text[length++] = (char)(is_escape && *c == 'n' ? ' ' : *c);
    }
    label->name = mv_decode_unicode((mv_bytes){(const uint8_t *)field->text, length}, error);
    return label->name || mv_field_context(field, error);
}

static bool read_color(const mv_field *field, mv_label *label, mv_error *error) {
    label->has_color = field->text && *field->text;
    if (!label->has_color)
        return true;
    bool ok = mv_parse_numbers(field->text, label->color, 4) >= 3;
    label->color[3] = 1;
    for (int c = 0; c < 3; c++)
        ok &= label->color[c] >= 0 && label->color[c] <= 1;
    return ok || mv_field_fail(field, error, "expected red, green and blue in 0..1, found '%.60s'",
                               field->text);
}

static bool read_segment(const mv_field *fields, size_t index, bool has_layers, mv_label *label,
                         mv_error *error) {
    /* Before segments shared layers, each was label 1 in a layer of its own. */
    long number = 1, layer = has_layers || !fields[SEGMENT_LABEL].text ? (long)index : 0;
    if (!mv_field_integer(&fields[SEGMENT_LABEL], -MV_LARGEST_SKIP, MV_LARGEST_SKIP, &number,
                          error) ||
        !mv_field_integer(&fields[SEGMENT_LAYER], 0, MAX_SEGMENTS, &layer, error))
        return false;
    *label = (mv_label){.number = number, .layer = (size_t)layer};
    return read_color(&fields[fields[SEGMENT_COLOR].text ? SEGMENT_COLOR : SEGMENT_OLD_COLOR],
                      label, error) &&
           read_name(&fields[fields[SEGMENT_NAME].text ? SEGMENT_NAME : SEGMENT_ID], label, error);
}

bool mv_nrrd_read_segments(const mv_segmentation *pairs, const char *path, mv_header *header,
                           mv_error *error) {
    if (!pairs->is_described && !mv_ends_with(path, ".seg.nrrd") &&
        !mv_ends_with(path, ".seg.nhdr"))
        return true;
    if (pairs->has_old_layout)
        return mv_fail(error, "this segmentation has the layout of an early 3D Slicer "
                              "(Segmentation_Extent); open it in Slicer and save it again");
    if (pairs->is_described && mv_header_count(header, MV_AXIS_SPACE) == 1)
        return mv_fail(error, "this segmentation is empty: Slicer then saves one voxel, which has "
                              "no place in space; leave the file out");
    if (pairs->is_fractional) {
        return mv_header_add_warning(
            header, error,
            "it is a fractional labelmap, whose voxels are fractions and not "
            "labels; for labels, make Binary labelmap its source "
            "representation in Slicer");
    }
    if (mv_header_count(header, MV_AXIS_CHANNEL) > MAX_SEGMENTS)
        return mv_fail(error, "this segmentation has more than the limit of %d layers",
                       MAX_SEGMENTS);
    header->is_label_map = true;
    header->is_color = header->has_alpha = false;
    header->has_layers = mv_header_count(header, MV_AXIS_CHANNEL) > 1;
    header->segments = mv_alloc(pairs->count, sizeof *header->segments, error);
    bool ok = header->segments != NULL;
    for (size_t i = 0; ok && i < pairs->count; i++)
        if (pairs->segments[i].is_given)
            ok = read_segment(pairs->segments[i].fields, i, header->has_layers,
                              &header->segments[header->segment_count++], error);
    return ok;
}
