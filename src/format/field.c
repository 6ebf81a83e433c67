#include "format/field.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/words.h"

static bool same_letters(const char *a, const char *b) {
    for (;; a++, b++) {
        while (isblank((unsigned char)*a))
            a++;
        while (isblank((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return *a == *b;
    }
}

const mv_spelling *mv_spelling_find(mv_names spellings, const char *text) {
    const mv_spelling *rows = spellings.rows;
    for (size_t i = 0; i < spellings.count; i++)
        if (same_letters(rows[i].name, text))
            return &rows[i];
    return NULL;
}

bool mv_field_choice(const mv_field *field, mv_names spellings, int *meaning, mv_error *error) {
    if (!field->text)
        return true;
    const mv_spelling *found = mv_spelling_find(spellings, field->text);
    if (!found) {
        mv_fail_unknown(error, "value", field->text, spellings);
        return mv_field_context(field, error);
    }
    *meaning = found->meaning;
    return true;
}

bool mv_field_integer(const mv_field *field, long lowest, long highest, long *integer,
                      mv_error *error) {
    return !field->text ||
           (mv_parse_integers(field->text, integer, 1) && *integer >= lowest &&
            *integer <= highest) ||
           mv_field_fail(field, error, "expected a whole number from %ld to %ld, found '%.40s'",
                         lowest, highest, field->text);
}

bool mv_field_numbers(const mv_field *field, int count, double *numbers, mv_error *error) {
    return !field->text || mv_parse_numbers(field->text, numbers, count) == count ||
           mv_field_fail(field, error, "expected %d numbers with decimal points, found '%.80s'",
                         count, field->text);
}

bool mv_is_file_list(const char *name) {
    return strncasecmp(name, "LIST", 4) == 0 && strchr(" \t", name[4]);
}

/* Expands a pattern such as "slice%03d.raw". The pattern comes from the file, so it is parsed here
 * and never passed to printf. */
static bool add_numbered_files(const char *pattern, const long first_last_step[3],
                               const char *header_path, mv_header *header, mv_error *error) {
    const char *percent = strchr(pattern, '%');
    char *letter = NULL;
    long width = percent ? strtol(percent + 1 + (percent[1] == '.'), &letter, 10) : -1;
    if (width < 0 || width > 32 || !*letter || !strchr("diu", *letter) || strchr(letter, '%'))
        return mv_fail(error, "the pattern '%s' must hold one number, such as %%03d", pattern);
    double first = (double)first_last_step[0], step = (double)first_last_step[2];
    double count = step != 0 ? floor(((double)first_last_step[1] - first) / step) + 1 : 0;
    if (count < 1 || count > MV_MAX_SIDE || fabs(first) + fabs(step) > 1e12)
        return mv_fail(error, "the pattern's first, last and step must give 1 to %d files",
                       MV_MAX_SIDE);
    bool pads_with_zeros = percent[1] == '0' || percent[1] == '.', ok = true;
    for (long i = 0; ok && i < (long)count; i++) {
        char *name = mv_format(error, pads_with_zeros ? "%.*s%0*ld%s" : "%.*s%*ld%s",
                               (int)(percent - pattern), pattern, (int)width,
                               first_last_step[0] + i * first_last_step[2], letter + 1);
        ok = name && mv_header_add_file(header, header_path, name, error);
        free(name);
    }
    return ok;
}

/* A pattern is followed by first, last, step, and perhaps the dimension of each file. Where MetaIO
 * finds no step, it spreads the files over the range. */
static bool read_numbering(const char *text, long usual_count, long numbers[4]) {
    if (mv_parse_integers(text, numbers, 3) || mv_parse_integers(text, numbers, 4))
        return true;
    if (!usual_count)
        return false;
    if (mv_parse_integers(text, numbers, 2)) {
        long step = (numbers[1] - numbers[0]) / usual_count;
        numbers[2] = step ? step : 1;
    } else {
        numbers[0] = numbers[2] = 1;
        if (*text && !mv_parse_integers(text, numbers, 1))
            return false;
    }
    numbers[1] = numbers[0] + (usual_count - 1) * numbers[2];
    return true;
}

bool mv_field_data_file(const mv_field *field, const char *header_path, size_t usual_count,
                        mv_header *header, mv_error *error) {
    if (!*field->text || mv_is_file_list(field->text))
        return header->payload.file_count || mv_field_fail(field, error, "no file is named");
    char *percent = strchr(field->text, '%');
    char *end = percent ? percent + strcspn(percent, " \t") : NULL;
    /* Without numbers after it, a per cent sign may be a plain part of a name. */
    bool is_pattern =
        percent && (*end || strspn(percent + 1 + strspn(percent + 1, ".0123456789"), "diu"));
    long numbers[4];
    if (!is_pattern || !read_numbering(end, (long)usual_count, numbers))
        return mv_header_add_file(header, header_path, field->text, error);
    *end = '\0';
    return add_numbered_files(field->text, numbers, header_path, header, error) ||
           mv_field_context(field, error);
}
