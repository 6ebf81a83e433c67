/* Sets of paths and files, of which only a hash is kept. Among a million members, two share a hash
 * once in 30 million runs. */
#ifndef MV_BASE_HASH_H
#define MV_BASE_HASH_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

/* The hash of what gave the hash `before` (0 for nothing), followed by these bytes. No hash is 0.
 */
uint64_t mv_hash_bytes(uint64_t before, const void *bytes, size_t size);
#define MV_HASH(before, object) mv_hash_bytes(before, &(object), sizeof(object))

uint64_t mv_hash_text(const char *text);

/* The same for every name of one file. A new file that gets a deleted one's inode differs. */
uint64_t mv_hash_file(const struct stat *file);

/* Start from zeros. */
typedef struct {
    uint64_t *slots; /* 0: free */
    size_t count, capacity;
} mv_hash_set;

bool mv_hash_set_has(const mv_hash_set *set, uint64_t hash);
bool mv_hash_set_add(mv_hash_set *set, uint64_t hash, mv_error *error);
void mv_hash_set_release(mv_hash_set *set);

#endif
