/* Following the symbolic links in a path whose file, and whose folders, need not exist yet. */
#ifndef MV_BASE_LINKS_H
#define MV_BASE_LINKS_H

#include <limits.h>
#include <stdbool.h>

/* What a walk meets on its way: a name that is not there or a link, each with the real path of its
 * folder; or the end of a link, with the real path that the link leads to. */
typedef enum { MV_WALK_MISSING, MV_WALK_LINK, MV_WALK_LINK_END } mv_walk_event;

typedef struct {
    void (*notify)(void *user, mv_walk_event event, const char *real);
    void *user;
} mv_walk_observer;

/* Walks `path` from the folder in `real`, and leaves there the path that it leads to, without
 * links. The folder is a real path, or "" for the working directory. False, with errno set, if the
 * links form a loop or the result is too long. The observer may be NULL. */
bool mv_follow_links(const char *path, char real[PATH_MAX], const mv_walk_observer *observer);

#endif
