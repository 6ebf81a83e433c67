/* 64-bit hashes, and sets that keep only the hash of each member, such as a path or a file. In a
 * set of a million members, two collide once in 30 million runs. */
#ifndef MV_BASE_HASH_H
#define MV_BASE_HASH_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

/* Extends the hash `before` by these bytes; start with 0. No hash is 0. */
uint64_t mv_hash_bytes(uint64_t before, const void *bytes, size_t size);
#define MV_HASH(before, object) mv_hash_bytes(before, &(object), sizeof(object))

uint64_t mv_hash_text(const char *text);

/* Identifies a file under any of its names. The hash includes the size and the modification time,
 * so a new file that reuses a deleted file's inode has another. */
uint64_t mv_hash_file(const struct stat *file);

/* Extends a hash by a file's inode, size and change time, which no program can set back. */
uint64_t mv_hash_version(uint64_t before, const struct stat *file);

/* Start from zeros. */
typedef struct {
    uint64_t *slots; /* open addressing; 0 is a free slot */
    size_t count, capacity;
} mv_hash_set;

bool mv_hash_set_has(const mv_hash_set *set, uint64_t hash);
bool mv_hash_set_add(mv_hash_set *set, uint64_t hash, mv_error *error);
void mv_hash_set_release(mv_hash_set *set);

#endif
