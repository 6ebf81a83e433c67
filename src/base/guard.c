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
#include "base/links.h"
#include "base/memory.h"
#include "base/text.h"

struct mv_file_guard {
    char **roots; /* their real paths, where "" stands for "/" */
    size_t root_count, root_capacity;
    bool is_root_named; /* the user gave --root */
    bool forbids_mapping;
    void *allowed;        /* the real paths of the user's arguments, as a tsearch tree */
    pthread_mutex_t lock; /* guards the inputs */
    mv_hash_set inputs;
};

/* Where a path leads, and by what way. realpath would not tell the way, and fails for a file that
 * does not exist. */
typedef struct {
    const mv_file_guard *guard;
    char real[PATH_MAX];
    bool has_inner_link;           /* the path follows a link that lies in the root */
    bool has_missing_outer_folder; /* the path passes a missing folder outside the root */
} resolved_path;

/* The rest of a real path below the first root that holds it; NULL if none does. */
static const char *below_root(const mv_file_guard *guard, const char *real) {
    for (size_t i = 0; i < guard->root_count; i++) {
        size_t length = strlen(guard->roots[i]);
        if (strncmp(real, guard->roots[i], length) == 0 && (!real[length] || real[length] == '/'))
            return real + length;
    }
    return NULL;
}

static bool is_inside(const mv_file_guard *guard, const char *real) {
    return below_root(guard, real) != NULL;
}

static bool is_root(const mv_file_guard *guard, const char *real) {
    for (size_t i = 0; i < guard->root_count; i++)
        if (strcmp(real, guard->roots[i]) == 0)
            return true;
    return false;
}

static void note_step(void *user, mv_walk_event event, const char *real) {
    resolved_path *resolved = user;
    if (event == MV_WALK_MISSING)
        resolved->has_missing_outer_folder |= !is_inside(resolved->guard, real);
    else if (event == MV_WALK_LINK)
        resolved->has_inner_link |= is_inside(resolved->guard, real);
    else if (is_root(resolved->guard, real))
        resolved->has_inner_link = false; /* the link is only another name for a root */
}

static bool resolve(const mv_file_guard *guard, resolved_path *resolved, const char *path,
                    mv_error *error) {
    *resolved = (resolved_path){.guard = guard};
    if (*path != '/' && !getcwd(resolved->real, sizeof resolved->real))
        return mv_fail_errno(error, errno, "cannot find the working directory");
    return mv_follow_links(path, resolved->real, &(mv_walk_observer){note_step, resolved}) ||
           mv_fail_errno(error, errno, "cannot open");
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_allowed(const mv_file_guard *guard, const char *real) {
    return tfind(real, &guard->allowed, compare_paths) != NULL;
}

static bool allow_argument(mv_file_guard *guard, const char *argument, mv_error *error) {
    resolved_path resolved = {.real = "-"};
    /* An argument that cannot be resolved fails later, when it is read. */
    if (strcmp(argument, "-") != 0 && (!resolve(guard, &resolved, argument, error) ||
                                       resolved.has_inner_link || is_inside(guard, resolved.real)))
        return true;
    if (is_allowed(guard, resolved.real))
        return true;
    char *copy = strdup(resolved.real);
    if (copy && tsearch(copy, &guard->allowed, compare_paths))
        return true;
    free(copy);
    return mv_fail_memory(error, strlen(resolved.real));
}

bool mv_guard_add_root(mv_file_guard *guard, const char *folder, mv_error *error) {
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(folder, real) || stat(real, &status) != 0)
        return mv_fail_errno(error, errno, "cannot open");
    if (!S_ISDIR(status.st_mode))
        return mv_fail(error, "is not a folder");
    if (strcmp(real, "/") == 0)
        *real = '\0';
    if (is_root(guard, real))
        return true;
    char *copy =
        mv_reserve(&guard->roots, &guard->root_capacity, guard->root_count + 1, sizeof copy, error)
            ? mv_format(error, "%s", real)
            : NULL;
    if (copy)
        guard->roots[guard->root_count++] = copy;
    return copy != NULL;
}

