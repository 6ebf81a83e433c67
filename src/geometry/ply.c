/* PLY, as text or binary in either byte order. */
#include <stdlib.h>
#include <strings.h>

#include "base/lines.h"
#include "base/memory.h"
#include "base/words.h"
#include "format/field.h"
#include "geometry/formats.h"

enum { ASCII, LITTLE_ENDIAN_BINARY, BIG_ENDIAN_BINARY };

/* What a property is for. Each of the first three is followed by its further components. */
enum { POSITION = 0, NORMAL = 3, COLOR = 6, CORNER = 10, VALUE, UNUSED };

enum { VERTICES = -1, OTHER_ELEMENT = -2 }; /* beside the kinds of cell */

static const mv_spelling encodings[] = {{"ascii", ASCII},
                                        {"binary_little_endian", LITTLE_ENDIAN_BINARY},
                                        {"binary_big_endian", BIG_ENDIAN_BINARY}};
static const mv_spelling types[] = {
    {"char", MV_INT8},       {"uchar", MV_UINT8},     {"short", MV_INT16},   {"ushort", MV_UINT16},
    {"int", MV_INT32},       {"uint", MV_UINT32},     {"float", MV_FLOAT32}, {"double", MV_FLOAT64},
    {"int8", MV_INT8},       {"uint8", MV_UINT8},     {"int16", MV_INT16},   {"uint16", MV_UINT16},
    {"int32", MV_INT32},     {"uint32", MV_UINT32},   {"int64", MV_INT64},   {"uint64", MV_UINT64},
    {"float32", MV_FLOAT32}, {"float64", MV_FLOAT64},
};
static const mv_spelling element_kinds[] = {{"vertex", VERTICES},
                                            {"face", MV_POLYGON},
                                            {"tristrips", MV_TRIANGLE_STRIP},
                                            {"edge", MV_POLYLINE}};
static const mv_spelling vertex_roles[] = {
    {"x", POSITION},        {"y", POSITION + 1},          {"z", POSITION + 2},
    {"nx", NORMAL},         {"ny", NORMAL + 1},           {"nz", NORMAL + 2},
    {"red", COLOR},         {"green", COLOR + 1},         {"blue", COLOR + 2},
    {"diffuse_red", COLOR}, {"diffuse_green", COLOR + 1}, {"diffuse_blue", COLOR + 2},
    {"alpha", COLOR + 3},
};
static const char *const corner_names[] = {"vertex_indices", "vertex_index", "vertex1", "vertex2"};

typedef struct {
    const char *name;
    mv_type type, count_type;
    bool is_list;
    int role;
    double *values; /* where a VALUE goes; NULL if it is left out */
} ply_property;

typedef struct {
    const char *name;
    int kind;
    size_t count;
    size_t first_property, end_property;
} ply_element;

typedef struct {
    mv_geometry_builder *builder;
    int encoding; /* -1 until the header gives it */
    ply_element *elements;
    ply_property *properties;
    size_t element_count, element_room, property_count, property_room;
    size_t vertex_count;
    unsigned roles; /* a bit for each role that a property has */
    mv_bytes rest;  /* of the binary data */
    mv_line_cursor line;
} ply_reader;

static bool recognises(const mv_file_start *head) {
    return mv_starts_with_text(head, "ply") && strchr(" \t\r\n", mv_start_text(head)[3]);
}

static const char *next_word(char **text) {
    const char *word = mv_next_word(text);
    return word ? word : "";
}

static bool choose(mv_names spellings, const char *what, const char *word, int *meaning,
                   mv_error *error) {
    const mv_spelling *found = mv_spelling_find(spellings, word);
    *meaning = found ? found->meaning : 0;
    return found || mv_fail_unknown(error, what, word, spellings);
}

static bool add_element(ply_reader *reader, char *text, mv_error *error) {
    const char *name = next_word(&text);
    const mv_spelling *kind = mv_spelling_find(MV_NAMES(element_kinds), name);
    long count;
    if (!mv_parse_integers(text, &count, 1) || count < 0)
        return mv_fail(error, "expected the count of element '%.40s', found '%.40s'", name, text);
    if (kind && kind->meaning == VERTICES) {
        if (reader->vertex_count || reader->roles & (1 << POSITION))
            return mv_fail(error, "it has a second element 'vertex'");
        reader->vertex_count = (size_t)count;
    }
    if (!mv_reserve(&reader->elements, &reader->element_room, reader->element_count + 1,
                    sizeof *reader->elements, error))
        return false;
    reader->elements[reader->element_count++] =
        (ply_element){name, kind ? kind->meaning : OTHER_ELEMENT, (size_t)count,
                      reader->property_count, reader->property_count};
    return true;
}

