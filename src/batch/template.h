/* Templates for output names, with variables (scene/variables.h). */
#ifndef MV_BATCH_TEMPLATE_H
#define MV_BATCH_TEMPLATE_H

#include "scene/variables.h"

/* The expanded name, for free(). */
char *mv_template_expand(const char *pattern, const mv_variables *variables, mv_error *error);

/* Checks that the template expands, and that it does not end like a scene's or a volume's name.
 * `variables` has the columns of a table, or is NULL. */
bool mv_template_check(const char *pattern, const mv_variables *variables, mv_error *error);

#endif
