/* Templates for output names, with the fields {name}, {dir}, {index} and {frame}. A number can be
 * padded with zeros, as in {frame:3}. */
#ifndef MV_BATCH_TEMPLATE_H
#define MV_BATCH_TEMPLATE_H

#include "base/error.h"

typedef struct {
    const char *input; /* a path, or "-" */
    int index, frame;
} mv_template_values;

/* The expanded name, for free(). Other text in braces is kept, unless it looks like a mistyped
 * field, which is an error. */
char *mv_template_expand(const char *pattern, const mv_template_values *values, mv_error *error);

/* Checks that the template expands, and that it does not end like a scene's or a volume's name. */
bool mv_template_check(const char *pattern, mv_error *error);

#endif
