#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/hashes.h"
#include "base/root.h"

/* Like the root, the inputs belong to the process. */
static mv_hashes inputs;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool remember(const struct stat *file, mv_error *error) {
    pthread_mutex_lock(&lock);
    bool ok = !S_ISREG(file->st_mode) || mv_hashes_add(&inputs, mv_hash_file(file), error);
    pthread_mutex_unlock(&lock);
    return ok;
}

bool mv_input_expect(const char *path, mv_error *error) {
    struct stat status;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
           remember(&status, error);
}

bool mv_is_input(const struct stat *file) {
    pthread_mutex_lock(&lock);
    bool is_input = mv_hashes_hold(&inputs, mv_hash_file(file));
    pthread_mutex_unlock(&lock);
    return is_input;
}

/* Only a stream takes "-" for standard input. */
static const char *as_file(const char *path) {
    return strcmp(path, "-") == 0 ? "./-" : path;
}

int mv_input_file(const char *path, size_t *size, mv_error *error) {
    if (!mv_root_lets_read(as_file(path), error))
        return -1;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        mv_error_set_errno(error, errno, "cannot open");
    } else if (!S_ISREG(status.st_mode)) {
        mv_error_set(error, MV_BAD_INPUT, "is a %s, not a file",
                     S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
    } else if (remember(&status, error)) {
        *size = (size_t)status.st_size;
        return descriptor;
    }
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

FILE *mv_input_replaceable(const char *path, mv_error *error) {
    if (!mv_root_lets_read(path, error))
        return NULL;
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!stream)
        mv_error_set_errno(error, errno, "cannot open");
    return stream;
}

FILE *mv_input_stream(const char *path, mv_error *error) {
    return mv_input_expect(path, error) ? mv_input_replaceable(path, error) : NULL;
}

void mv_input_close(FILE *stream) {
    if (stream && stream != stdin)
        fclose(stream);
}

int mv_input_folder(const char *path, struct dirent ***entries,
                    int (*is_wanted)(const struct dirent *entry),
                    int (*order)(const struct dirent **a, const struct dirent **b),
                    mv_error *error) {
    if (!mv_root_lets_read(as_file(path), error))
        return -1;
    int count = scandir(path, entries, is_wanted, order);
    if (count < 0)
        mv_error_set_errno(error, errno, "cannot list the folder");
    return count;
}
