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

// NOLINTNEXTLINE(misc-no-recursion): MAX_LINKS bounds the depth
static bool follow(const char *path, char *real, int *links) {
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
        if (size < 0)
            continue;
        target[size] = '\0';
        go_up(real);
        errno = ELOOP;
        if (++*links > MAX_LINKS || !follow(target, real, links))
            return false;
    }
    return true;
}

bool mv_follow_links(const char *path, char real[PATH_MAX]) {
    int links = 0;
    return follow(path, real, &links);
}
