/* Large runs of bytes, mapped from a file or fresh from the system. */
#ifndef MV_BASE_BUFFER_H
#define MV_BASE_BUFFER_H

#include <stdint.h>

#include "base/guard.h"

/* This many bytes after a buffer's end may be read, so a wide load needs no bounds check.
 * After a file they are zeros. */
enum { MV_BUFFER_SLACK = 16 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t reserved; /* length of the whole mapping; 0 when there is none */
} mv_buffer;

/* A part of a buffer. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} mv_bytes;

/* What is left after `count` bytes, which may be more than there are. */
static inline mv_bytes mv_bytes_after(mv_bytes all, size_t count) {
    count = count < all.size ? count : all.size;
    return (mv_bytes){all.bytes + count, all.size - count};
}

/* Zeroed, writable memory. */
bool mv_buffer_create(mv_buffer *buffer, size_t size, mv_error *error);

/* Asks for the pages of the first `size` bytes now. Others may be writing to them meanwhile. */
void mv_buffer_populate(const mv_buffer *buffer, size_t size);

/* A read-only view of a whole file. No descriptor stays open. The message omits the path. */
bool mv_buffer_map(mv_file_guard *guard, mv_buffer *buffer, const char *path, mv_error *error);

/* All that a file or pipe holds ("-" is standard input), followed by a NUL. Refuses more than
 * `limit` bytes. The message omits the path. */
bool mv_buffer_read(mv_file_guard *guard, mv_buffer *buffer, const char *path, size_t limit,
                    mv_error *error);

void mv_buffer_release(mv_buffer *buffer);

#endif
