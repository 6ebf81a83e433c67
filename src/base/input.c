#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool mv_input_expect(mv_file_guard *guard, const char *path, mv_error *error) {
    struct stat status;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
           mv_guard_add_input(guard, &status, error);
}

/* Only mv_input_stream and mv_input_replaceable take "-" for standard input. Elsewhere it is a
 * file's name. */
static const char *as_file(const char *path) {
    return strcmp(path, "-") == 0 ? "./-" : path;
}

int mv_input_file(mv_file_guard *guard, const char *path, size_t *size, mv_error *error) {
    if (!mv_guard_lets_read(guard, as_file(path), error))
        return -1;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        mv_error_set_errno(error, errno, "cannot open");
    } else if (!S_ISREG(status.st_mode)) {
        mv_error_set(error, MV_BAD_INPUT, "is a %s, not a file",
                     S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
    } else if (mv_guard_add_input(guard, &status, error)) {
        *size = (size_t)status.st_size;
        return descriptor;
    }
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

bool mv_input_read_at(int descriptor, void *bytes, size_t size, size_t offset, mv_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return count ? mv_fail_errno(error, errno, "cannot read")
                         : mv_input_fail_changed(error);
        done += (size_t)count;
    }
    return true;
}

FILE *mv_input_replaceable(mv_file_guard *guard, const char *path, mv_error *error) {
    if (!mv_guard_lets_read(guard, path, error))
        return NULL;
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!stream)
        mv_error_set_errno(error, errno, "cannot open");
    return stream;
}

FILE *mv_input_stream(mv_file_guard *guard, const char *path, mv_error *error) {
    return mv_input_expect(guard, path, error) ? mv_input_replaceable(guard, path, error) : NULL;
}

void mv_input_close(FILE *stream) {
    if (stream && stream != stdin)
        fclose(stream);
}

static bool is_same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool is_modified(const struct stat *before, const struct stat *now) {
    return now->st_size != before->st_size || !is_same_time(now->st_mtim, before->st_mtim);
}

bool mv_input_is_rewritten(const struct stat *before, const char *path, int descriptor) {
    struct stat now;
    if (!path || stat(path, &now) != 0 || now.st_dev != before->st_dev ||
        now.st_ino != before->st_ino)
        return fstat(descriptor, &now) == 0 && is_modified(before, &now);
    /* A writer may put the modification time back, but not the change time. So a new change time
     * counts, unless something else explains it. */
    bool is_explained = now.st_nlink != before->st_nlink || now.st_mode != before->st_mode ||
                        now.st_uid != before->st_uid || now.st_gid != before->st_gid;
    return is_modified(before, &now) ||
           (!is_same_time(now.st_ctim, before->st_ctim) && !is_explained);
}

bool mv_input_fail_changed(mv_error *error) {
    return mv_fail_machine(error, "changed while it was in use; run the command again");
}

int mv_input_folder(mv_file_guard *guard, const char *path, struct dirent ***entries,
                    int (*is_wanted)(const struct dirent *entry),
                    int (*order)(const struct dirent **a, const struct dirent **b),
                    mv_error *error) {
    if (!mv_guard_lets_read(guard, as_file(path), error))
        return -1;
    int count = scandir(path, entries, is_wanted, order);
    if (count < 0)
        mv_error_set_errno(error, errno, "cannot list the folder");
    return count;
}
