/* Fields in braces, such as {frame:3}, in the names of inputs and outputs. */
#ifndef MV_BASE_BRACES_H
#define MV_BASE_BRACES_H

#include "base/error.h"

/* MV_FRAME_DIGITS is the width that a plain {frame} is padded to. */
enum { MV_NO_DIGITS = 0, MV_BAD_DIGITS = -1, MV_FRAME_DIGITS = 4 };

/* Sets *value, for free(), to what a field stands for, or leaves it NULL to keep the field as text.
 * `digits` is the number after the colon, from 1 to 20; MV_NO_DIGITS if there is no colon; or
 * MV_BAD_DIGITS if anything else follows the colon. */
typedef bool mv_brace_fn(const void *user, const char *name, int digits, char **value,
                         mv_error *error);

/* The text with its fields replaced, for free(). */
char *mv_expand_braces(const char *text, mv_brace_fn *value_of, const void *user, mv_error *error);

#endif
