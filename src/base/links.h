/* Following the symbolic links in a path whose file, and whose folders, need not exist yet. */
#ifndef MV_BASE_LINKS_H
#define MV_BASE_LINKS_H

#include <limits.h>
#include <stdbool.h>

/* Walks `path` from the folder in `real`, and leaves there the path that it leads to, without
 * links. The folder is a real path, or "" for the working directory. False, with errno set, if the
 * links form a loop or the result is too long. */
bool mv_follow_links(const char *path, char real[PATH_MAX]);

#endif
