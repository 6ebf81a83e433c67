/* Paths that start from a given folder, so that they hold when a tree is moved or copied. */
#ifndef MV_BASE_RELATIVE_PATH_H
#define MV_BASE_RELATIVE_PATH_H

#include <limits.h>

#include "base/error.h"

/* Finds the real path of the folder that holds standard output. False if standard output is not a
 * regular file with a name. */
bool mv_find_standard_output_folder(char folder[PATH_MAX]);

/* The way from `folder`, which is a real path, to the absolute `path`. Links that lead out of the
 * folder and its parents are kept as `path` names them. The caller frees the result. */
char *mv_relative_path(const char *path, const char *folder, mv_error *error);

#endif
