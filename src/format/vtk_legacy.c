#include "format/vtk_legacy.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/words.h"
#include "format/field.h"

enum { BIT = -1, STRING = -2 };

/* vtkIdType is written as 32 bits. `long` is as wide as on Linux and macOS. */
static const mv_spelling types[] = {
    {"unsigned_char", MV_UINT8},
    {"char", MV_INT8},
    {"signed_char", MV_INT8},
    {"unsigned_short", MV_UINT16},
    {"short", MV_INT16},
    {"unsigned_int", MV_UINT32},
    {"int", MV_INT32},
    {"unsigned_long", MV_UINT64},
    {"long", MV_INT64},
    {"float", MV_FLOAT32},
    {"double", MV_FLOAT64},
    {"vtkIdType", MV_INT32},
    {"vtktypeuint32", MV_UINT32},
    {"vtktypeint32", MV_INT32},
    {"vtktypeuint64", MV_UINT64},
    {"vtktypeint64", MV_INT64},
    {"bit", BIT},
    {"string", STRING},
    {"utf8_string", STRING},
};

/* The zeros that follow a mapped file end every search of this text. */
static const char *here(const mv_vtk_legacy *legacy) {
    return (const char *)legacy->file.bytes + legacy->at;
}

/* Returns the length of the word that is passed over. Control characters count as spaces. */
static size_t skip_word(mv_vtk_legacy *legacy) {
    while (legacy->at < legacy->file.size && legacy->file.bytes[legacy->at] <= ' ')
        legacy->at++;
    size_t start = legacy->at;
    while (legacy->file.bytes[legacy->at] > ' ')
        legacy->at++;
    return legacy->at - start;
}

/* Returns false at the end of the file. */
static bool skip_line(mv_vtk_legacy *legacy) {
    if (legacy->at == legacy->file.size)
        return false;
    legacy->at += strcspn(here(legacy), "\r\n");
    legacy->at += strncmp(here(legacy), "\r\n", 2) == 0 ? 2 : legacy->at < legacy->file.size;
    return true;
}

mv_vtk_word mv_vtk_legacy_word(mv_vtk_legacy *legacy) {
    mv_vtk_word word;
    size_t length = skip_word(legacy), kept = 0;
    for (const char *c = here(legacy) - length; c < here(legacy) && kept + 1 < sizeof word.text;
         c++) {
        bool is_escape = *c == '%' && isxdigit((uint8_t)c[1]) && isxdigit((uint8_t)c[2]);
        word.text[kept++] = (char)(is_escape ? strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c);
        c += is_escape ? 2 : 0;
    }
    word.text[kept] = '\0';
    return word;
}

bool mv_vtk_legacy_accept(mv_vtk_legacy *legacy, const char *keyword) {
    mv_vtk_legacy ahead = *legacy;
    if (strcasecmp(mv_vtk_legacy_word(&ahead).text, keyword) != 0)
        return false;
    *legacy = ahead;
    return true;
}

static bool is_at_line_end(const mv_vtk_legacy *legacy) {
    return strchr("\r\n", here(legacy)[strspn(here(legacy), " \t")]) != NULL;
}

static bool fail_word(const char *word, const char *expected, mv_error *error) {
    return *word ? mv_fail(error, "expected %s, found '%.40s'", expected, word)
                 : mv_fail(error, "too short: expected %s, found the end of the file", expected);
}

bool mv_vtk_legacy_numbers(mv_vtk_legacy *legacy, int count, double *numbers, mv_error *error) {
    for (int i = 0; i < count; i++) {
        mv_vtk_word word = mv_vtk_legacy_word(legacy);
        if (mv_parse_numbers(word.text, &numbers[i], 1) != 1)
            return fail_word(word.text, "a number", error);
    }
    return true;
}

