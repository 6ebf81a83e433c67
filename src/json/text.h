/* JSON as people save it: with comments, a byte order mark, or in UTF-16. */
#ifndef MV_JSON_TEXT_H
#define MV_JSON_TEXT_H

#include <cjson/cJSON.h>
#include <stdio.h>

#include "base/buffer.h"

enum { MV_LARGEST_JSON = 64 << 20 };

/* The tree in the file at `path` ("-" is standard input), for cJSON_Delete. A syntax error gives
 * its line and column, the cause, and the line itself. */
cJSON *mv_json_read_file(mv_file_guard *guard, const char *path, mv_error *error);

/* The same for UTF-8 in memory, followed by a NUL. Its comments are overwritten. */
cJSON *mv_json_parse(char *text, size_t size, mv_error *error);

/* The same for a text that starts on this line of its file. With nothing but comments it gives no
 * tree, and no error. */
bool mv_json_parse_from(size_t line, char *start, size_t size, cJSON **root, mv_error *error);

/* JSON Lines: a value on each line, read as it arrives. */
typedef struct {
    size_t number;   /* of the last line read, from 1 */
    bool can_rewind; /* it is a file, not a pipe */

    FILE *stream;
    long start;
    mv_buffer decoded; /* what `stream` reads, if the file is in UTF-16 */
    char *text;
    size_t capacity;
    bool is_over, ended_with_return, has_value, has_stray_line;
} mv_json_lines;

/* Messages omit the path. Close the lines whether or not this worked. */
bool mv_json_lines_open(mv_file_guard *guard, mv_json_lines *lines, const char *path,
                        mv_error *error);

/* The next line that is not blank, for cJSON_Delete, or NULL after the last. One that fails does
 * not keep the rest from being read. */
bool mv_json_lines_next(mv_json_lines *lines, cJSON **tree, mv_error *error);

void mv_json_lines_rewind(mv_json_lines *lines);
void mv_json_lines_close(mv_json_lines *lines);

#endif
