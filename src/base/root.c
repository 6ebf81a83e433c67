#include "base/root.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum { MOST_LINKS = 40 }; /* as Linux has it */

static char root[PATH_MAX]; /* its real path; empty if there is none */
static void *admitted;      /* the real paths of the arguments, for tsearch */

/* Where a path leads. realpath would not tell how, nor for a file that is not there. */
typedef struct {
    char real[PATH_MAX]; /* "" is the top */
    bool has_inner_link; /* it follows a link that lies in the root */
    bool has_outer_gap;  /* it passes a folder outside the root that is not there */
} route;

static bool is_inside(const char *real) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(real, root, length) == 0 && (!real[length] || real[length] == '/');
}

static void go_up(route *way) {
    char *slash = strrchr(way->real, '/');
    if (slash)
        *slash = '\0';
}

/* False, with errno, where the system would give up too. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds the depth
static bool follow(route *way, const char *path, int *links) {
    if (*path == '/')
        *way->real = '\0';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") == length) {
            if (length == 2)
                go_up(way);
            continue;
        }
        size_t used = strlen(way->real);
        errno = ENAMETOOLONG;
        if (used + 1 + length >= sizeof way->real)
            return false;
        bool was_inside = is_inside(way->real);
        snprintf(way->real + used, sizeof way->real - used, "/%.*s", (int)length, path);
        char target[PATH_MAX];
        ssize_t size = readlink(way->real, target, sizeof target - 1);
        if (size < 0) {
            way->has_outer_gap |= errno != EINVAL && !was_inside;
            continue;
        }
        target[size] = '\0';
        way->has_inner_link |= was_inside;
        go_up(way);
        errno = ELOOP;
        if (++*links > MOST_LINKS || !follow(way, target, links))
            return false;
    }
    return true;
}

static bool trace(route *way, const char *path, mv_error *error) {
    *way = (route){0};
    int links = 0;
    if (*path != '/' && !getcwd(way->real, sizeof way->real))
        return mv_fail_errno(error, errno, "cannot find the working directory");
    if (strcmp(way->real, "/") == 0)
        *way->real = '\0';
    return follow(way, path, &links) || mv_fail_errno(error, errno, "cannot open");
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_admitted(const char *real) {
    return tfind(real, &admitted, compare_paths) != NULL;
}

static bool admit(const char *argument, mv_error *error) {
    route way = {.real = "-"};
    /* One that cannot be traced fails when it is read. */
    if (strcmp(argument, "-") != 0 &&
        (!trace(&way, argument, error) || way.has_inner_link || is_inside(way.real)))
        return true;
    if (is_admitted(way.real))
        return true;
    char *copy = strdup(way.real);
    if (copy && tsearch(copy, &admitted, compare_paths))
        return true;
    free(copy);
    return mv_fail_memory(error, strlen(way.real));
}

bool mv_root_set(const char *folder, char *const *arguments, size_t count, mv_error *error) {
    struct stat status;
    if (!realpath(folder, root) || stat(root, &status) != 0)
        return mv_fail_errno(error, errno, "cannot open");
    bool ok = S_ISDIR(status.st_mode) || mv_fail(error, "is not a folder");
    for (size_t i = 0; ok && i < count; i++)
        ok = admit(arguments[i], error);
    return ok;
}

/* The same words whether or not anything is there. */
static bool check_inside(const route *way, mv_error *error) {
    return (is_inside(way->real) && !way->has_outer_gap) ||
           mv_fail(error, "%s outside --root %s", way->has_inner_link ? "a link leads" : "lies",
                   root);
}

/* A pipe would keep us waiting, and a device is a way out. */
static bool check_plain(const route *way, mv_error *error) {
    struct stat status;
    return stat(way->real, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ||
           mv_fail(error, "is a pipe or a device, which --root does not allow");
}

static bool check_writable(const route *way, mv_error *error) {
    if (way->has_inner_link)
        return mv_fail(error, "--root does not allow writing through a link");
    return !is_inside(way->real) || check_plain(way, error);
}

bool mv_root_lets_read(const char *path, mv_error *error) {
    if (!*root)
        return true;
    if (strcmp(path, "-") == 0)
        return is_admitted("-") || mv_fail(error, "is standard input, which --root does not allow");
    route way;
    return trace(&way, path, error) &&
           (is_admitted(way.real) || (check_inside(&way, error) && check_plain(&way, error)));
}

bool mv_root_lets_write(const char *path, mv_error *error) {
    if (!*root)
        return true;
    route way;
    return trace(&way, path, error) && check_writable(&way, error);
}

bool mv_root_lets_name_output(const char *path, mv_error *error) {
    if (!*root)
        return true;
    route way;
    return trace(&way, path, error) && check_inside(&way, error) && check_writable(&way, error) &&
           (mv_ends_with(path, ".png") ||
            mv_fail(error, "with --root, an output must end in .png"));
}
