/* Strings: formatting, names from a list, paths. Returned strings belong to the caller. */
#ifndef MV_BASE_TEXT_H
#define MV_BASE_TEXT_H

#include <stdio.h>

#include "base/error.h"

char *mv_format(mv_error *error, const char *format, ...) MV_PRINTF(2);

/* Collects what is printed to `stream`. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size, capacity;
} mv_string_builder;

/* The builder must not move until it is closed. Closing returns the text, or NULL if memory ran
 * out. */
bool mv_string_builder_open(mv_string_builder *builder, mv_error *error);
char *mv_string_builder_close(mv_string_builder *builder, mv_error *error);

/* A table whose rows each start with a `const char *` name. */
typedef struct {
    const void *rows;
    size_t count, row_bytes;
} mv_names;

#define MV_NAMES(table) ((mv_names){(table), MV_COUNT(table), sizeof((table)[0])})

const char *mv_name_at(mv_names names, size_t row);

/* The row with this name in any letter case, or -1. */
int mv_names_find(mv_names names, const char *name);

/* The name that `name` is most likely a misspelling of, or NULL. */
const char *mv_names_nearest(mv_names names, const char *name);

enum { MV_LISTED_BYTES = 512 };

typedef struct {
    char text[2 * MV_LISTED_BYTES];
} mv_listing;

/* The names with commas between them. Those after the first `bytes` bytes, which are at most
 * MV_LISTED_BYTES, are only counted. */
mv_listing mv_list_names(mv_names names, size_t bytes);

/* Fails with "unknown KIND 'NAME'", and the nearest names or else the whole list. */
bool mv_fail_unknown(mv_error *error, const char *kind, const char *name, mv_names names);

/* mv_names_find, failing as mv_fail_unknown does. */
bool mv_names_choose(mv_names names, const char *kind, const char *name, int *row, mv_error *error);

/* The comparison ignores letter case. */
bool mv_ends_with(const char *text, const char *ending);

/* Resolves `path` relative to the folder of the file `neighbour`. An absolute path stays as it
 * is. */
char *mv_path_beside(const char *neighbour, const char *path, mv_error *error);

/* The path of `name` within a folder, which may be empty or end in a slash. */
char *mv_path_in(const char *folder, const char *name, mv_error *error);

/* The file's name without its folders and its ending, where .gz counts as part of the ending:
 * "a/head.nii.gz" gives "head". */
char *mv_path_stem(const char *path, mv_error *error);

#endif
