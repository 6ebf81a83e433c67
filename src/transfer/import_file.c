#include "transfer/import_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/label.h"
#include "base/unicode.h"

/* A binary .lut has no magic number. Only its size identifies it, and a text may have that size by
 * chance. */
static bool is_binary_lut(size_t size, const char *text) {
    bool is_text = text && (strpbrk(text, "\r\n") || strstr(text, "\":"));
    return (size == 768 || size == 800 || size == 970) && !is_text;
}

bool mv_import_file_read(mv_file_guard *guard, mv_import_file *file, const char *path,
                         mv_error *error) {
    *file = (mv_import_file){0};
    mv_buffer buffer;
    if (!mv_buffer_read(guard, &buffer, path, MV_LARGEST_TABLE, error))
        return false;
    file->text = mv_decode_unicode((mv_bytes){buffer.bytes, buffer.size}, error);
    bool is_binary = is_binary_lut(buffer.size, file->text);
    if (is_binary)
        memcpy(file->planes, buffer.bytes + buffer.size - sizeof file->planes, sizeof file->planes);
    mv_buffer_release(&buffer);
    bool is_empty = file->text && !file->text[strspn(file->text, " \t\r\n")];
    if (is_binary || is_empty) {
        free(file->text);
        file->text = NULL;
        return is_binary || mv_fail(error, "is empty");
    }
    return file->text != NULL;
}

static bool is_space(char c) {
    return isspace((unsigned char)c);
}

static void move_to(mv_line_cursor *line, const char *start) {
    while (start < line->end && is_space(*start))
        start++;
    line->start = start;
}

bool mv_line_next(mv_line_cursor *line) {
    const char *start = line->rest, *end = start + strcspn(start, "\r\n");
    if (!*start)
        return false;
    line->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    while (end > start && is_space(end[-1]))
        end--;
    line->end = end;
    move_to(line, start);
    line->number++;
    return true;
}

bool mv_line_next_nonblank(mv_line_cursor *line, const char *comment_marks) {
    while (mv_line_next(line))
        if (line->start < line->end && !strchr(comment_marks, *line->start))
            return true;
    return false;
}

static bool take_until(mv_line_cursor *line, const char *end) {
    if (end == line->start || (end < line->end && !is_space(*end)))
        return false;
    move_to(line, end);
    return true;
}

bool mv_line_take_integer(mv_line_cursor *line, int64_t *integer) {
    if (line->start == line->end)
        return false;
    char *end;
    errno = 0;
    *integer = strtoll(line->start, &end, 10);
    /* Scripts may write a whole number as 3.0. */
    if (end > line->start && *end && strchr(".eE", *end)) {
        double number = strtod(line->start, &end);
        if (!(fabs(number) < 0x1p63) || number != floor(number))
            return false;
        *integer = (int64_t)number;
    }
    return !errno && take_until(line, end);
}

int mv_line_take_numbers(mv_line_cursor *line, double *numbers, int most) {
    int count = 0;
    while (count < most && line->start < line->end) {
        char *end;
        double number = strtod(line->start, &end);
        if (!isfinite(number) || !take_until(line, end))
            break;
        numbers[count++] = number;
    }
    return count;
}

const char *mv_line_take_word(mv_line_cursor *line) {
    const char *end = line->start;
    while (end < line->end && !is_space(*end))
        end++;
    move_to(line, end);
    return end;
}

bool mv_line_expected(const mv_line_cursor *line, const char *what, mv_error *error) {
    enum { MAX_SHOWN = 80 };
    int length = (int)(line->end - line->start);
    return mv_fail(error, "line %d: expected %s, found '%.*s'", line->number, what,
                   length < MAX_SHOWN ? length : MAX_SHOWN, line->start);
}

bool mv_has_heading(const char *text, const char *heading) {
    for (mv_line_cursor line = {.rest = text};
         mv_line_next_nonblank(&line, "") && *line.start == '#';)
        if (strncasecmp(line.start + strspn(line.start, "# \t"), heading, strlen(heading)) == 0)
            return true;
    return false;
}

bool mv_is_procedural(const mv_import_file *file) {
    return mv_has_heading(file->text, "Color procedural file");
}

/* Takes the first word of a line of a text .lut, and returns the divisor that brings the line's
 * colours to 0..255. Returns 0 if the line is not an entry. */
static double lut_divisor(mv_line_cursor *line) {
    const char *word = line->start;
    int letter = mv_line_take_word(line) == word + 1 ? toupper((unsigned char)*word) : 0;
    return letter == 'S' ? 1 : letter == 'L' ? 256 : 0;
}

bool mv_is_lut(const mv_import_file *file) {
    size_t lines = 0, entries = 0;
    for (mv_line_cursor line = {.rest = file->text};
         file->text && mv_line_next_nonblank(&line, "*#"); lines++) {
        mv_line_cursor words = line;
        entries += lut_divisor(&words) > 0;
    }
    return !file->text || (entries && 2 * entries >= lines);
}

bool mv_read_lut(const mv_import_file *file, double colors[MV_LUT_ENTRIES][3], mv_error *error) {
    for (int i = 0; i < MV_LUT_ENTRIES; i++)
        for (int c = 0; c < 3; c++)
            colors[i][c] = file->planes[c][i] / 255.0;
    for (mv_line_cursor line = {.rest = file->text};
         file->text && mv_line_next_nonblank(&line, "*#");) {
        mv_line_cursor words = line;
        double divisor = lut_divisor(&words), color[3];
        int64_t index;
        bool ok = divisor > 0 && mv_line_take_integer(&words, &index) && index >= 0 &&
                  index < MV_LUT_ENTRIES && mv_line_take_numbers(&words, color, 3) == 3;
        for (int c = 0; ok && c < 3; c++) {
            colors[index][c] = floor(color[c] / divisor) / 255;
            ok = color[c] >= 0 && colors[index][c] <= 1;
        }
        if (!ok)
            return mv_line_expected(&line, "S and an index, red, green and blue in 0..255", error);
    }
    return true;
}