static int role_of(const ply_element *element, const ply_property *property) {
    if (element->kind != VERTICES)
        return element->kind != OTHER_ELEMENT &&
                       mv_names_find(MV_NAMES(corner_names), property->name) >= 0
                   ? CORNER
                   : UNUSED;
    const mv_spelling *role = mv_spelling_find(MV_NAMES(vertex_roles), property->name);
    return property->is_list ? UNUSED : role ? role->meaning : VALUE;
}

static bool add_property(ply_reader *reader, char *text, mv_error *error) {
    if (!reader->element_count)
        return mv_fail(error, "a property comes before any element");
    ply_element *element = &reader->elements[reader->element_count - 1];
    const char *word = next_word(&text);
    bool is_list = strcasecmp(word, "list") == 0;
    int type, count_type = MV_UINT8;
    if ((is_list && !choose(MV_NAMES(types), "type", next_word(&text), &count_type, error)) ||
        !choose(MV_NAMES(types), "type", is_list ? next_word(&text) : word, &type, error) ||
        !mv_reserve(&reader->properties, &reader->property_room, reader->property_count + 1,
                    sizeof *reader->properties, error))
        return false;
    ply_property property = {mv_trim(text), (mv_type)type, (mv_type)count_type, .is_list = is_list};
    property.role = role_of(element, &property);
    reader->roles |= 1U << property.role;
    reader->properties[reader->property_count++] = property;
    element->end_property++;
    return true;
}

/* Any other line is taken for a comment, since some programs write those without the keyword. */
static bool read_header_line(ply_reader *reader, char *text, mv_error *error) {
    mv_geometry_find_space(reader->builder, text, strlen(text));
    const char *keyword = next_word(&text);
    if (strcasecmp(keyword, "format") == 0)
        return choose(MV_NAMES(encodings), "format", next_word(&text), &reader->encoding, error);
    if (strcasecmp(keyword, "element") == 0)
        return add_element(reader, text, error);
    return strcasecmp(keyword, "property") != 0 || add_property(reader, text, error);
}

static bool has_three(const ply_reader *reader, int first_role) {
    return (reader->roles >> first_role & 7) == 7;
}

static bool read_header(ply_reader *reader, mv_lines *lines, mv_error *error) {
    for (char *text; (text = mv_lines_next(lines));) {
        if (strcasecmp(text, "end_header") == 0)
            return (reader->encoding >= 0 || mv_fail(error, "its header has no line 'format'")) &&
                   (has_three(reader, POSITION) ||
                    mv_fail(error, "it has no element 'vertex' with the properties x, y and z"));
        if (!read_header_line(reader, text, error))
            return mv_error_context(error, "line %d", lines->number);
    }
    return mv_fail(error, "too short: its header has no line 'end_header'");
}

/* A number in text takes a digit and a space at the least, and the last needs no space. */
static bool check_counts(const ply_reader *reader, mv_error *error) {
    mv_bytes rest = {reader->rest.bytes, reader->rest.size + (reader->encoding == ASCII)};
    for (size_t e = 0; e < reader->element_count; e++) {
        const ply_element *element = &reader->elements[e];
        size_t least = 0;
        bool has_corners = false;
        for (size_t p = element->first_property; p < element->end_property; p++) {
            const ply_property *property = &reader->properties[p];
            mv_type first = property->is_list ? property->count_type : property->type;
            least += reader->encoding == ASCII ? 2 : mv_types[first].bytes;
            has_corners |= property->role == CORNER;
        }
        if (element->kind == MV_POLYGON && element->count && !has_corners)
            return mv_fail(error, "its faces have no property 'vertex_indices'");
        if (!mv_check_room(rest, (double)element->count, least, "items", error))
            return mv_error_context(error, "element '%.40s'", element->name);
        rest = mv_bytes_after(rest, element->count * least);
    }
    return true;
}

/* A part of a normal or of a colour is no more than a value. */
static bool add_vertices(ply_reader *reader, mv_error *error) {
    mv_geometry_builder *builder = reader->builder;
    bool has_normals = has_three(reader, NORMAL), has_colors = has_three(reader, COLOR);
    bool ok = mv_geometry_add_vertices(builder, reader->vertex_count, error) &&
              (!has_normals || mv_geometry_add_normals(builder, error)) &&
              (!has_colors || mv_geometry_add_colors(builder, error));
    for (size_t p = 0; ok && p < reader->property_count; p++) {
        ply_property *property = &reader->properties[p];
        if (property->role >= NORMAL && property->role < CORNER &&
            !(property->role < COLOR ? has_normals : has_colors))
            property->role = VALUE;
        ok = property->role != VALUE ||
             mv_geometry_add_array(builder, property->name, &property->values, error);
    }
    return ok;
}

