/* STL, binary and ASCII. Its normals are ignored, and corners at one place become one vertex. */
#include <ctype.h>
#include <stdlib.h>

#include "base/lines.h"
#include "geometry/formats.h"

/* Offsets and sizes in bytes. */
enum { COUNT = 80, FIRST_FACET = 84, FACET_BYTES = 50, VECTOR_BYTES = 12 };

static uint64_t hash_position(mv_vec position) {
    uint64_t hash = 0, bits;
    for (int a = 0; a < 3; a++) {
        double coordinate = position.at[a] + 0.0; /* no -0 */
        memcpy(&bits, &coordinate, sizeof bits);
        hash = (hash ^ hash >> 29 ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash ^ hash >> 32;
}

/* Merges the vertices that lie at one place, keeping the order in which they first come. */
static bool weld(mv_geometry *geometry, mv_error *error) {
    size_t count = geometry->vertex_count, slot_count = 2;
    while (slot_count < count + count / 2)
        slot_count *= 2;
    uint32_t *slots = mv_geometry_alloc(slot_count, sizeof *slots, error); /* an index, from 1 */
    uint32_t *merged = slots ? mv_geometry_alloc(count, sizeof *merged, error) : NULL, kept = 0;
    for (size_t i = 0; merged && i < count; i++) {
        mv_vec position = geometry->positions[i];
        if (!mv_is_finite_vertex(position))
            position = mv_vec_of(INFINITY, INFINITY, INFINITY); /* NaN would equal nothing */
        size_t slot = hash_position(position) & (slot_count - 1);
        for (; slots[slot]; slot = (slot + 1) & (slot_count - 1)) {
            mv_vec other = geometry->positions[slots[slot] - 1];
            if (other.x == position.x && other.y == position.y && other.z == position.z)
                break;
        }
        if (!slots[slot]) {
            geometry->positions[kept++] = position;
            slots[slot] = kept;
        }
        merged[i] = slots[slot] - 1;
    }
    for (size_t i = 0; merged && i < geometry->triangle_count; i++)
        for (int c = 0; c < 3; c++)
            geometry->triangles[i][c] = merged[geometry->triangles[i][c]];
    geometry->vertex_count = kept;
    bool ok = merged != NULL;
    free(slots);
    free(merged);
    return ok;
}

static bool add_corner(mv_geometry_builder *builder, mv_vec position, mv_error *error) {
    size_t index = builder->geometry.vertex_count;
    return mv_geometry_add_point(builder, position, NULL, error) &&
           mv_geometry_add_corner(builder, (double)index, 0, index + 1, error);
}

static bool has_control_bytes(const mv_file_start *head) {
    size_t size = head->start_size;
    while (size > FIRST_FACET && head->start[size - 1] < ' ') /* text may be padded */
        size--;
    for (size_t i = 0; i < size; i++)
        if (head->start[i] < ' ' && !isspace(head->start[i]))
            return true;
    return false;
}

/* The format has no signature, but its length follows from its count. A gzip stream ends with the
 * length of its contents. */
static bool is_binary(const mv_file_start *head) {
    mv_bytes whole = head->whole;
    size_t count = mv_uint32_at(head->start + COUNT, false);
    size_t size = head->is_gzip ? mv_uint32_at(whole.bytes + whole.size - 4, false) : whole.size;
    return (count && size == FIRST_FACET + FACET_BYTES * count) ||
           ((mv_has_ending(head, ".stl") || mv_starts_with_text(head, "solid")) &&
            has_control_bytes(head));
}

static bool read_binary(const mv_geometry_file *file, mv_geometry_builder *builder,
                        mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file), facets = mv_bytes_after(contents, FIRST_FACET);
    if (contents.size < FIRST_FACET)
        return mv_fail(error, "too short: it ends within its header");
    size_t count = mv_uint32_at(contents.bytes + COUNT, false);
    if (!mv_check_room(facets, (double)count, FACET_BYTES, "triangles", error))
        return false;
    if (facets.size >= (count + 1) * FACET_BYTES && (!count || facets.size % FACET_BYTES == 0))
        return mv_fail(error, "its header gives %zu triangles, but it has the bytes of %zu", count,
                       facets.size / FACET_BYTES);
    mv_geometry_find_space(builder, contents.bytes, COUNT);
    bool ok = true;
    for (const uint8_t *facet = facets.bytes; ok && count--; facet += FACET_BYTES) {
        for (size_t c = 1; ok && c <= 3; c++)
            ok = add_corner(builder, mv_vec_at(facet + c * VECTOR_BYTES, MV_FLOAT32, false), error);
        ok = ok && mv_geometry_end_cell(builder, MV_POLYGON, error);
    }
    return ok && weld(&builder->geometry, error);
}

static bool is_ascii(const mv_file_start *head) {
    return mv_starts_with_text(head, "solid") &&
           (mv_has_ending(head, ".stl") || strcasestr(mv_start_text(head), "facet"));
}

static bool read_statement(mv_line_cursor *line, mv_geometry_builder *builder, mv_error *error) {
    mv_vec position;
    if (mv_line_accept(line, "vertex"))
        return (mv_line_take_decimals(line, position.at, 3) == 3 ||
                mv_line_expected(line, "three numbers after 'vertex'", error)) &&
               add_corner(builder, position, error);
    if (mv_line_accept(line, "endloop") || mv_line_accept(line, "endfacet") ||
        mv_line_accept(line, "end"))
        return (!builder->corner_count || builder->corner_count >= 3 ||
                mv_fail(error, "line %d: the facet has only %zu corners", line->number,
                        builder->corner_count)) &&
               mv_geometry_end_cell(builder, MV_POLYGON, error);
    if (mv_line_accept(line, "normal") || mv_line_accept(line, "color")) {
        mv_line_take_decimals(line, position.at, 3);
        return true;
    }
    return mv_line_accept(line, "facet") || mv_line_accept(line, "outer") ||
           mv_line_accept(line, "loop") ||
           mv_line_expected(line, "a keyword such as facet or vertex", error);
}

/* A file may hold several solids. A solid's name is the rest of its line. */
static bool read_ascii(const mv_geometry_file *file, mv_geometry_builder *builder,
                       mv_error *error) {
    mv_line_cursor line;
    if (!mv_line_open(&line, mv_geometry_contents(file), error))
        return false;
    bool ok = true, is_ended = false;
    while (ok && mv_line_next_nonblank(&line, "#\x1a")) {
        is_ended = strncasecmp(line.start, "endsolid", 8) == 0 ||
                   strncasecmp(line.start, "end solid", 9) == 0;
        if (is_ended || strncasecmp(line.start, "solid", 5) == 0)
            mv_geometry_find_space(builder, line.start, (size_t)(line.end - line.start));
        else
            while (ok && line.start < line.end)
                ok = read_statement(&line, builder, error);
    }
    if (ok ? !is_ended : error->fault == MV_BAD_INPUT && !*line.rest)
        return mv_fail(error, "too short: it ends at line %d without 'endsolid'", line.number);
    return ok && mv_geometry_end_cell(builder, MV_POLYGON, error) &&
           weld(&builder->geometry, error);
}

const mv_geometry_format mv_binary_stl_format = {"STL", is_binary, .read = read_binary,
                                                 .has_no_signature = true};
const mv_geometry_format mv_ascii_stl_format = {"STL", is_ascii, read_ascii, .is_text = true};
