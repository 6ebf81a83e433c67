/* FreeSurfer's curv files and annotations. All numbers are big-endian. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "geometry/formats.h"
#include "geometry/values.h"
#include "transfer/label_table.h"

/* Offsets in a curv file, in bytes. */
enum { VERTEX_COUNT = 3, VALUES_PER_VERTEX = 11, FIRST_VALUE = 15 };

enum { WORD_BYTES = 4, PAIR_BYTES = 8, LEAST_ENTRY_BYTES = 20, TABLE_VERSION_2 = -2 };

static bool is_curv(const mv_file_start *head) {
    return memcmp(head->start, "\xff\xff\xff", 3) == 0 &&
           mv_int32_at(head->start + VALUES_PER_VERTEX, true) == 1;
}

static bool read_curv(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                      mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file), data = mv_bytes_after(contents, FIRST_VALUE);
    size_t count = mv_uint32_at(contents.bytes + VERTEX_COUNT, true);
    if (!mv_check_room(data, (double)count, WORD_BYTES, "values", error) ||
        !mv_check_value_count(count, vertex_count, error) ||
        !mv_vertex_values_create(values, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        values->values[i] = mv_float32_at(data.bytes + i * WORD_BYTES, true);
    return true;
}

/* An annotation has no signature, but it lists its vertices in order. */
static bool is_annot(const mv_file_start *head) {
    bool is_in_order = true;
    for (size_t i = 0; i < 4; i++)
        is_in_order &= mv_uint32_at(head->start + WORD_BYTES + i * PAIR_BYTES, true) == i;
    return is_in_order || mv_has_ending(head, ".annot");
}

static bool fail_short_table(mv_error *error) {
    return mv_fail(error, "too short: it ends within its colour table");
}

static bool take_integer(mv_bytes *rest, int32_t *integer, mv_error *error) {
    if (rest->size < WORD_BYTES)
        return fail_short_table(error);
    *integer = mv_int32_at(rest->bytes, true);
    *rest = mv_bytes_after(*rest, WORD_BYTES);
    return true;
}

/* A string follows its length, and ends in a NUL. */
static bool take_string(mv_bytes *rest, mv_bytes *string, mv_error *error) {
    int32_t length = 0;
    if (!take_integer(rest, &length, error))
        return false;
    *string = (mv_bytes){rest->bytes, 0};
    if (length < 0 || (size_t)length > rest->size)
        return fail_short_table(error);
    string->size = strnlen((const char *)rest->bytes, (size_t)length);
    *rest = mv_bytes_after(*rest, (size_t)length);
    return true;
}

/* The fourth component is a transparency. */
static bool read_entry(mv_bytes *rest, bool has_number, mv_label *label, mv_error *error) {
    int32_t number = (int32_t)label->number, component = 0;
    mv_bytes name;
    double color[4];
    if ((has_number && !take_integer(rest, &number, error)) || !take_string(rest, &name, error))
        return false;
    for (int c = 0; c < 4; c++) {
        if (!take_integer(rest, &component, error))
            return false;
        color[c] = c < 3 ? component : 255 - mv_clamp(component, 0, 255);
    }
    label->number = number;
    return (mv_label_set_color(label, color, 255) ||
            mv_fail(error, "the colour of label %d is not from 0 to 255", number)) &&
           (!name.size || (label->name = mv_decode_unicode(name, error)));
}

/* The first version numbers its entries in order. The second gives each one's number. */
static bool read_table(mv_bytes rest, mv_vertex_values *values, mv_error *error) {
    int32_t has_table = 0, count = 0, ignored;
    mv_bytes source;
    if (!take_integer(&rest, &has_table, error) || !has_table)
        return mv_fail(error, "it has no colour table after its vertices; is it cut short?");
    if (!take_integer(&rest, &count, error))
        return false;
    bool has_numbers = count == TABLE_VERSION_2;
    if ((has_numbers && !take_integer(&rest, &ignored, error)) ||
        !take_string(&rest, &source, error) || (has_numbers && !take_integer(&rest, &count, error)))
        return false;
    if (count < 0)
        return mv_fail(error, "its colour table is damaged, or of a version after 2");
    if (!mv_check_room(rest, count, LEAST_ENTRY_BYTES, "labels", error) ||
        !(values->labels = mv_alloc((size_t)count, sizeof *values->labels, error)))
        return false;
    values->label_count = (size_t)count;
    for (int32_t i = 0; i < count; i++) {
        values->labels[i].number = i;
        if (!read_entry(&rest, has_numbers, &values->labels[i], error))
            return false;
    }
    mv_vertex_values_sort_labels(values);
    return true;
}

/* A vertex names its label by the label's colour, as R + 256 G + 65536 B. */
typedef struct {
    int64_t code, number;
} label_code;

static int compare_codes(const void *left, const void *right) {
    const label_code *a = left, *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

static int compare_codes_and_numbers(const void *left, const void *right) {
    const label_code *a = left, *b = right;
    return a->code != b->code ? compare_codes(a, b)
                              : (a->number > b->number) - (a->number < b->number);
}

/* Lists the codes in order. Of labels with one colour, the lowest counts. */
static label_code *list_codes(const mv_vertex_values *values, mv_error *error) {
    label_code *codes = mv_alloc(values->label_count, sizeof *codes, error);
    if (!codes)
        return NULL;
    for (size_t i = 0; i < values->label_count; i++) {
        codes[i].number = values->labels[i].number;
        for (int c = 0; c < 3; c++)
            codes[i].code += lround(255 * values->labels[i].color[c]) << 8 * c;
    }
    qsort(codes, values->label_count, sizeof *codes, compare_codes_and_numbers);
    for (size_t i = 1; i < values->label_count; i++)
        if (codes[i].code == codes[i - 1].code)
            codes[i] = codes[i - 1];
    return codes;
}

/* The code 0 stands for no label, even if one is black. */
static bool label_vertices(const uint8_t *pairs, mv_vertex_values *values, mv_error *error) {
    label_code *codes = list_codes(values, error);
    bool ok = codes != NULL;
    for (size_t i = 0; ok && i < values->count; i++, pairs += PAIR_BYTES) {
        size_t vertex = mv_uint32_at(pairs, true);
        label_code wanted = {.code = mv_int32_at(pairs + WORD_BYTES, true)};
        const label_code *found =
            bsearch(&wanted, codes, values->label_count, sizeof *codes, compare_codes);
        ok = vertex < values->count ||
             mv_fail(error, "it names vertex %zu, but there are %zu vertices, counted from 0",
                     vertex, values->count);
        if (ok && found && wanted.code)
            values->values[vertex] = (double)found->number;
    }
    free(codes);
    return ok;
}

static bool read_annot(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                       mv_error *error) {
    mv_bytes contents = mv_geometry_contents(file), pairs = mv_bytes_after(contents, WORD_BYTES);
    size_t count = mv_uint32_at(contents.bytes, true);
    values->is_labels = true;
    return mv_check_room(pairs, (double)count, PAIR_BYTES, "vertices", error) &&
           mv_check_value_count(count, vertex_count, error) &&
           read_table(mv_bytes_after(pairs, count * PAIR_BYTES), values, error) &&
           mv_vertex_values_create(values, count, error) &&
           label_vertices(pairs.bytes, values, error);
}

const mv_geometry_format mv_curv_format = {"FreeSurfer curv", is_curv, .read_values = read_curv};
const mv_geometry_format mv_annot_format = {"FreeSurfer annotation", is_annot,
                                            .read_values = read_annot, .has_no_signature = true};
