/* Reading a text line by line, and the words and numbers on each line. */
#ifndef MV_BASE_LINES_H
#define MV_BASE_LINES_H

#include "base/buffer.h"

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

/* Starts a cursor before the first line of a text that a NUL follows. Binary data is an error. */
bool mv_line_open(mv_line_cursor *line, mv_bytes text, mv_error *error);

/* Passes over the line's next word if it is this keyword, in any letter case. */
bool mv_line_accept(mv_line_cursor *line, const char *keyword);

/* Passes over the line's next word if it is a number, which may be NaN or have a decimal comma. */
bool mv_line_take_decimal(mv_line_cursor *line, double *number);

/* Takes up to `most` such numbers, and returns how many. */
int mv_line_take_decimals(mv_line_cursor *line, double *numbers, int most);

#endif
