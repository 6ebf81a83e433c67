#include "batch/claims.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* realpath for a file whose folders may not be there yet. */
static void resolve(const char *path, char real[PATH_MAX]) {
    if (!realpath(*path == '/' ? "/" : ".", real))
        *real = '\0';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 0 || (length == 1 && *path == '.'))
            continue;
        char longer[2 * PATH_MAX], *slash = strrchr(real, '/');
        snprintf(longer, sizeof longer, "%s/%.*s", real, (int)length, path);
        if (slash && length == 2 && strncmp(path, "..", 2) == 0)
            slash[slash == real] = '\0';
        else if (!realpath(longer, real))
            snprintf(real, PATH_MAX, "%.*s", PATH_MAX - 1, longer + (longer[1] == '/'));
    }
}

/* FNV-1a. Among a million names, two share a hash once in 30 million runs. */
static uint64_t hash_of(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash ? hash : 1;
}

static uint64_t *place_of(const mv_claims *claims, uint64_t hash) {
    size_t at = (hash ^ hash >> 32) % claims->capacity;
    while (claims->hashes[at] && claims->hashes[at] != hash)
        at = (at + 1) % claims->capacity;
    return &claims->hashes[at];
}

static bool grow(mv_claims *claims, mv_error *error) {
    mv_claims grown = {.count = claims->count, .capacity = 2 * claims->capacity + 63};
    grown.hashes = mv_alloc(grown.capacity, sizeof *grown.hashes, error);
    if (!grown.hashes)
        return false;
    for (size_t i = 0; i < claims->capacity; i++)
        if (claims->hashes[i])
            *place_of(&grown, claims->hashes[i]) = claims->hashes[i];
    free(claims->hashes);
    *claims = grown;
    return true;
}

bool mv_claim(mv_claims *claims, const char *path, bool *is_new, mv_error *error) {
    if (4 * claims->count >= 3 * claims->capacity && !grow(claims, error))
        return false;
    char real[PATH_MAX];
    resolve(path, real);
    uint64_t hash = hash_of(real), *place = place_of(claims, hash);
    *is_new = !*place;
    claims->count += *is_new;
    *place = hash;
    return true;
}

void mv_claims_release(mv_claims *claims) {
    free(claims->hashes);
    *claims = (mv_claims){0};
}
