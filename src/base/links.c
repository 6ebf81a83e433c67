#include "base/links.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* as Linux has it */

/* Removes the last name. False if a relative path has none left to remove. */
static bool go_up(char *real) {
    char *slash = strrchr(real, '/'), *name = slash ? slash + 1 : real;
    if (!*real || strcmp(name, "..") == 0)
        return false;
    *(slash && slash > real ? slash : name) = '\0';
    return true;
}

static bool append(char *real, const char *name, size_t length) {
    size_t used = strlen(real);
    const char *slash = used && real[used - 1] != '/' ? "/" : "";
    errno = ENAMETOOLONG;
    return (size_t)snprintf(real + used, PATH_MAX - used, "%s%.*s", slash, (int)length, name) <
           PATH_MAX - used;
}

static void notify(const mv_walk_observer *observer, mv_walk_event event, const char *real) {
    if (observer)
        observer->notify(observer->user, event, real);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_LINKS bounds the depth
static bool follow(const char *path, char *real, const mv_walk_observer *observer, int *links) {
    if (*path == '/')
        memcpy(real, "/", sizeof "/");
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") == length && (length < 2 || go_up(real)))
            continue;
        if (!append(real, path, length))
            return false;
        char target[PATH_MAX];
        ssize_t size = readlink(real, target, sizeof target - 1);
        if (size < 0 && errno != EINVAL && observer) {
            char folder[PATH_MAX];
            memcpy(folder, real, strlen(real) + 1);
            go_up(folder);
            notify(observer, MV_WALK_MISSING, folder);
        }
        if (size < 0)
            continue;
        target[size] = '\0';
        go_up(real);
        notify(observer, MV_WALK_LINK, real);
        errno = ELOOP;
        if (++*links > MAX_LINKS || !follow(target, real, observer, links))
            return false;
        notify(observer, MV_WALK_LINK_END, real);
    }
    return true;
}

bool mv_follow_links(const char *path, char real[PATH_MAX], const mv_walk_observer *observer) {
    int links = 0;
    return follow(path, real, observer, &links);
}
