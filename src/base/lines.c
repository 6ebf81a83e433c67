#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/words.h"

enum { LONGEST_NUMBER = 63 };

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

static bool ends_word(const mv_line_cursor *line, const char *at) {
    return at >= line->end || is_space(*at);
}

static bool take_until(mv_line_cursor *line, const char *end) {
    if (end == line->start || !ends_word(line, end))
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
    while (!ends_word(line, end))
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
