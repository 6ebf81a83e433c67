#include "base/mapping.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "base/input.h"
#include "base/memory.h"

struct mv_mapping {
    void *bytes;
    struct stat status;
    atomic_bool is_rewritten;  /* stays set, even if the file is then renamed or removed */
    atomic_bool was_cut_short; /* its bytes have been replaced by zeros */
    LIST_ENTRY(mv_mapping) links;
    char path[];
};

/* The list is global, because signals go to the whole process. No thread reads a mapped file while
 * it holds the lock, so a handler of SIGBUS may take it. */
static LIST_HEAD(, mv_mapping) mappings;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

mv_mapping *mv_mapping_add(void *bytes, const char *path, const struct stat *status,
                           mv_error *error) {
    size_t path_bytes = strlen(path) + 1;
    mv_mapping *mapping = mv_alloc(1, sizeof *mapping + path_bytes, error);
    if (!mapping)
        return NULL;
    mapping->bytes = bytes;
    mapping->status = *status;
    memcpy(mapping->path, path, path_bytes);
    pthread_mutex_lock(&list_lock);
    LIST_INSERT_HEAD(&mappings, mapping, links);
    pthread_mutex_unlock(&list_lock);
    return mapping;
}

void mv_mapping_remove(mv_mapping *mapping) {
    if (!mapping)
        return;
    pthread_mutex_lock(&list_lock);
    LIST_REMOVE(mapping, links);
    pthread_mutex_unlock(&list_lock);
    free(mapping);
}

static bool is_rewritten(mv_mapping *mapping) {
    if (!mapping->is_rewritten && mv_input_is_rewritten(&mapping->status, mapping->path, -1))
        mapping->is_rewritten = true;
    return mapping->is_rewritten;
}

bool mv_mapping_check(mv_mapping *mapping, mv_error *error) {
    if (!is_rewritten(mapping))
        return true;
    if (mapping->was_cut_short)
        mv_error_set(error, MV_MACHINE_FAILED,
                     "was cut short while it was in use; run the command again");
    else
        mv_input_fail_changed(error);
    return mv_error_context(error, "%s", mapping->path);
}

bool mv_mapping_recover(const void *address) {
    pthread_mutex_lock(&list_lock);
    mv_mapping *it = LIST_FIRST(&mappings);
    while (it && (uintptr_t)address - (uintptr_t)it->bytes >= (size_t)it->status.st_size)
        it = LIST_NEXT(it, links);
    bool ok = it && is_rewritten(it) &&
              mmap(it->bytes, (size_t)it->status.st_size, PROT_READ,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    if (ok)
        it->was_cut_short = true;
    pthread_mutex_unlock(&list_lock);
    return ok;
}
