/* Another program's file of colours or labels, read into memory, and a line parser for it. Messages
 * omit the file's path. */
#ifndef MV_TRANSFER_IMPORT_FILE_H
#define MV_TRANSFER_IMPORT_FILE_H

#include "base/buffer.h"

enum { MV_LUT_ENTRIES = 256 };

typedef struct {
    char *text;                        /* in UTF-8; NULL for MRIcron's binary .lut */
    uint8_t planes[3][MV_LUT_ENTRIES]; /* the red, green and blue of a binary .lut */
} mv_import_file;

/* The caller frees `file->text`. */
bool mv_import_file_read(mv_file_guard *guard, mv_import_file *file, const char *path,
                         mv_error *error);

/* A cursor over the lines of a text, which it does not modify. Set `rest` to the text, and zero the
 * other fields. */
typedef struct {
    const char *rest;        /* the text after the current line */
    const char *start, *end; /* of the current line, without the white space around it */
    int number;              /* of the current line, from 1 */
} mv_line_cursor;

/* Advances to the next line. Returns false at the end of the text. */
bool mv_line_next(mv_line_cursor *line);

/* Advances to the next line that is not blank and starts with none of `comment_marks`. */
bool mv_line_next_nonblank(mv_line_cursor *line, const char *comment_marks);

/* Each of these parses from the line's start, and moves the start past what it parsed and past any
 * white space after that. */
bool mv_line_take_integer(mv_line_cursor *line, int64_t *integer);
int mv_line_take_numbers(mv_line_cursor *line, double *numbers, int most); /* returns how many */
const char *mv_line_take_word(mv_line_cursor *line);                       /* returns its end */

/* Fails with "line N: expected WHAT, found 'THE LINE'". */
bool mv_line_expected(const mv_line_cursor *line, const char *what, mv_error *error);

/* Whether one of the `#` comments at the top starts with `heading`, in any letter case. */
bool mv_has_heading(const char *text, const char *heading);

/* Whether the file is a procedural (continuous) colour map of Slicer, which resembles Slicer's
 * label tables. */
bool mv_is_procedural(const mv_import_file *file);

/* These recognise and read MRIcron's .lut, binary or text. The colours come out in 0..1. */
bool mv_is_lut(const mv_import_file *file);
bool mv_read_lut(const mv_import_file *file, double colors[MV_LUT_ENTRIES][3], mv_error *error);

#endif
