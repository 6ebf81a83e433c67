/* The keywords and numbers on the lines of STL, OBJ and PLY files. */
#ifndef MV_GEOMETRY_TEXT_LINES_H
#define MV_GEOMETRY_TEXT_LINES_H

#include "transfer/import_file.h"

/* Starts a cursor before the first line of a text that a NUL follows. Binary data is an error. */
bool mv_line_open(mv_line_cursor *line, mv_bytes text, mv_error *error);

/* Passes over the line's next word if it is this keyword, in any letter case. */
bool mv_line_accept(mv_line_cursor *line, const char *keyword);

/* Passes over the line's next word if it is a number, which may be NaN or have a decimal comma. */
bool mv_line_take_decimal(mv_line_cursor *line, double *number);

/* Takes up to `most` such numbers, and returns how many. */
int mv_line_take_decimals(mv_line_cursor *line, double *numbers, int most);

#endif
