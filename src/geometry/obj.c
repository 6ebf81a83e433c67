/* Wavefront OBJ: its vertices with their colours and normals, its faces and its lines. */
#include <ctype.h>
#include <stdlib.h>

#include "base/lines.h"
#include "base/memory.h"
#include "geometry/formats.h"

typedef struct {
    mv_geometry_builder *builder;
    mv_line_cursor line;
    size_t vertex_total, normal_total; /* in the whole file */
    size_t vertex_count, normal_count; /* so far */
    float (*normals)[3];
    uint32_t *normal_of; /* for each vertex, the index of its normal from 1; 0 until it has one */
    bool has_creases;    /* some vertex has no one normal */
    float (*colors)[3];  /* for each vertex; NULL until one has a colour */
    size_t color_count;
} obj_reader;

/* Under another name, the file must start with nothing but the usual statements. The last line of
 * its start may be cut off. */
static bool recognises(const mv_file_start *head) {
    static const char *const others[] = {"vn", "vt", "f", "l", "o", "g", "s", "mtllib", "usemtl"};
    bool has_vertex = false, is_usual = true;
    mv_line_cursor line = {.rest = mv_start_text(head)};
    while (is_usual && mv_line_next_nonblank(&line, "#") && strpbrk(line.end, "\r\n")) {
        is_usual = mv_line_accept(&line, "v");
        has_vertex |= is_usual;
        for (size_t i = 0; !is_usual && i < MV_COUNT(others); i++)
            is_usual = mv_line_accept(&line, others[i]);
    }
    return (has_vertex && is_usual) || mv_has_ending(head, ".obj");
}

/* Whether the statement has another word. A backslash continues it on the next line. */
static bool has_word(mv_line_cursor *line) {
    while (line->end - line->start == 1 && *line->start == '\\')
        if (!mv_line_next(line))
            return false;
    return line->start < line->end && *line->start != '#';
}

static int take_numbers(mv_line_cursor *line, double *numbers, int most) {
    int count = 0;
    while (count < most && has_word(line) && mv_line_take_decimal(line, &numbers[count]))
        count++;
    return count;
}

static void narrow(float to[3], const double from[3]) {
    for (int a = 0; a < 3; a++)
        to[a] = (float)from[a];
}

static bool read_vertex(obj_reader *reader, mv_error *error) {
    double numbers[6];
    int count = take_numbers(&reader->line, numbers, MV_COUNT(numbers));
    if (count < 3)
        return mv_line_expected(&reader->line, "three numbers after 'v'", error);
    size_t index = reader->vertex_count++;
    memcpy(reader->builder->geometry.positions[index].at, numbers, sizeof(mv_vec));
    if (count < 6)
        return true;
    if (!reader->colors &&
        !(reader->colors = mv_geometry_alloc(reader->vertex_total, sizeof *reader->colors, error)))
        return false;
    narrow(reader->colors[index], numbers + 3);
    reader->color_count++;
    return true;
}

static bool read_normal(obj_reader *reader, mv_error *error) {
    double numbers[3];
    if (take_numbers(&reader->line, numbers, 3) < 3)
        return mv_line_expected(&reader->line, "three numbers after 'vn'", error);
    narrow(reader->normals[reader->normal_count++], numbers);
    return true;
}

/* Indices count from 1, or back from the last item so far. This gives one that counts from 1, or 0
 * if there is no such item. */
static size_t resolve(long index, size_t so_far, size_t total) {
    index += index < 0 ? (long)so_far + 1 : 0;
    return index > 0 && (size_t)index <= total ? (size_t)index : 0;
}

/* Vertices are never split, so a normal that only some of a vertex's corners have is of no use. */
static void assign_normal(obj_reader *reader, size_t vertex, size_t normal) {
    size_t before = reader->normal_of[vertex];
    reader->has_creases |= !normal;
    for (int a = 0; normal && before && a < 3; a++)
        reader->has_creases |= reader->normals[before - 1][a] != reader->normals[normal - 1][a];
    reader->normal_of[vertex] = (uint32_t)normal;
}

/* A corner is v, v/vt, v//vn or v/vt/vn. */
static bool read_corner(obj_reader *reader, mv_error *error) {
    mv_line_cursor *line = &reader->line;
    long indices[3] = {0};
    char *at = (char *)line->start;
    for (int i = 0; i < 3 && (!i || *at == '/'); i++) {
        at += i > 0;
        if (isdigit((unsigned char)at[*at == '-' || *at == '+']))
            indices[i] = strtol(at, &at, 10);
    }
    if (at == line->start || (at < line->end && !isspace((unsigned char)*at) && *at != '\\'))
        return mv_line_expected(line, "a corner such as 7, 7/2, 7//3 or 7/2/3", error);
    line->start = at;
    if (*at != '\\')
        mv_line_take_word(line);
    size_t vertex = resolve(indices[0], reader->vertex_count, reader->vertex_total);
    if (!vertex)
        return mv_fail(
            error, "line %d: it names vertex %ld, but there are %zu vertices, counted from 1",
            line->number, indices[0], indices[0] < 0 ? reader->vertex_count : reader->vertex_total);
    if (reader->normal_of)
        assign_normal(reader, vertex - 1,
                      resolve(indices[2], reader->normal_count, reader->normal_count));
    return mv_geometry_add_corner(reader->builder, (double)(vertex - 1), 0, reader->vertex_total,
                                  error);
}

