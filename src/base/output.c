#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/input.h"
#include "base/links.h"
#include "base/memory.h"
#include "base/text.h"

/* Linking from this folder is the only way to name an O_TMPFILE file without privileges. */
#define DESCRIPTORS "/proc/self/fd"

struct mv_temporary {
    char *path;
    LIST_ENTRY(mv_temporary) links;
};

/* The list of temporary files is global, because signals go to the whole process. A thread holds
 * `naming_lock` for reading while it creates a name, and mv_output_abandon_all takes it for
 * writing. */
static LIST_HEAD(, mv_temporary) temporaries;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t naming_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void mv_output_abandon_all(void) {
    pthread_rwlock_wrlock(&naming_lock);
    pthread_mutex_lock(&list_lock);
    for (struct mv_temporary *it = LIST_FIRST(&temporaries); it; it = LIST_NEXT(it, links))
        unlink(it->path);
}

static bool make_folders(char *path, mv_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool ok = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST ||
                  mv_fail_errno(error, errno, "cannot create the folder %s", path);
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

static bool fail_to_write(const mv_output *output, mv_error *error) {
    return mv_fail_errno(error, errno, "cannot write %s", output->name);
}

static bool open_named(mv_output *output, const char *path) {
    output->stream = fopen(path, "wbxe");
    return output->stream != NULL;
}

static bool link_nameless(mv_output *output, const char *path) {
    char self[64];
    snprintf(self, sizeof self, DESCRIPTORS "/%d", fileno(output->stream));
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Calls `make` to put a file beside the target under a random name, which is listed for removal on
 * a signal. */
static bool add_temporary(mv_output *output, bool (*make)(mv_output *output, const char *path),
                          mv_error *error) {
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return fail_to_write(output, error);
    char name[64];
    snprintf(name, sizeof name, ".mvrender-%016" PRIx64 ".tmp", random);
    char *path = mv_path_beside(output->target, name, error);
    output->temporary = path ? mv_alloc(1, sizeof *output->temporary, error) : NULL;
    if (!output->temporary) {
        free(path);
        return false;
    }
    output->temporary->path = path;
    pthread_mutex_lock(&list_lock);
    LIST_INSERT_HEAD(&temporaries, output->temporary, links);
    pthread_mutex_unlock(&list_lock);
    pthread_rwlock_rdlock(&naming_lock);
    bool ok = make(output, path) || fail_to_write(output, error);
    pthread_rwlock_unlock(&naming_lock);
    return ok;
}

static void forget_temporary(mv_output *output) {
    if (!output->temporary)
        return;
    pthread_mutex_lock(&list_lock);
    LIST_REMOVE(output->temporary, links);
    pthread_mutex_unlock(&list_lock);
    free(output->temporary->path);
    free(output->temporary);
    output->temporary = NULL;
}

/* Opens a file with O_TMPFILE. Not every file system supports that; NFS does not. */
static bool open_nameless(mv_output *output) {
    mv_error ignored;
    char *folder = mv_path_beside(output->target, ".", &ignored);
    int descriptor = folder && access(DESCRIPTORS, X_OK) == 0
                         ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                         : -1;
    free(folder);
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (descriptor >= 0 && !output->stream)
        close(descriptor);
    return output->stream != NULL;
}

/* `existing` describes the file to be replaced, if there is one. */
static bool open_file(mv_output *output, const char *path, const struct stat *existing,
                      mv_error *error) {
    /* A symbolic link is followed, not replaced. */
    output->target = existing ? realpath(path, NULL) : strdup(path);
    if (!output->target)
        return fail_to_write(output, error);
    if (!make_folders(output->target, error) ||
        !(open_nameless(output) || add_temporary(output, open_named, error)))
        return false;
    if (existing)
        fchmod(fileno(output->stream), existing->st_mode & 0777);
    return true;
}

/* The descriptor that the path stands for, or -1. */
static int descriptor_of(const char *path) {
    static const char *const folders[] = {"/dev/fd/", DESCRIPTORS "/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < MV_COUNT(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end;
        long number = strtol(path + length, &end, 10);
        return end > path + length && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

/* The path under which an output is checked and written. If nothing is there, that is the path with
 * its links followed, in `real`. A file may yet be found under it, as for "new/../a.png". */
static const char *destination_of(const char *path, char real[PATH_MAX]) {
    *real = '\0';
    bool is_missing = descriptor_of(path) < 0 && access(path, F_OK) != 0 && errno == ENOENT;
    if (!is_missing || !mv_follow_links(path, real, NULL))
        return path;
    if (!*real || strcmp(real, "-") == 0) /* these would be no path, and standard output */
        snprintf(real, PATH_MAX, "%s", *real ? "./-" : ".");
    return real;
}

bool mv_output_status(const char *path, struct stat *status) {
    char real[PATH_MAX];
    path = destination_of(path, real);
    int descriptor = descriptor_of(path);
    return (descriptor < 0 ? stat(path, status) : fstat(descriptor, status)) == 0;
}

bool mv_output_is_stream(const char *path) {
    struct stat status;
    return descriptor_of(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

const char *mv_output_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard output" : path;
}

static bool holds_other(const char *path, const mv_output_kind *kind) {
    uint8_t start[MV_SIGNATURE_BYTES];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno != ENOENT;
    ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    return size < 0 || (size > 0 && !mv_kind_has_content(kind, (mv_bytes){start, (size_t)size}));
}

bool mv_output_holds_other(const char *path, const mv_output_kind *kind) {
    char real[PATH_MAX];
    path = destination_of(path, real);
    struct stat status;
    return stat(path, &status) == 0 && !mv_output_is_stream(path) && holds_other(path, kind);
}

/* Write protection is checked here, because a rename needs only the folder's permission and the
 * superuser is never refused. */
static bool is_protected(const char *path, const struct stat *file) {
    return !(file->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
           (access(path, W_OK) != 0 && errno == EACCES);
}

static bool check_existing(mv_file_guard *guard, const char *path, const struct stat *file,
                           const mv_output_kind *kind, mv_error *error) {
    if (S_ISBLK(file->st_mode))
        return mv_fail(error, "it is a disk; name a file");
    if (!S_ISREG(file->st_mode))
        return true;
    if (file->st_size && mv_guard_is_input(guard, file))
        return mv_fail(error, "it is an input of this command; name another file");
    if (descriptor_of(path) >= 0)
        return true;
    if (is_protected(path, file))
        return mv_fail(error, "it is write-protected; name another file, or allow writing to it");
    char real[PATH_MAX]; /* what a link leads to is what would be lost */
    if (!realpath(path, real))
        return mv_fail_errno(error, errno, "cannot follow its path");
    return mv_kind_has_name(kind, real) || !holds_other(path, kind) ||
           mv_fail(error, "a file that is not %s is there; name another file, or remove that one",
                   kind->name);
}

bool mv_output_check(mv_file_guard *guard, const char *path, const mv_output_kind *kind,
                     mv_error *error) {
    char real[PATH_MAX];
    struct stat status;
    bool ok = (strcmp(path, "-") == 0 || mv_guard_lets_write(guard, path, error)) &&
              (!kind || !mv_output_status(path, &status) ||
               check_existing(guard, destination_of(path, real), &status, kind, error));
    return ok || mv_error_context(error, "cannot write %s", mv_output_name(path));
}

/* Opening a descriptor's path again would empty the file that it appends to. */
static bool open_stream(mv_output *output, const char *path, mv_error *error) {
    int given = descriptor_of(path), copy = given < 0 ? -1 : fcntl(given, F_DUPFD_CLOEXEC, 0);
    output->stream = given < 0 ? fopen(path, "wbe") : copy < 0 ? NULL : fdopen(copy, "wb");
    bool ok = output->stream || fail_to_write(output, error);
    if (!ok && copy >= 0)
        close(copy);
    return ok;
}

bool mv_output_open(mv_file_guard *guard, mv_output *output, const char *path,
                    const mv_output_kind *kind, mv_error *error) {
    *output = (mv_output){.name = mv_output_name(path)};
    if (!mv_output_check(guard, path, kind, error))
        return false;
    if (strcmp(path, "-") == 0) {
        output->stream = stdout;
        output->is_borrowed = true;
        return true;
    }
    if (!*path || mv_ends_with(path, "/"))
        return mv_fail(error, "cannot write '%s': it needs a file name", path);
    char real[PATH_MAX];
    path = destination_of(path, real);
    if (mv_output_is_stream(path))
        return open_stream(output, path, error);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    /* A path that could not be followed may hold a link, or lead to a file that was not checked. */
    if (!exists && path != real)
        return fail_to_write(output, error);
    if (open_file(output, path, exists ? &status : NULL, error))
        return true;
    mv_output_discard(output);
    return false;
}

bool mv_output_write(mv_output *output, const void *bytes, size_t size, mv_error *error) {
    return fwrite(bytes, 1, size, output->stream) == size || fail_to_write(output, error);
}

static bool close_stream(mv_output *output) {
    FILE *stream = output->stream;
    output->stream = NULL;
    return !stream || (output->is_borrowed ? fflush(stream) : fclose(stream)) == 0;
}

/* Links a nameless file to its target. A link cannot replace an existing file, so then the file
 * gets a temporary name, to be renamed from. */
static bool give_name(mv_output *output, mv_error *error) {
    if (fflush(output->stream) != 0)
        return fail_to_write(output, error);
    return link_nameless(output, output->target) || add_temporary(output, link_nameless, error);
}

bool mv_output_commit(mv_output *output, mv_error *error) {
    bool ok = (!ferror(output->stream) || fail_to_write(output, error)) &&
              (!output->target || output->temporary || give_name(output, error));
    if (ok && (!close_stream(output) ||
               (output->temporary && rename(output->temporary->path, output->target) != 0)))
        ok = fail_to_write(output, error);
    if (ok)
        forget_temporary(output);
    mv_output_discard(output);
    return ok;
}

void mv_output_discard(mv_output *output) {
    close_stream(output);
    if (output->temporary)
        unlink(output->temporary->path);
    forget_temporary(output);
    free(output->target);
    *output = (mv_output){0};
}

bool mv_flush_standard_output(mv_error *error) {
    mv_output output;
    return mv_output_open(NULL, &output, "-", NULL, error) && mv_output_commit(&output, error);
}

void mv_hold_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

bool mv_write_file(mv_file_guard *guard, const char *path, const mv_output_kind *kind,
                   const void *bytes, size_t size, mv_error *error) {
    mv_output output;
    if (!mv_output_open(guard, &output, path, kind, error))
        return false;
    if (mv_output_write(&output, bytes, size, error))
        return mv_output_commit(&output, error);
    mv_output_discard(&output);
    return false;
}
