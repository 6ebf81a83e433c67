#include "base/guard.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_LINKS = 40 }; /* as Linux has it */

struct mv_file_guard {
    char root[PATH_MAX];  /* its real path; empty if there is none */
    void *admitted;       /* the real paths of the arguments, for tsearch */
    pthread_mutex_t lock; /* guards the inputs */
    mv_hash_set inputs;
};

/* Where a path leads. realpath would not tell how, nor for a file that is not there. */
typedef struct {
    char real[PATH_MAX]; /* "" is the top */
    bool has_inner_link; /* it follows a link that lies in the root */
    bool has_outer_gap;  /* it passes a folder outside the root that is not there */
} route;

static bool is_inside(const mv_file_guard *guard, const char *real) {
    size_t length = strcmp(guard->root, "/") == 0 ? 0 : strlen(guard->root);
    return strncmp(real, guard->root, length) == 0 && (!real[length] || real[length] == '/');
}

static void go_up(route *way) {
    char *slash = strrchr(way->real, '/');
    if (slash)
        *slash = '\0';
}

/* False, with errno, where the system would give up too. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds the depth
static bool follow(const mv_file_guard *guard, route *way, const char *path, int *links) {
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
        bool was_inside = is_inside(guard, way->real);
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
        if (++*links > MOST_LINKS || !follow(guard, way, target, links))
            return false;
    }
    return true;
}

static bool trace(const mv_file_guard *guard, route *way, const char *path, mv_error *error) {
    *way = (route){0};
    int links = 0;
    if (*path != '/' && !getcwd(way->real, sizeof way->real))
        return mv_fail_errno(error, errno, "cannot find the working directory");
    if (strcmp(way->real, "/") == 0)
        *way->real = '\0';
    return follow(guard, way, path, &links) || mv_fail_errno(error, errno, "cannot open");
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_admitted(const mv_file_guard *guard, const char *real) {
    return tfind(real, &guard->admitted, compare_paths) != NULL;
}

static bool admit(mv_file_guard *guard, const char *argument, mv_error *error) {
    route way = {.real = "-"};
    /* One that cannot be traced fails when it is read. */
    if (strcmp(argument, "-") != 0 &&
        (!trace(guard, &way, argument, error) || way.has_inner_link || is_inside(guard, way.real)))
        return true;
    if (is_admitted(guard, way.real))
        return true;
    char *copy = strdup(way.real);
    if (copy && tsearch(copy, &guard->admitted, compare_paths))
        return true;
    free(copy);
    return mv_fail_memory(error, strlen(way.real));
}

bool mv_guard_set_root(mv_file_guard *guard, const char *folder, char *const *arguments,
                       size_t count, mv_error *error) {
    struct stat status;
    if (!realpath(folder, guard->root) || stat(guard->root, &status) != 0)
        return mv_fail_errno(error, errno, "cannot open");
    bool ok = S_ISDIR(status.st_mode) || mv_fail(error, "is not a folder");
    for (size_t i = 0; ok && i < count; i++)
        ok = admit(guard, arguments[i], error);
    return ok;
}

/* The same words whether or not anything is there. */
static bool check_inside(const mv_file_guard *guard, const route *way, mv_error *error) {
    return (is_inside(guard, way->real) && !way->has_outer_gap) ||
           mv_fail(error, "%s outside --root %s", way->has_inner_link ? "a link leads" : "lies",
                   guard->root);
}

/* A pipe would keep us waiting, and a device is a way out. */
static bool check_plain(const route *way, mv_error *error) {
    struct stat status;
    return stat(way->real, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ||
           mv_fail(error, "is a pipe or a device, which --root does not allow");
}

static bool check_writable(const mv_file_guard *guard, const route *way, mv_error *error) {
    if (way->has_inner_link)
        return mv_fail(error, "--root does not allow writing through a link");
    return !is_inside(guard, way->real) || check_plain(way, error);
}

bool mv_guard_lets_read(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!*guard->root)
        return true;
    if (strcmp(path, "-") == 0)
        return is_admitted(guard, "-") ||
               mv_fail(error, "is standard input, which --root does not allow");
    route way;
    return trace(guard, &way, path, error) &&
           (is_admitted(guard, way.real) ||
            (check_inside(guard, &way, error) && check_plain(&way, error)));
}

bool mv_guard_lets_write(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!*guard->root)
        return true;
    route way;
    return trace(guard, &way, path, error) && check_writable(guard, &way, error);
}

bool mv_guard_lets_name_output(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!*guard->root)
        return true;
    route way;
    return trace(guard, &way, path, error) && check_inside(guard, &way, error) &&
           check_writable(guard, &way, error) &&
           (mv_ends_with(path, ".png") ||
            mv_fail(error, "with --root, an output must end in .png"));
}

bool mv_guard_add_input(mv_file_guard *guard, const struct stat *file, mv_error *error) {
    pthread_mutex_lock(&guard->lock);
    bool ok = !S_ISREG(file->st_mode) || mv_hash_set_add(&guard->inputs, mv_hash_file(file), error);
    pthread_mutex_unlock(&guard->lock);
    return ok;
}

bool mv_guard_is_input(mv_file_guard *guard, const struct stat *file) {
    pthread_mutex_lock(&guard->lock);
    bool is_input = mv_hash_set_has(&guard->inputs, mv_hash_file(file));
    pthread_mutex_unlock(&guard->lock);
    return is_input;
}

mv_file_guard *mv_guard_create(mv_error *error) {
    mv_file_guard *guard = mv_alloc(1, sizeof *guard, error);
    if (guard)
        pthread_mutex_init(&guard->lock, NULL);
    return guard;
}

void mv_guard_destroy(mv_file_guard *guard) {
    if (!guard)
        return;
    tdestroy(guard->admitted, free);
    mv_hash_set_release(&guard->inputs);
    free(guard);
}
