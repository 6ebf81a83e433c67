/* Wildcards in paths, as a shell expands them. Folders are listed through the file guard. */
#ifndef MV_BASE_GLOB_H
#define MV_BASE_GLOB_H

#include "base/path_list.h"

/* Appends the paths that match a pattern with *, ? or [...] to `matches`, with their numbers in
 * rising order, and the folders that were searched to `folders`. A part of the pattern that names
 * an existing file is taken as it stands. */
bool mv_glob(mv_file_guard *guard, const char *pattern, mv_path_list *matches,
             mv_path_list *folders, mv_error *error);

#endif