static bool read_cell(obj_reader *reader, mv_cell_kind kind, mv_error *error) {
    while (has_word(&reader->line))
        if (!read_corner(reader, error))
            return false;
    if (kind == MV_POLYGON && reader->builder->corner_count < 3)
        return mv_fail(error, "line %d: the face has only %zu corners; is the file cut short?",
                       reader->line.number, reader->builder->corner_count);
    return mv_geometry_end_cell(reader->builder, kind, error);
}

static bool read_statement(obj_reader *reader, mv_error *error) {
    mv_line_cursor *line = &reader->line;
    if (*line->start == '#')
        mv_geometry_find_space(reader->builder, line->start, (size_t)(line->end - line->start));
    /* The totals bound the arrays even if the file changes between the two passes. */
    if (reader->vertex_count < reader->vertex_total && mv_line_accept(line, "v"))
        return read_vertex(reader, error);
    if (reader->normal_count < reader->normal_total && mv_line_accept(line, "vn"))
        return read_normal(reader, error);
    if (mv_line_accept(line, "f"))
        return read_cell(reader, MV_POLYGON, error);
    if (mv_line_accept(line, "l"))
        return read_cell(reader, MV_POLYLINE, error);
    return !mv_line_accept(line, "surf") ||
           mv_fail(error, "line %d: it has a free-form surface; export that as polygons",
                   line->number);
}

static bool count_statements(obj_reader *reader, mv_error *error) {
    for (mv_line_cursor line = reader->line; mv_line_next(&line);) {
        if (mv_line_accept(&line, "v"))
            reader->vertex_total++;
        else
            reader->normal_total += mv_line_accept(&line, "vn");
    }
    if (!reader->vertex_total)
        return mv_fail(error, "it is no Wavefront OBJ file: no line starts with 'v'");
    return mv_geometry_add_vertices(reader->builder, reader->vertex_total, error) &&
           (!reader->normal_total ||
            ((reader->normals =
                  mv_geometry_alloc(reader->normal_total, sizeof *reader->normals, error)) &&
             (reader->normal_of =
                  mv_geometry_alloc(reader->vertex_total, sizeof(uint32_t), error))));
}

static bool store_normals(const obj_reader *reader, mv_error *error) {
    mv_geometry *geometry = &reader->builder->geometry;
    if (!reader->normal_of || reader->has_creases || !geometry->triangle_count)
        return true;
    if (!mv_geometry_add_normals(reader->builder, error))
        return false;
    for (size_t i = 0; i < geometry->vertex_count; i++)
        if (reader->normal_of[i])
            memcpy(geometry->normals[i], reader->normals[reader->normal_of[i] - 1],
                   sizeof *reader->normals);
    return true;
}

/* Most programs write colours from 0 to 1, and some from 0 to 255. */
static bool store_colors(const obj_reader *reader, mv_error *error) {
    if (!reader->colors || reader->color_count < reader->vertex_total)
        return true;
    if (!mv_geometry_add_colors(reader->builder, error))
        return false;
    double full = 1;
    for (size_t i = 0; i < 3 * reader->color_count; i++)
        full = reader->colors[i / 3][i % 3] >= 2 ? 255 : full;
    for (size_t i = 0; i < 3 * reader->color_count; i++)
        reader->builder->geometry.colors[i / 3][i % 3] =
            mv_color_byte(reader->colors[i / 3][i % 3], full);
    return true;
}

static bool read_obj(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    const char *start = mv_start_text(&file->head);
    if (*start && strchr("PpLl", *start) && !isalpha((unsigned char)start[1]))
        return mv_fail(error, "this is an MNI object, and not a Wavefront OBJ file; convert it to "
                              "GIFTI, PLY or VTK");
    obj_reader reader = {.builder = builder};
    bool ok = mv_line_open(&reader.line, mv_geometry_contents(file), error) &&
              count_statements(&reader, error);
    while (ok && mv_line_next_nonblank(&reader.line, ""))
        ok = read_statement(&reader, error);
    ok = ok &&
         (reader.vertex_count == reader.vertex_total ||
          mv_fail(error, "a backslash continues a line into one that starts with 'v'")) &&
         store_normals(&reader, error) && store_colors(&reader, error);
    free(reader.normals);
    free(reader.normal_of);
    free(reader.colors);
    return ok;
}

const mv_geometry_format mv_obj_format = {"OBJ", recognises, read_obj, .is_text = true,
                                          .has_no_signature = true};
