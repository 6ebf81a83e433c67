/* Parsing JSON as people save it: with comments, with a byte order mark, or in UTF-16. */
#ifndef MV_JSON_TEXT_H
#define MV_JSON_TEXT_H

#include <cjson/cJSON.h>
#include <stdio.h>

#include "base/buffer.h"

enum { MV_LARGEST_JSON = 64 << 20 }; /* in bytes */

/* Parses the file at `path` ("-" is standard input). Free the tree with cJSON_Delete. The message
 * for a syntax error gives its line and column, the cause, and the line itself. */
cJSON *mv_json_read_file(mv_file_guard *guard, const char *path, mv_error *error);

/* As mv_json_read_file, and also tells whether the file has comments, unless that is NULL. */
cJSON *mv_json_read_commented(mv_file_guard *guard, const char *path, bool *has_comments,
                              mv_error *error);

/* Parses `size` bytes of UTF-8, which must be followed by a NUL. Comments in `text` are overwritten
 * with spaces. */
cJSON *mv_json_parse(char *text, size_t size, mv_error *error);

/* As mv_json_parse, for a text that starts on line `line` of its file. If the text has nothing but
 * comments and white space, this succeeds and sets *root to NULL. */
bool mv_json_parse_from(size_t line, char *start, size_t size, cJSON **root, mv_error *error);

/* A reader of JSON Lines, which has one value on each line. Lines are parsed as they arrive. */
typedef struct {
    size_t number;   /* of the last line read, from 1 */
    bool can_rewind; /* the input is a regular file, not a pipe */

    FILE *stream;
    long start;        /* the offset in `stream` to rewind to */
    mv_buffer decoded; /* the UTF-8 copy that `stream` reads, if the file is in UTF-16 */
    char *text;        /* the current line */
    size_t capacity;
    /* In order: no more lines will be read; the last line ended in CR, so an LF may follow; some
     * line has parsed; a line that is not JSON has been taken for a title. */
    bool is_over, ended_with_return, has_value, has_stray_line;
} mv_json_lines;

/* Messages omit the path. Call mv_json_lines_close even if this fails. */
bool mv_json_lines_open(mv_file_guard *guard, mv_json_lines *lines, const char *path,
                        mv_error *error);

/* Parses the next line that is not blank. *tree is NULL after the last line; otherwise free it with
 * cJSON_Delete. After a line fails, the following lines can still be read. */
bool mv_json_lines_next(mv_json_lines *lines, cJSON **tree, mv_error *error);

void mv_json_lines_rewind(mv_json_lines *lines);
void mv_json_lines_close(mv_json_lines *lines);

#endif