static bool read_number(ply_reader *reader, mv_type type, double *number, mv_error *error) {
    if (reader->encoding == ASCII) {
        mv_line_cursor *line = &reader->line;
        if (line->start < line->end || mv_line_next_nonblank(line, "#"))
            return mv_line_take_decimal(line, number) || mv_line_expected(line, "a number", error);
    } else if (reader->rest.size >= mv_types[type].bytes) {
        *number = mv_number_at(reader->rest.bytes, type, reader->encoding == BIG_ENDIAN_BINARY);
        reader->rest = mv_bytes_after(reader->rest, mv_types[type].bytes);
        return true;
    }
    return mv_fail(error, "too short: the file ends here");
}

static void store_for_vertex(mv_geometry *geometry, const ply_property *property, size_t vertex,
                             double number) {
    int role = property->role;
    if (role < NORMAL)
        geometry->positions[vertex].at[role - POSITION] = number;
    else if (role < COLOR)
        geometry->normals[vertex][role - NORMAL] = (float)number;
    else if (role < CORNER)
        geometry->colors[vertex][role - COLOR] =
            mv_color_byte(number, mv_is_float(property->type)   ? 1
                                  : property->type == MV_UINT16 ? UINT16_MAX
                                                                : UINT8_MAX);
    else if (property->values)
        property->values[vertex] = number;
}

static bool read_property(ply_reader *reader, const ply_element *element,
                          const ply_property *property, size_t item, mv_error *error) {
    double count = 1, number;
    if (property->is_list && !read_number(reader, property->count_type, &count, error))
        return false;
    if (!(count >= 0 && count <= MV_MAX_VERTICES && count == (double)(size_t)count))
        return mv_fail(error, "%g is not the length of a list", count);
    bool ok = true;
    for (size_t i = (size_t)count; ok && i--;) {
        if (!read_number(reader, property->type, &number, error))
            return false;
        if (property->role != CORNER)
            store_for_vertex(&reader->builder->geometry, property, item, number);
        else if (element->kind == MV_TRIANGLE_STRIP && number == -1)
            ok = mv_geometry_end_cell(reader->builder, MV_TRIANGLE_STRIP, error);
        else
            ok = mv_geometry_add_corner(reader->builder, number, 0, reader->vertex_count, error);
    }
    return ok;
}

/* In text each item ends a line, which shows up a header whose counts or properties are wrong. */
static bool read_item(ply_reader *reader, const ply_element *element, size_t item,
                      mv_error *error) {
    for (size_t p = element->first_property; p < element->end_property; p++)
        if (!read_property(reader, element, &reader->properties[p], item, error))
            return false;
    if (reader->line.start != reader->line.end && *reader->line.start != '#')
        return mv_line_expected(&reader->line, "no more numbers than the header lists", error);
    reader->line.start = reader->line.end;
    return element->kind < 0 ||
           mv_geometry_end_cell(reader->builder, (mv_cell_kind)element->kind, error);
}

static bool read_elements(ply_reader *reader, mv_error *error) {
    for (size_t e = 0; e < reader->element_count; e++) {
        const ply_element *element = &reader->elements[e];
        for (size_t i = 0; element->end_property > element->first_property && i < element->count;
             i++)
            if (!read_item(reader, element, i, error))
                return mv_error_context(error, "%.40s %zu of %zu", element->name, i + 1,
                                        element->count);
    }
    return true;
}

static bool read_ply(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    ply_reader reader = {builder, .encoding = -1};
    mv_lines lines;
    if (!mv_lines_open(&lines, mv_geometry_contents(file), error))
        return false;
    bool ok = read_header(&reader, &lines, error);
    reader.rest = mv_bytes_after(lines.file, lines.offset);
    if (ok && reader.encoding == ASCII) {
        ok = mv_line_open(&reader.line, reader.rest, error);
        reader.line.number = lines.number;
    }
    ok = ok && check_counts(&reader, error) && add_vertices(&reader, error) &&
         read_elements(&reader, error);
    free(reader.elements);
    free(reader.properties);
    return mv_lines_close(&lines, error) && ok;
}

const mv_geometry_format mv_ply_format = {"PLY", recognises, read_ply, .is_text = true};
