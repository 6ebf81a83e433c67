#include "image/png_stamp.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/hash.h"

#define ATTRIBUTE "user.mvrender.stamp"

enum { DIGITS = 16, BLOCK_BYTES = 64 << 10 };

static void print_stamp(char text[DIGITS + 1], uint64_t stamp) {
    snprintf(text, DIGITS + 1, "%016" PRIx64, stamp);
}

/* The sidecar of out/a.png is out/.a.png.mvrender-stamp. False if that path is too long. */
static bool name_sidecar(char sidecar[PATH_MAX], const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return snprintf(sidecar, PATH_MAX, "%.*s.%s.mvrender-stamp", (int)(name - path), path, name) <
           PATH_MAX;
}

/* The file is made anew, so that nothing is written through a link. One that is cut short matches
 * no picture, so it need not appear atomically. */
static void write_sidecar(const char *path, const char *text) {
    char sidecar[PATH_MAX];
    if (!name_sidecar(sidecar, path))
        return;
    unlink(sidecar);
    int descriptor = open(sidecar, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    if (write(descriptor, text, DIGITS) != DIGITS)
        unlink(sidecar);
    close(descriptor);
}

static bool read_sidecar(const char *path, char *text) {
    char sidecar[PATH_MAX];
    int descriptor = name_sidecar(sidecar, path)
                         ? open(sidecar, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
                         : -1;
    if (descriptor < 0)
        return false;
    bool ok = read(descriptor, text, DIGITS) == DIGITS;
    close(descriptor);
    return ok;
}

void mv_png_write_stamp(const mv_output *output, uint64_t stamp, bool may_use_sidecar) {
    char text[DIGITS + 1];
    print_stamp(text, stamp);
    if (fsetxattr(fileno(output->stream), ATTRIBUTE, text, DIGITS, 0) != 0 && may_use_sidecar)
        write_sidecar(output->name, text);
}

static bool has_stamp(int descriptor, uint64_t recipe, const char *recorded) {
    uint8_t block[BLOCK_BYTES];
    uint64_t stamp = recipe;
    ssize_t size;
    while ((size = read(descriptor, block, sizeof block)) > 0)
        stamp = mv_hash_bytes(stamp, block, (size_t)size);
    char text[DIGITS + 1];
    print_stamp(text, stamp);
    return size == 0 && memcmp(text, recorded, DIGITS) == 0;
}

bool mv_png_matches_stamp(const char *path, uint64_t recipe) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    char recorded[DIGITS];
    bool matches = (fgetxattr(descriptor, ATTRIBUTE, recorded, DIGITS) == DIGITS ||
                    read_sidecar(path, recorded)) &&
                   has_stamp(descriptor, recipe, recorded);
    close(descriptor);
    return matches;
}
