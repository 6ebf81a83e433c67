/* Splits JSON Lines into single lines, which text.c parses. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "base/words.h"
#include "json/text.h"

/* If the file is in UTF-16, replaces the stream by one over a UTF-8 copy. This needs a regular
 * file, because a pipe cannot be read ahead and rewound. */
static bool convert_if_utf16(mv_file_guard *guard, mv_json_lines *lines, const char *path,
                             mv_error *error) {
    uint8_t mark[2];
    if (!mv_is_utf16((mv_bytes){mark, fread(mark, 1, sizeof mark, lines->stream)})) {
        mv_json_lines_rewind(lines);
        return true;
    }
    if (!mv_buffer_read(guard, &lines->decoded, path, MV_LARGEST_JSON, error) ||
        !mv_decode_utf16(&lines->decoded, error))
        return false;
    fclose(lines->stream);
    lines->stream = fmemopen(lines->decoded.bytes, lines->decoded.size, "r");
    return lines->stream || mv_fail_errno(error, errno, "cannot read");
}

bool mv_json_lines_open(mv_file_guard *guard, mv_json_lines *lines, const char *path,
                        mv_error *error) {
    *lines = (mv_json_lines){.stream = mv_input_stream(guard, path, error)};
    if (!lines->stream)
        return false;
    struct stat status;
    if (fstat(fileno(lines->stream), &status) != 0)
        return mv_fail_errno(error, errno, "cannot open");
    if (S_ISDIR(status.st_mode))
        return mv_fail(error, "is a folder, not a file");
    lines->can_rewind = S_ISREG(status.st_mode);
    lines->start = lines->can_rewind ? ftell(lines->stream) : 0;
    return !lines->can_rewind || lines->stream == stdin ||
           convert_if_utf16(guard, lines, path, error);
}

/* Reads a line that ends in LF, CR or CR LF. getline would wait for an LF that some files never
 * have, and has no limit on a line's length. */
static bool read_line(mv_json_lines *lines, size_t *size, mv_error *error) {
    int c = getc_unlocked(lines->stream);
    if (c == '\n' && lines->ended_with_return)
        c = getc_unlocked(lines->stream);
    for (*size = 0; mv_reserve(&lines->text, &lines->capacity, *size + 1, 1, error);
         c = getc_unlocked(lines->stream)) {
        if (c == EOF && ferror(lines->stream))
            return mv_fail_errno(error, errno, "cannot read");
        if (c == EOF || c == '\n' || c == '\r') {
            lines->text[*size] = '\0';
            lines->ended_with_return = c == '\r';
            lines->is_over = c == EOF;
            return true;
        }
        if (c == 0)
            return mv_fail(error, "is binary data, or UTF-16 through a pipe; JSON Lines are UTF-8");
        if (*size == MV_LARGEST_JSON)
            return mv_fail(error, "line %zu is longer than %d MiB", lines->number,
                           MV_LARGEST_JSON >> 20);
        lines->text[(*size)++] = (char)c;
    }
    return false;
}

/* Improves the message after a line's syntax error, and always returns false. Ordinary JSON, a
 * table or a list of names would fail on every line, each time for another reason, so such input
 * ends the reading, unless an earlier line has parsed. */
static bool explain_line(mv_json_lines *lines, mv_error *error) {
    const char *text = mv_trim(lines->text + strspn(lines->text, "\ufeff"));
    bool is_ordinary = *text == '[' || strcmp(text, "{") == 0;
    if (lines->has_value || error->fault != MV_BAD_INPUT || (!is_ordinary && strchr("{#", *text)))
        return false;
    if (is_ordinary) {
        lines->is_over = true;
        return mv_fail(error, "is not JSON Lines; write one whole object on each line, with no "
                              "list around them, as jq -c '.[]' does");
    }
    if (!lines->has_stray_line) { /* the first such line may be a title */
        lines->has_stray_line = true;
        return mv_fail(error, "line %zu: '%.40s' is not a JSON object", lines->number, text);
    }
    lines->is_over = true;
    return mv_fail(error, "is a table or a list of names, not JSON Lines; write each line as "
                          "{\"scene\": \"a.json\", \"output\": \"a.png\"}");
}

bool mv_json_lines_next(mv_json_lines *lines, cJSON **tree, mv_error *error) {
    for (*tree = NULL; !*tree && !lines->is_over;) {
        size_t size;
        lines->number++;
        if (!read_line(lines, &size, error)) {
            lines->is_over = true;
            return false;
        }
        if (!mv_json_parse_from(lines->number, lines->text, size, tree, error))
            return explain_line(lines, error);
    }
    lines->has_value = true;
    return true;
}

void mv_json_lines_rewind(mv_json_lines *lines) {
    fseek(lines->stream, lines->start, SEEK_SET);
    lines->number = 0;
    lines->is_over = lines->ended_with_return = lines->has_value = lines->has_stray_line = false;
}

void mv_json_lines_close(mv_json_lines *lines) {
    mv_input_close(lines->stream);
    mv_buffer_release(&lines->decoded);
    free(lines->text);
    *lines = (mv_json_lines){0};
}
