#include "batch/template.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { FRAME, INDEX, NAME, DIR };
static const char *const fields[] = {"frame", "index", "name", "dir"};

/* Empty if there is no such folder: loading will say so. */
static char *folder_name(const char *path, mv_error *error) {
    char *folder = mv_path_beside(path, ".", error), real[PATH_MAX];
    if (!folder)
        return NULL;
    const char *name = realpath(folder, real) ? strrchr(real, '/') + 1 : "";
    free(folder);
    return mv_format(error, "%s", name);
}

/* `field` is the text between the braces. */
static char *expand_field(char *field, const mv_template_values *values, mv_error *error) {
    char *colon = strchr(field, ':');
    if (colon)
        *colon = '\0';
    int row;
    if (!mv_names_choose(MV_NAMES(fields), "field", field, &row, error))
        return NULL;
    char *end = NULL;
    long digits = colon ? strtol(colon + 1, &end, 10) : row == FRAME ? 4 : 1;
    if (digits < 1 || digits > 20 || (end && (*end || row > INDEX))) {
        mv_error_set(error, MV_BAD_INPUT, "only a number takes a count of digits, as in {frame:3}");
        return NULL;
    }
    if (row <= INDEX)
        return mv_format(error, "%0*d", (int)digits, row == FRAME ? values->frame : values->index);
    if (row == DIR)
        return folder_name(values->input, error);
    return mv_path_stem(strcmp(values->input, "-") == 0 ? "stdin" : values->input, error);
}

/* The length of the field that starts at `text`, with its braces; 0 if none does. */
static size_t field_length(const char *text) {
    if (*text != '{')
        return 0;
    size_t inside = strcspn(text + 1, "{}/");
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text + 1, ":}"), text + 1);
    return text[inside + 1] == '}' && mv_names_nearest(MV_NAMES(fields), word) ? inside + 2 : 0;
}

static bool fail_too_long(mv_error *error) {
    return mv_fail(error, "the name is longer than the limit of %d bytes", PATH_MAX - 1);
}

static bool expand(char name[PATH_MAX], const char *pattern, const mv_template_values *values,
                   mv_error *error) {
    char text[PATH_MAX];
    if (snprintf(text, sizeof text, "%.*s", PATH_MAX, pattern) >= PATH_MAX)
        return fail_too_long(error);
    *name = '\0';
    for (size_t at = 0, used = 0, length; text[at]; at += length) {
        char *value = NULL;
        if ((length = field_length(text + at))) {
            text[at + length - 1] = '\0';
            if (!(value = expand_field(text + at + 1, values, error)))
                return false;
        } else {
            length = 1 + strcspn(text + at + 1, "{");
        }
        used += (size_t)snprintf(name + used, PATH_MAX - used, "%.*s",
                                 (int)(value ? strlen(value) : length), value ? value : text + at);
        free(value);
        if (used >= PATH_MAX)
            return fail_too_long(error);
    }
    return true;
}

char *mv_template_expand(const char *pattern, const mv_template_values *values, mv_error *error) {
    char name[PATH_MAX];
    if (!expand(name, pattern, values, error)) {
        mv_error_prefix(error, "%.200s", pattern);
        return NULL;
    }
    /* An input's name must not turn a file into standard output. */
    bool is_dash = strcmp(name, "-") == 0 && strcmp(pattern, "-") != 0;
    return mv_format(error, "%s%s", is_dash ? "./" : "", name);
}

bool mv_template_check(const char *pattern, mv_error *error) {
    /* Most likely the arguments are swapped, since no picture has such a name. */
    static const char *const inputs[] = {".json", ".jsonl", ".nrrd", ".nhdr", ".nii",
                                         ".gz",   ".raw",   ".mha",  ".mhd"};
    for (size_t i = 0; i < MV_COUNT(inputs); i++)
        if (mv_ends_with(pattern, inputs[i]))
            return mv_fail(error, "%s: the output is a PNG, so its name cannot end in %s", pattern,
                           inputs[i]);
    char *name = mv_template_expand(pattern, &(mv_template_values){.input = "-"}, error);
    bool ok = name != NULL;
    free(name);
    return ok;
}
