#include "batch/template.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool check_length(const char *name, mv_error *error) {
    return strnlen(name, PATH_MAX) < PATH_MAX ||
           mv_fail(error, "the name is longer than the limit of %d bytes", PATH_MAX - 1);
}

char *mv_template_expand(const char *pattern, const mv_variables *variables, mv_error *error) {
    char *name = check_length(pattern, error) ? mv_expand_output(pattern, variables, error) : NULL;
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

bool mv_template_check(const char *pattern, const mv_variables *variables, mv_error *error) {
    /* Most likely the arguments are swapped, since no picture has such a name. */
    static const char *const inputs[] = {".json", ".jsonl", ".nrrd", ".nhdr", ".nii",
                                         ".gz",   ".raw",   ".mha",  ".mhd"};
    for (size_t i = 0; i < MV_COUNT(inputs); i++)
        if (mv_ends_with(pattern, inputs[i]))
            return mv_fail(error, "%s: the output is a PNG, so its name cannot end in %s", pattern,
                           inputs[i]);
    mv_variables any = mv_variables_for_checks(variables);
    char *name = mv_template_expand(pattern, &any, error);
    bool ok = name != NULL;
    free(name);
    return ok;
}