bool mv_guard_set_root(mv_file_guard *guard, const char *folder, char *const *arguments,
                       size_t count, mv_error *error) {
    bool ok = mv_guard_add_root(guard, folder, error);
    guard->is_root_named = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = allow_argument(guard, arguments[i], error);
    return ok;
}

/* Git's own folder may hold a token, which CI's checkout leaves there. The files of git-annex are
 * data, to which the repository's links lead. */
static bool is_private_to_git(const char *below) {
    const char *git = strstr(below, "/.git/");
    return git && !strstr(git, "/annex/objects/");
}

/* The message is the same whether or not the file exists, so that it reveals nothing about what
 * lies outside the root. */
static bool check_inside(const mv_file_guard *guard, const resolved_path *resolved,
                         mv_error *error) {
    const char *below = below_root(guard, resolved->real);
    const char *verb = resolved->has_inner_link ? "a link leads" : "lies";
    if (below && !resolved->has_missing_outer_folder)
        return !is_private_to_git(below) ||
               mv_fail(error, "%s within .git, which may hold secrets; keep data outside it", verb);
    if (guard->is_root_named)
        return mv_fail(error, "%s outside --root %s", verb, guard->roots[0]);
    return mv_fail(error, "%s outside %s%s; --root DIR names another place", verb,
                   guard->root_count > 1 ? "the tested folders and " : "", guard->roots[0]);
}

static const char *restriction(const mv_file_guard *guard) {
    return guard->is_root_named ? "--root" : "mvrender test";
}

/* A pipe could block the process for ever, and a device gives access to data outside the root. */
static bool check_plain(const mv_file_guard *guard, const resolved_path *resolved,
                        mv_error *error) {
    struct stat status;
    return stat(resolved->real, &status) != 0 || S_ISREG(status.st_mode) ||
           S_ISDIR(status.st_mode) ||
           mv_fail(error, "is a pipe or a device, which %s does not allow", restriction(guard));
}

static bool check_writable(const mv_file_guard *guard, const resolved_path *resolved,
                           mv_error *error) {
    if (resolved->has_inner_link)
        return mv_fail(error, "%s does not allow writing through a link; give the real path",
                       restriction(guard));
    return !is_inside(guard, resolved->real) || check_plain(guard, resolved, error);
}

void mv_guard_forbid_mapping(mv_file_guard *guard) {
    guard->forbids_mapping = true;
}

bool mv_guard_lets_map(const mv_file_guard *guard) {
    return !guard->forbids_mapping;
}

bool mv_guard_has_root(const mv_file_guard *guard) {
    return guard->root_count > 0;
}

bool mv_guard_lets_read(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!guard->root_count)
        return true;
    if (strcmp(path, "-") == 0)
        return is_allowed(guard, "-") ||
               mv_fail(error, "is standard input, which %s does not allow", restriction(guard));
    resolved_path resolved;
    return resolve(guard, &resolved, path, error) &&
           (is_allowed(guard, resolved.real) ||
            (check_inside(guard, &resolved, error) && check_plain(guard, &resolved, error)));
}

bool mv_guard_lets_write(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!guard->root_count)
        return true;
    resolved_path resolved;
    return resolve(guard, &resolved, path, error) && check_writable(guard, &resolved, error);
}

bool mv_guard_lets_name_output(const mv_file_guard *guard, const char *path, mv_error *error) {
    if (!guard->root_count)
        return true;
    resolved_path resolved;
    return resolve(guard, &resolved, path, error) && check_inside(guard, &resolved, error) &&
           check_writable(guard, &resolved, error) &&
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
    tdestroy(guard->allowed, free);
    for (size_t i = 0; i < guard->root_count; i++)
        free(guard->roots[i]);
    free((void *)guard->roots);
    mv_hash_set_release(&guard->inputs);
    free(guard);
}
