#include "base/hash.h"

#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

uint64_t mv_hash_bytes(uint64_t before, const void *bytes, size_t size) {
    uint64_t hash = crc64_ecma_refl(before, bytes, size);
    return hash ? hash : 1;
}

uint64_t mv_hash_text(const char *text) {
    return mv_hash_bytes(0, text, strlen(text));
}

uint64_t mv_hash_version(uint64_t before, const struct stat *file) {
    const uint64_t facts[] = {file->st_ino, (uint64_t)file->st_size, (uint64_t)file->st_ctim.tv_sec,
                              (uint64_t)file->st_ctim.tv_nsec};
    return MV_HASH(before, facts);
}

uint64_t mv_hash_file(const struct stat *file) {
    const uint64_t facts[] = {file->st_dev, file->st_ino, (uint64_t)file->st_size,
                              (uint64_t)file->st_mtim.tv_sec, (uint64_t)file->st_mtim.tv_nsec};
    return MV_HASH(0, facts);
}

static uint64_t *slot_of(const mv_hash_set *set, uint64_t hash) {
    size_t at = (hash ^ hash >> 32) % set->capacity;
    while (set->slots[at] && set->slots[at] != hash)
        at = (at + 1) % set->capacity;
    return &set->slots[at];
}

static bool grow(mv_hash_set *set, mv_error *error) {
    mv_hash_set grown = {.count = set->count, .capacity = 2 * set->capacity + 511};
    grown.slots = mv_alloc(grown.capacity, sizeof *grown.slots, error);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *slot_of(&grown, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = grown;
    return true;
}

bool mv_hash_set_has(const mv_hash_set *set, uint64_t hash) {
    return set->count && *slot_of(set, hash);
}

bool mv_hash_set_add(mv_hash_set *set, uint64_t hash, mv_error *error) {
    if (mv_hash_set_has(set, hash))
        return true;
    if (4 * set->count >= 3 * set->capacity && !grow(set, error))
        return false;
    *slot_of(set, hash) = hash;
    set->count++;
    return true;
}

void mv_hash_set_release(mv_hash_set *set) {
    free(set->slots);
    *set = (mv_hash_set){0};
}