bool mv_vtk_legacy_count(mv_vtk_legacy *legacy, size_t *count, mv_error *error) {
    mv_vtk_word word = mv_vtk_legacy_word(legacy);
    long number = 0;
    bool ok = mv_parse_integers(word.text, &number, 1) && number >= 0;
    *count = (size_t)number;
    return ok || fail_word(word.text, "a count", error);
}

bool mv_vtk_legacy_open(mv_vtk_legacy *legacy, mv_bytes file, mv_vtk_word *kind, mv_error *error) {
    *legacy = (mv_vtk_legacy){.file = file};
    legacy->at = strspn(here(legacy), "\ufeff \t\r\n");
    skip_line(legacy); /* the version */
    skip_line(legacy); /* the title */
    legacy->is_binary = mv_vtk_legacy_accept(legacy, "BINARY");
    if (!legacy->is_binary && !mv_vtk_legacy_accept(legacy, "ASCII"))
        return fail_word(mv_vtk_legacy_word(legacy).text, "ASCII or BINARY after the title", error);
    if (!mv_vtk_legacy_accept(legacy, "DATASET"))
        return fail_word(mv_vtk_legacy_word(legacy).text, "DATASET", error);
    *kind = mv_vtk_legacy_word(legacy);
    return *kind->text || fail_word("", "the kind of data set", error);
}

/* In a binary file each string follows its length, whose top two bits say how wide it is. */
static bool skip_string(mv_vtk_legacy *legacy) {
    if (!legacy->is_binary)
        return skip_line(legacy);
    mv_bytes rest = mv_bytes_after(legacy->file, legacy->at);
    size_t width = (size_t)8 >> (*rest.bytes >> 6), size = *rest.bytes & 0x3f;
    for (size_t i = 1; i < width; i++)
        size = size << 8 | rest.bytes[i];
    size += width;
    legacy->at += size <= rest.size ? size : 0;
    return size <= rest.size;
}

static bool skip_values(mv_vtk_legacy *legacy, int type, double count, mv_error *error) {
    if (legacy->is_binary && type != STRING) {
        double bytes = type == BIT ? ceil(count / 8) : count * (double)mv_types[type].bytes;
        size_t left = legacy->file.size - legacy->at;
        if (bytes > (double)left)
            return mv_fail(error, "too short: expected %.0f bytes, found %zu", bytes, left);
        legacy->at += (size_t)bytes;
        return true;
    }
    for (size_t i = 0; (double)i < count; i++)
        if (type == STRING ? !skip_string(legacy) : !skip_word(legacy))
            return mv_fail(error, "too short: expected %.0f values, found %zu", count, i);
    return true;
}

/* The block ends at a blank line. But the name of a component may be blank too. */
static void skip_metadata(mv_vtk_legacy *legacy, size_t components) {
    if (!mv_vtk_legacy_accept(legacy, "METADATA"))
        return;
    while (skip_line(legacy) && !is_at_line_end(legacy))
        if (mv_vtk_legacy_accept(legacy, "COMPONENT_NAMES"))
            for (size_t c = 0; c < components && skip_line(legacy);)
                c++;
}

bool mv_vtk_legacy_array(mv_vtk_legacy *legacy, const char *type, size_t components, size_t tuples,
                         mv_vtk_array *array, mv_error *error) {
    const char *name = type ? type : "unsigned_char";
    const mv_spelling *found = mv_spelling_find(MV_NAMES(types), name);
    if (!found)
        return fail_word(name, "a type such as float or unsigned_char", error);
    if (legacy->is_binary || found->meaning == STRING)
        skip_line(legacy);
    *array = (mv_vtk_array){
        found->meaning < 0 ? MV_UINT8 : (mv_type)found->meaning,
        .components = found->meaning == STRING ? 0 : components,
        .is_bits = found->meaning == BIT,
        .is_fractions = !type && !legacy->is_binary,
        .encoding = legacy->is_binary ? MV_VTK_RAW : MV_VTK_ASCII,
        .big_endian = true,
        .start = legacy->at,
    };
    if (!skip_values(legacy, found->meaning, (double)components * (double)tuples, error))
        return false;
    array->end = legacy->at;
    skip_metadata(legacy, components);
    return true;
}

