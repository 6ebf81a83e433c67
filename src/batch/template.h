/* Output names with {name}, {dir}, {index} and {frame}. A number takes its digits as {frame:3}. */
#ifndef MV_BATCH_TEMPLATE_H
#define MV_BATCH_TEMPLATE_H

#include "base/error.h"

typedef struct {
    const char *input; /* a path, or "-" */
    int index, frame;
} mv_template_values;

/* For free(). Other text in braces is an error where it looks like a mistyped field. */
char *mv_template_expand(const char *pattern, const mv_template_values *values, mv_error *error);

/* Whether it expands, to a name that a PNG may have. */
bool mv_template_check(const char *pattern, mv_error *error);

#endif
