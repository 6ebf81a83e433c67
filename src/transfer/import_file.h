/* A file of colours or labels from another program, in memory. Messages omit its path. */
#ifndef MV_TRANSFER_IMPORT_FILE_H
#define MV_TRANSFER_IMPORT_FILE_H

#include "base/buffer.h"

enum { MV_LUT_ENTRIES = 256 };

typedef struct {
    char *text;                        /* in UTF-8; NULL for MRIcron's binary .lut */
    uint8_t planes[3][MV_LUT_ENTRIES]; /* of that: red, green, blue */
} mv_import_file;

/* Free the text afterwards. */
bool mv_import_file_read(mv_file_guard *guard, mv_import_file *file, const char *path,
                         mv_error *error);

/* A walk over a text's lines, which leaves it as it is. Start with `rest` and zeros. */
typedef struct {
    const char *rest;
    const char *start, *end; /* of the line, without the space around it */
    int number;              /* from 1 */
} mv_line_cursor;

bool mv_line_next(mv_line_cursor *line);

/* The next line that is not blank and starts with none of `comment_marks`. */
bool mv_line_next_filled(mv_line_cursor *line, const char *comment_marks);

/* These move the line's start past what they take, and past the space after that. */
bool mv_line_take_integer(mv_line_cursor *line, int64_t *integer);
int mv_line_take_numbers(mv_line_cursor *line, double *numbers, int most); /* returns how many */
const char *mv_line_take_word(mv_line_cursor *line);                       /* returns its end */

/* Fails with "line N: expected WHAT, found 'THE LINE'". */
bool mv_line_expected(const mv_line_cursor *line, const char *what, mv_error *error);

/* Whether one of the `#` comments at the top starts so, in any letter case. */
bool mv_has_heading(const char *text, const char *heading);

/* Whether it is Slicer's continuous colour map, which looks much like its tables. */
bool mv_is_procedural(const mv_import_file *file);

/* MRIcron's .lut, binary or text, with colours in 0..1. */
bool mv_is_lut(const mv_import_file *file);
bool mv_read_lut(const mv_import_file *file, double colors[MV_LUT_ENTRIES][3], mv_error *error);

#endif