/* The attributes whose line has only a name and a type, with their numbers of components. */
static const mv_spelling attributes[] = {{"VECTORS", 3},   {"NORMALS", 3},    {"TENSORS", 9},
                                         {"TENSORS6", 6},  {"GLOBAL_IDS", 1}, {"PEDIGREE_IDS", 1},
                                         {"EDGE_FLAGS", 1}};

typedef struct {
    mv_vtk_legacy *legacy;
    mv_vtk_array_visitor *visitor;
    void *user;
    mv_vtk_word name; /* of the next array */
    size_t components, tuples;
} attribute_reader;

static bool visit_array(const attribute_reader *reader, const char *type, mv_error *error) {
    mv_vtk_array array;
    if (!mv_vtk_legacy_array(reader->legacy, type, reader->components, reader->tuples, &array,
                             error))
        return mv_error_context(error, "array '%.80s'", reader->name.text);
    return reader->visitor(reader->user, reader->name.text, &array, reader->tuples, error);
}

static bool read_field(attribute_reader *reader, mv_error *error) {
    mv_vtk_legacy *legacy = reader->legacy;
    size_t count;
    bool ok = mv_vtk_legacy_count(legacy, &count, error);
    while (ok && count--) {
        reader->name = mv_vtk_legacy_word(legacy);
        ok = strcasecmp(reader->name.text, "NULL_ARRAY") == 0 ||
             (mv_vtk_legacy_count(legacy, &reader->components, error) &&
              mv_vtk_legacy_count(legacy, &reader->tuples, error) &&
              visit_array(reader, mv_vtk_legacy_word(legacy).text, error));
    }
    return ok;
}

static bool read_scalars(attribute_reader *reader, mv_error *error) {
    mv_vtk_legacy *legacy = reader->legacy;
    mv_vtk_word type = mv_vtk_legacy_word(legacy);
    if (!is_at_line_end(legacy) && !mv_vtk_legacy_count(legacy, &reader->components, error))
        return false;
    if (mv_vtk_legacy_accept(legacy, "LOOKUP_TABLE") && !is_at_line_end(legacy))
        mv_vtk_legacy_word(legacy);
    return visit_array(reader, type.text, error);
}

bool mv_vtk_legacy_attribute(mv_vtk_legacy *legacy, const char *keyword, size_t tuples,
                             mv_vtk_array_visitor *visitor, void *user, mv_error *error) {
    const mv_spelling *attribute = mv_spelling_find(MV_NAMES(attributes), keyword);
    attribute_reader reader = {legacy,
                               visitor,
                               user,
                               mv_vtk_legacy_word(legacy),
                               attribute ? (size_t)attribute->meaning : 1,
                               tuples};
    mv_vtk_array table;
    if (strcasecmp(keyword, "FIELD") == 0)
        return read_field(&reader, error);
    if (strcasecmp(keyword, "SCALARS") == 0)
        return read_scalars(&reader, error);
    if (strcasecmp(keyword, "COLOR_SCALARS") == 0)
        return mv_vtk_legacy_count(legacy, &reader.components, error) &&
               visit_array(&reader, NULL, error);
    if (strcasecmp(keyword, "LOOKUP_TABLE") == 0)
        return mv_vtk_legacy_count(legacy, &tuples, error) &&
               mv_vtk_legacy_array(legacy, NULL, 4, tuples, &table, error);
    if (!attribute && strcasecmp(keyword, "TEXTURE_COORDINATES") != 0)
        return mv_fail(error,
                       "this is no keyword; check the size and the type of the array before it");
    return (attribute || mv_vtk_legacy_count(legacy, &reader.components, error)) &&
           visit_array(&reader, mv_vtk_legacy_word(legacy).text, error);
}
