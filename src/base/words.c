#include "base/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_HEADER = 32 << 20, MAX_LINES = 1 << 20, MAX_INTEGERS = 16 };

#define SEPARATORS " \t,;"

bool mv_lines_open(mv_lines *lines, mv_bytes file, mv_error *error) {
    *lines = (mv_lines){.file = file};
    if (file.size >= 3 && memcmp(file.bytes, "\ufeff", 3) == 0)
        lines->offset = 3;
    return mv_buffer_create(&lines->copy,
                            (file.size < LONGEST_HEADER ? file.size : LONGEST_HEADER) + 1, error);
}

char *mv_lines_next(mv_lines *lines) {
    mv_bytes rest = mv_bytes_after(lines->file, lines->offset);
    size_t length = 0;
    while (length < rest.size && length <= LONGEST_HEADER && rest.bytes[length] &&
           rest.bytes[length] != '\n' && rest.bytes[length] != '\r')
        length++;
    if (!rest.size || (length < rest.size && !rest.bytes[length]))
        return NULL;
    lines->is_too_long = lines->offset + length > LONGEST_HEADER || lines->number == MAX_LINES;
    if (lines->is_too_long)
        return NULL;
    char *line = memcpy(lines->copy.bytes + lines->offset, rest.bytes, length);
    bool is_crlf = length + 1 < rest.size && memcmp(rest.bytes + length, "\r\n", 2) == 0;
    lines->offset += length + (length < rest.size) + is_crlf;
    lines->number++;
    return mv_trim(line);
}

bool mv_lines_close(mv_lines *lines, mv_error *error) {
    mv_buffer_release(&lines->copy);
    return !lines->is_too_long ||
           mv_fail(error, "the header is longer than the limit of %d MiB or %d lines",
                   LONGEST_HEADER >> 20, MAX_LINES);
}

char *mv_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

char *mv_next_word(char **text) {
    char *word = *text + strspn(*text, SEPARATORS);
    if (!*word)
        return NULL;
    const char *ends = *word == '"' ? "\"" : *word == '(' ? ")" : NULL;
    word += ends != NULL;
    char *end = word + strcspn(word, ends ? ends : SEPARATORS);
    while (ends && *end == '"' && end[-1] == '\\')
        end += 1 + strcspn(end + 1, ends);
    *text = end + (*end != '\0');
    *end = '\0';
    return word;
}

static const char *take_digits(const char *at, uint64_t *whole) {
    for (; *at >= '0' && *at <= '9'; at++)
        *whole = *whole * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Most numbers in files have few digits and a small exponent. The digits and the power of ten are
 * then both exact as doubles, so one operation rounds as strtod does, in a fraction of its time. */
static bool parse_short_number(const char *text, char **end, double *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0, power = 0;
    const char *first = text + (*text == '-' || *text == '+'), *point = take_digits(first, &digits);
    const char *at = *point == '.' ? take_digits(point + 1, &digits) : point;
    long exponent = at > point ? point + 1 - at : 0;
    if (point == first || at - first > 19 || digits > (uint64_t)1 << 53 || (*at | ' ') == 'x')
        return false;
    if ((*at | ' ') == 'e') {
        const char *sign = at + 1, *start = sign + (*sign == '-' || *sign == '+');
        at = take_digits(start, &power);
        if (at == start || at - start > 3)
            return false;
        exponent += *sign == '-' ? -(long)power : (long)power;
    }
    if (labs(exponent) >= (long)MV_COUNT(powers))
        return false;
    *number = exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
    *number = *text == '-' ? -*number : *number;
    *end = (char *)at;
    return true;
}

double mv_parse_number(const char *text, char **end) {
    double number;
    if (!parse_short_number(text, end, &number))
        number = strtod(text, end);
    if (*end == text || **end != '#')
        return number;
    number = strncasecmp(*end, "#INF", 4) == 0 ? number * INFINITY : NAN;
    if (strncasecmp(*end, "#IN", 3) == 0 || strncasecmp(*end + 1, "QNAN", 4) == 0 ||
        strncasecmp(*end + 1, "SNAN", 4) == 0)
        for (++*end; isalnum((unsigned char)**end);)
            ++*end;
    return number;
}

int mv_parse_numbers(const char *text, double *numbers, int most) {
    for (int count = 0;; count++) {
        text += strspn(text, SEPARATORS);
        if (!*text)
            return count;
        char *end;
        double number = mv_parse_number(text, &end);
        if (end == text || count == most || !strchr(SEPARATORS, *end))
            return -1;
        numbers[count] = number;
        text = end;
    }
}

bool mv_parse_integers(const char *text, long *integers, int count) {
    double numbers[MAX_INTEGERS];
    if (mv_parse_numbers(text, numbers, MAX_INTEGERS) != count)
        return false;
    for (int i = 0; i < count; i++) {
        if (!(fabs(numbers[i]) < 1e15) || numbers[i] != floor(numbers[i]))
            return false;
        integers[i] = (long)numbers[i];
    }
    return true;
}
