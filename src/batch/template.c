#include "batch/template.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/braces.h"
#include "base/text.h"

enum { FRAME, INDEX, NAME, DIR };
static const char *const fields[] = {"frame", "index", "name", "dir"};

/* Finds the last name in the first `end` bytes of a path, going by the text alone. *ups counts the
 * ".." that are still to cancel a name. Returns the name's length, or 0 if no name is left. */
static size_t last_name(const char *path, size_t end, size_t *ups, const char **name) {
    while (end) {
        const char *slash = memrchr(path, '/', end);
        *name = slash ? slash + 1 : path;
        size_t length = (size_t)(path + end - *name);
        end = slash ? (size_t)(slash - path) : 0;
        if (length <= 2 && strspn(*name, ".") >= length)
            *ups += length == 2;
        else if (*ups)
            --*ups;
        else
            return length;
    }
    return 0;
}

/* The name of the folder that holds `path`, as it was typed. No link is followed, since its target
 * may have a name that the link is there to hide. The root's name is empty. */
static char *folder_name(const char *path, mv_error *error) {
    const char *slash = strrchr(path, '/'), *name = "";
    size_t ups = 0, length = last_name(path, slash ? (size_t)(slash - path) : 0, &ups, &name);
    if (length || *path == '/')
        return mv_format(error, "%.*s", (int)length, name);
    /* This is the shell's $PWD, with its links, if that still is the working directory. */
    char *working = get_current_dir_name();
    if (!working) {
        mv_error_set_errno(error, errno, "cannot find the working directory");
        return NULL;
    }
    length = last_name(working, strlen(working), &ups, &name);
    char *folder = mv_format(error, "%.*s", (int)length, name);
    free(working);
    return folder;
}

/* The mv_brace_fn for output names. A name that resembles none of the fields stays as text. */
static bool value_of(const void *user, const char *name, int digits, char **value,
                     mv_error *error) {
    const mv_template_values *values = user;
    int row;
    if (!mv_names_nearest(MV_NAMES(fields), name))
        return true;
    if (!mv_names_choose(MV_NAMES(fields), "field", name, &row, error))
        return false;
    if (digits == MV_BAD_DIGITS || (digits && row > INDEX))
        return mv_fail(error, "only a number takes a count of digits, as in {frame:3}");
    if (row == FRAME)
        *value = mv_format(error, "%0*d", digits ? digits : MV_FRAME_DIGITS, values->frame);
    else if (row == INDEX)
        *value = mv_format(error, "%0*d", digits, values->index);
    else if (row == DIR)
        *value = folder_name(values->input, error);
    else
        *value = mv_path_stem(strcmp(values->input, "-") == 0 ? "stdin" : values->input, error);
    return *value != NULL;
}

static bool check_length(const char *name, mv_error *error) {
    return strnlen(name, PATH_MAX) < PATH_MAX ||
           mv_fail(error, "the name is longer than the limit of %d bytes", PATH_MAX - 1);
}

char *mv_template_expand(const char *pattern, const mv_template_values *values, mv_error *error) {
    char *name =
        check_length(pattern, error) ? mv_expand_braces(pattern, value_of, values, error) : NULL;
    if (!name || !check_length(name, error)) {
        free(name);
        mv_error_prefix(error, "%.200s", pattern);
        return NULL;
    }
    if (strcmp(name, "-") != 0 || strcmp(pattern, "-") == 0)
        return name;
    free(name);
    return mv_format(error, "./-"); /* an input's name must not turn a file into standard output */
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
