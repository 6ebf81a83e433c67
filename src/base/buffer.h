/* Large blocks of bytes, in memory that is mapped from a file or anonymously. */
#ifndef MV_BASE_BUFFER_H
#define MV_BASE_BUFFER_H

#include <stdint.h>

#include "base/guard.h"
#include "base/mapping.h"

/* This many bytes after a buffer's end may be read, so that a wide load needs no bounds check.
 * After a file's contents they are zeros. */
enum { MV_BUFFER_SLACK = 16 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t reserved;  /* length of the whole mapping; 0 when there is none */
    mv_mapping *file; /* NULL unless the bytes are those of a mapped file */
} mv_buffer;

/* A read-only span of bytes, which it does not own. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} mv_bytes;

/* The span without its first `count` bytes. It is empty if it has no more than that. */
static inline mv_bytes mv_bytes_after(mv_bytes all, size_t count) {
    count = count < all.size ? count : all.size;
    return (mv_bytes){all.bytes + count, all.size - count};
}

/* Zeroed, writable memory. */
bool mv_buffer_create(mv_buffer *buffer, size_t size, mv_error *error);

/* Pre-faults the pages of the first `size` bytes. Other threads may be writing to them
 * meanwhile. */
void mv_buffer_populate(const mv_buffer *buffer, size_t size);

/* A read-only view of a whole file. No descriptor stays open. The message omits the path. */
bool mv_buffer_map(mv_file_guard *guard, mv_buffer *buffer, const char *path, mv_error *error);

/* As mv_buffer_map, but if the guard forbids mapping, only the first `most` bytes are read. */
bool mv_buffer_map_start(mv_file_guard *guard, mv_buffer *buffer, const char *path, size_t most,
                         mv_error *error);

/* Lets the system take back the pages that hold a part of a mapped file. They are read again if
 * they are needed. This does nothing for other buffers, or for bytes outside the buffer. */
void mv_buffer_evict(const mv_buffer *buffer, mv_bytes part);

/* Fails if the buffer shows a file that has been rewritten in place, so that what was read from it
 * cannot be trusted. The message names the file. */
bool mv_buffer_check(const mv_buffer *buffer, mv_error *error);

/* All that a file or pipe holds ("-" is standard input), followed by a NUL. Refuses more than
 * `limit` bytes, and a file that changes meanwhile. The message omits the path. */
bool mv_buffer_read(mv_file_guard *guard, mv_buffer *buffer, const char *path, size_t limit,
                    mv_error *error);

void mv_buffer_release(mv_buffer *buffer);

#endif
