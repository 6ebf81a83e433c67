#include "transfer/import_file.h"

#include <ctype.h>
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
