#include "sandbox.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/guard.h"

static char folder[PATH_MAX];
mv_file_guard *guard;

void expect(bool holds, const char *fact, const char *detail) {
    if (holds)
        return;
    fprintf(stderr, "expected that %s: %s\n", fact, detail);
    abort();
}

bool checked(bool ok, mv_error *error) {
    expect(ok || (*error->message &&
                  (error->fault == MV_BAD_INPUT || error->fault == MV_MACHINE_FAILED)),
           "a failure has a message", "");
    *error = (mv_error){0};
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* From here on, the fuzzer's own paths must be absolute. */
static void enter_folder(void) {
    const char *scratch = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/mvrender-fuzz-XXXXXX", scratch ? scratch : "/tmp");
    mv_error error;
    guard = mv_guard_create(&error);
    expect(guard && mkdtemp(folder) && atexit(remove_folder) == 0 && chdir(folder) == 0 &&
               mv_guard_set_root(guard, ".", NULL, 0, &error),
           "there is a scratch folder", folder);
}

void put_file(const char *name, mv_bytes content) {
    if (!*folder)
        enter_folder();
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    expect(file >= 0 && write(file, content.bytes, content.size) == (ssize_t)content.size &&
               ftruncate(file, (off_t)content.size) == 0 && close(file) == 0,
           "a file can be written", name);
}

mv_bytes take_part(mv_bytes *input) {
    static const char mark[] = "\n--next--\n";
    const uint8_t *end = memmem(input->bytes, input->size, mark, strlen(mark));
    mv_bytes part = {input->bytes, end ? (size_t)(end - input->bytes) : input->size};
    *input = mv_bytes_after(*input, part.size + strlen(mark));
    return part;
}

/* The linker puts these three in place of the real ones. No large buffer is granted, and the others
 * come from the heap, where AddressSanitizer sees their ends and their leaks. */
size_t nothing_available(void) __asm__("__wrap_mv_available_bytes");
void *heap_mmap(void *place, size_t size, int protection, int flags, int file,
                off_t offset) __asm__("__wrap_mmap");
int heap_munmap(void *bytes, size_t size) __asm__("__wrap_munmap");

size_t nothing_available(void) {
    return 0;
}

void *heap_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset) {
    (void)protection;
    if (flags & MAP_FIXED)
        return pread(file, place, size, offset) == (ssize_t)size ? place : MAP_FAILED;
    void *bytes = calloc(size, 1);
    return bytes ? bytes : MAP_FAILED;
}

int heap_munmap(void *bytes, size_t size) {
    (void)size;
    free(bytes);
    return 0;
}
