#include "geometry/text_lines.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/words.h"

enum { LONGEST_NUMBER = 63 };

bool mv_line_open(mv_line_cursor *line, mv_bytes text, mv_error *error) {
    const char *start = (const char *)text.bytes;
    size_t length = strlen(start);
    for (size_t i = length; i < text.size; i++)
        if (start[i])
            return mv_fail(error, "is binary data, not text: byte %zu is 0", length);
    start += strncmp(start, "\ufeff", 3) == 0 ? 3 : 0;
    *line = (mv_line_cursor){start, start, start, 0};
    return true;
}

static bool ends_word(const mv_line_cursor *line, const char *at) {
    return at == line->end || isspace((unsigned char)*at);
}

bool mv_line_accept(mv_line_cursor *line, const char *keyword) {
    size_t length = strlen(keyword);
    if ((size_t)(line->end - line->start) < length || !ends_word(line, line->start + length) ||
        strncasecmp(line->start, keyword, length) != 0)
        return false;
    mv_line_take_word(line);
    return true;
}

/* Exporters that print in the user's locale write decimal commas. */
static bool parse_with_comma(const char *word, const char *end, double *number) {
    char copy[LONGEST_NUMBER + 1] = "", *stop;
    if (end - word > LONGEST_NUMBER)
        return false;
    memcpy(copy, word, (size_t)(end - word));
    char *comma = strchr(copy, ',');
    if (!comma || !isdigit((unsigned char)comma[1]))
        return false;
    *comma = '.';
    *number = mv_parse_number(copy, &stop);
    return !*stop;
}

bool mv_line_take_decimal(mv_line_cursor *line, double *number) {
    if (line->start == line->end)
        return false;
    char *end;
    *number = mv_parse_number(line->start, &end);
    mv_line_cursor after = *line;
    after.start = end;
    bool is_whole = end > line->start && ends_word(line, end);
    const char *word_end = mv_line_take_word(&after);
    if (!is_whole && !parse_with_comma(line->start, word_end, number))
        return false;
    *line = after;
    return true;
}

int mv_line_take_decimals(mv_line_cursor *line, double *numbers, int most) {
    int count = 0;
    while (count < most && mv_line_take_decimal(line, &numbers[count]))
        count++;
    return count;
}
