#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/machine.h"
#include "base/memory.h"

enum {
    /* A file of fewer bytes is read and not mapped, since a process may have only about 65,000
     * mappings. */
    WORTH_MAPPING = 128 << 10,
    HUGE_PAGE = 2 << 20,
};

static bool reserve(mv_buffer *buffer, size_t size, int protection, mv_error *error) {
    size_t reserved = size + MV_BUFFER_SLACK;
    void *bytes = mmap(NULL, reserved, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        mv_fail_memory(error, size);
        return false;
    }
    *buffer = (mv_buffer){.bytes = bytes, .size = size, .reserved = reserved};
    return true;
}

bool mv_buffer_create(mv_buffer *buffer, size_t size, mv_error *error) {
    if (!mv_memory_suffices((double)size)) {
        mv_fail_memory(error, size);
        return false;
    }
    if (!reserve(buffer, size, PROT_READ | PROT_WRITE, error))
        return false;
    /* Rays cross slices at every step, which small pages turn into TLB misses. */
    if (size >= HUGE_PAGE)
        madvise(buffer->bytes, buffer->reserved, MADV_HUGEPAGE);
    return true;
}

void mv_buffer_populate(const mv_buffer *buffer, size_t size) {
    enum { POPULATE_WRITE = 23 }; /* Linux 5.14 has it, but older C libraries lack the name */
    madvise(buffer->bytes, size < buffer->size ? size : buffer->size, POPULATE_WRITE);
}

static bool read_descriptor(mv_buffer *buffer, int descriptor, size_t size, mv_error *error) {
    if (!reserve(buffer, size, PROT_READ | PROT_WRITE, error))
        return false;
    errno = EIO;
    return read(descriptor, buffer->bytes, size) == (ssize_t)size ||
           mv_fail_errno(error, errno, "cannot read");
}

static bool map_descriptor(mv_buffer *buffer, int descriptor, const char *path, mv_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return mv_fail_errno(error, errno, "cannot read");
    /* The file is mapped over anonymous pages, which supply the slack if the file ends at a page
     * boundary. */
    if (!reserve(buffer, (size_t)status.st_size, PROT_READ, error))
        return false;
    if (mmap(buffer->bytes, buffer->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) ==
        MAP_FAILED)
        return mv_fail_errno(error, errno, "cannot read");
    buffer->file = mv_mapping_add(buffer->bytes, path, &status, error);
    return buffer->file != NULL;
}

static bool copy_descriptor(mv_buffer *buffer, int descriptor, size_t size, mv_error *error) {
    return mv_buffer_create(buffer, size, error) &&
           mv_input_read_at(descriptor, buffer->bytes, size, 0, error);
}

bool mv_buffer_map(mv_file_guard *guard, mv_buffer *buffer, const char *path, mv_error *error) {
    return mv_buffer_map_start(guard, buffer, path, SIZE_MAX, error);
}

bool mv_buffer_map_start(mv_file_guard *guard, mv_buffer *buffer, const char *path, size_t most,
                         mv_error *error) {
    size_t size;
    int descriptor = mv_input_file(guard, path, &size, error);
    if (descriptor < 0)
        return false;
    *buffer = (mv_buffer){0};
    bool ok = size < WORTH_MAPPING ? read_descriptor(buffer, descriptor, size, error)
              : mv_guard_lets_map(guard)
                  ? map_descriptor(buffer, descriptor, path, error)
                  : copy_descriptor(buffer, descriptor, mv_smaller(size, most), error);
    close(descriptor);
    if (!ok)
        mv_buffer_release(buffer);
    return ok;
}

void mv_buffer_evict(const mv_buffer *buffer, mv_bytes part) {
    size_t offset = (uintptr_t)part.bytes - (uintptr_t)buffer->bytes;
    size_t before = offset % (size_t)sysconf(_SC_PAGESIZE);
    if (buffer->file && offset < buffer->size)
        madvise(buffer->bytes + offset - before, before + part.size, MADV_DONTNEED);
}

bool mv_buffer_check(const mv_buffer *buffer, mv_error *error) {
    return !buffer->file || mv_mapping_check(buffer->file, error);
}

static bool fail_size(size_t limit, mv_error *error) {
    return mv_fail(error, "is larger than the limit of %zu MiB", limit >> 20);
}

static bool read_stream(mv_buffer *buffer, FILE *stream, size_t limit, mv_error *error) {
    struct stat status;
    bool has_size = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    if (has_size && (size_t)status.st_size > limit)
        return fail_size(limit, error);
    /* Pages that are never written cost nothing. */
    size_t room = has_size ? (size_t)status.st_size : limit + 1;
    if (!reserve(buffer, room, PROT_READ | PROT_WRITE, error))
        return false;
    buffer->size = fread(buffer->bytes, 1, room, stream);
    bool has_changed = has_size && mv_input_is_rewritten(&status, NULL, fileno(stream));
    if (has_changed      ? mv_input_fail_changed(error)
        : ferror(stream) ? mv_fail_errno(error, errno, "cannot read")
                         : buffer->size <= limit || fail_size(limit, error))
        return true;
    mv_buffer_release(buffer);
    return false;
}

bool mv_buffer_read(mv_file_guard *guard, mv_buffer *buffer, const char *path, size_t limit,
                    mv_error *error) {
    FILE *stream = mv_input_stream(guard, path, error);
    bool ok = stream && read_stream(buffer, stream, limit, error);
    mv_input_close(stream);
    return ok;
}

void mv_buffer_release(mv_buffer *buffer) {
    mv_mapping_remove(buffer->file);
    if (buffer->reserved)
        munmap(buffer->bytes, buffer->reserved);
    *buffer = (mv_buffer){0};
}
