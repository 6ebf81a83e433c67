/* The fields of text headers, and parsers for their values. If a field is absent, a parser succeeds
 * and leaves its output unchanged. */
#ifndef MV_FORMAT_FIELD_H
#define MV_FORMAT_FIELD_H

#include "base/text.h"
#include "format/header.h"

/* The most bytes or lines that a header may ask to skip. */
#define MV_LARGEST_SKIP 100000000000000L

typedef struct {
    char *text; /* NULL when absent */
    const char *name;
    int line;
} mv_field;

/* Puts the field's line and name before the error's message. */
#define mv_field_context(field, error)                                                             \
    mv_error_context(error, "line %d: %s", (field)->line, (field)->name)
#define mv_field_fail(field, error, ...)                                                           \
    (mv_error_set(error, MV_BAD_INPUT, __VA_ARGS__), mv_field_context(field, error))

/* A name, and the constant that it stands for. */
typedef struct {
    const char *name;
    int meaning;
} mv_spelling;

/* Finds `text` in a table of mv_spelling, ignoring letter case and spaces, so that "byteskip"
 * matches "byte skip". Returns NULL if no row matches. */
const mv_spelling *mv_spelling_find(mv_names spellings, const char *text);

bool mv_field_choice(const mv_field *field, mv_names spellings, int *meaning, mv_error *error);
bool mv_field_integer(const mv_field *field, long lowest, long highest, long *integer,
                      mv_error *error);
bool mv_field_numbers(const mv_field *field, int count, double *numbers, mv_error *error);

/* Whether a data file's name says that the header's remaining lines list the files. */
bool mv_is_file_list(const char *name);

/* Adds to the header's payload the file that the field names, or the numbered files of a pattern.
 * If the field announces a list, the caller must have added the listed files already. Unless
 * `usual_count` is 0, a pattern may omit its trailing numbers, and then has that many files. */
bool mv_field_data_file(const mv_field *field, const char *header_path, size_t usual_count,
                        mv_header *header, mv_error *error);

#endif
