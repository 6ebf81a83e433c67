#include "batch/template.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { FRAME, INDEX, NAME, DIR };
static const char *const fields[] = {"frame", "index", "name", "dir"};

static char *folder_name(const char *path, mv_error *error) {
    char *folder = mv_path_beside(path, ".", error);
    char *real = folder ? realpath(folder, NULL) : NULL;
    char *name = folder ? mv_format(error, "%s", real ? strrchr(real, '/') + 1 : "") : NULL;
    free(real);
    free(folder);
    return name;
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

char *mv_template_expand(const char *pattern, const mv_template_values *values, mv_error *error) {
    char *done = mv_format(error, "%s", "");
    for (const char *at = pattern; done && *at;) {
        size_t length = field_length(at);
        char *part;
        if (length) {
            char *field = mv_format(error, "%.*s", (int)length - 2, at + 1);
            part = field ? expand_field(field, values, error) : NULL;
            free(field);
        } else {
            length = 1 + strcspn(at + 1, "{");
            part = mv_format(error, "%.*s", (int)length, at);
        }
        char *longer = part ? mv_format(error, "%s%s", done, part) : NULL;
        free(part);
        free(done);
        done = longer;
        at += length;
    }
    if (!done)
        mv_error_prefix(error, "%s", pattern);
    return done;
}

bool mv_template_check(const char *pattern, mv_error *error) {
    /* Most likely the arguments are swapped, and an input is about to be lost. */
    static const char *const inputs[] = {".json", ".jsonl", ".nrrd", ".nhdr", ".nii", ".gz",
                                         ".raw",  ".mha",   ".mhd",  ".tif",  ".tiff"};
    for (size_t i = 0; i < MV_COUNT(inputs); i++)
        if (mv_ends_with(pattern, inputs[i]))
            return mv_fail(error, "%s: the output is a PNG, so its name cannot end in %s", pattern,
                           inputs[i]);
    char *name = mv_template_expand(pattern, &(mv_template_values){.input = "-"}, error);
    bool ok = name != NULL;
    free(name);
    return ok;
}
