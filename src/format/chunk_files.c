#include "format/chunk_files.h"

#include <limits.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/input.h"

typedef struct {
    mv_file_guard *guard;
    mv_file_version *version;
    void *user;
    char path[PATH_MAX];
    size_t root_length;
    uint64_t sum;        /* of the files' hashes, so that their order does not matter */
    mv_hash_set visited; /* links may lead to a folder again */
    mv_error ignored;
} chunk_walk;

/* A key is made of numbers, and may start with "c". */
static int is_part_of_key(const struct dirent *entry) {
    const char *name = entry->d_name + (entry->d_name[0] == 'c');
    return entry->d_name[0] != '.' && !name[strspn(name, "0123456789.")];
}

static bool add_file(chunk_walk *walk, const struct stat *status) {
    const uint64_t facts[] = {mv_hash_text(walk->path + walk->root_length),
                              walk->version(walk->user, walk->path, status)};
    walk->sum += MV_HASH(0, facts);
    return facts[1] != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): a key has a part for each axis, which bounds the depth
static bool add_path(chunk_walk *walk, int depth) {
    struct stat status = {0};
    if (stat(walk->path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(walk, &status);
    if (depth > MV_MAX_AXES || mv_hash_set_has(&walk->visited, mv_hash_file(&status)))
        return true;
    walk->version(walk->user, walk->path, &status);
    struct dirent **entries;
    int count =
        mv_input_folder(walk->guard, walk->path, &entries, is_part_of_key, NULL, &walk->ignored);
    if (count < 0)
        return false;
    bool ok = mv_hash_set_add(&walk->visited, mv_hash_file(&status), &walk->ignored);
    size_t length = strlen(walk->path), room = sizeof walk->path - length;
    for (int i = 0; i < count; i++) {
        ok = ok && (size_t)snprintf(walk->path + length, room, "/%s", entries[i]->d_name) < room &&
             add_path(walk, depth + 1);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

uint64_t mv_hash_chunk_files(const mv_payload *payload, mv_file_version *version, void *user) {
    chunk_walk walk = {payload->guard, version, .user = user};
    bool ok = true;
    for (size_t i = 0; ok && i < payload->chunk_folders.count; i++) {
        snprintf(walk.path, sizeof walk.path, "%s", payload->chunk_folders.paths[i]);
        walk.root_length = strlen(walk.path);
        if (walk.root_length > 1 && walk.path[walk.root_length - 1] == '/')
            walk.path[--walk.root_length] = '\0';
        ok = add_path(&walk, 0);
    }
    mv_hash_set_release(&walk.visited);
    return ok ? MV_HASH(0, walk.sum) : 0;
}
