/* For LD_PRELOAD: refuses one request for memory, a thread or room on the disk, whether the program
 * or a library makes it.
 *
 * SCARCE_AT      the request that is refused, counted from 1
 * SCARCE_ONWARD  if 1, so are all later ones
 * SCARCE_DEPTH   if given, only the first request from each chain of so many callers counts
 * SCARCE_LOG     a file for the count of requests, or for the callers of the one that is refused */
#undef _FORTIFY_SOURCE /* which defines some of these functions inline */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 32, CHAINS = 1 << 16 };

static long refused_at, onward, depth;
static int log_file;
static atomic_bool is_counting;
static atomic_long requests;
static atomic_uintptr_t chains[CHAINS]; /* their hashes */

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void) {
    void *caller;
    backtrace(&caller, 1); /* its first call allocates */
    refused_at = setting("SCARCE_AT");
    onward = setting("SCARCE_ONWARD");
    depth = setting("SCARCE_DEPTH") % DEEPEST;
    const char *path = getenv("SCARCE_LOG");
    log_file = path ? creat(path, 0666) : -1;
    is_counting = true;
}

__attribute__((destructor)) static void stop(void) {
    is_counting = false;
    if (!refused_at)
        dprintf(log_file, "%ld\n", requests);
}

static bool is_new_chain(void) {
    void *callers[DEEPEST];
    uintptr_t hash = 0;
    for (int i = backtrace(callers, (int)depth); i > 0; i--)
        hash = (hash ^ (uintptr_t)callers[i - 1]) * 0x9e3779b97f4a7c15U;
    for (size_t at = hash >> 48;; at = (at + 1) % CHAINS) {
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong(&chains[at], &found, hash) || found == hash)
            return !found;
    }
}

static bool is_refused(int reason) {
    if (!is_counting)
        return false;
    bool goes_on = onward && refused_at && requests >= refused_at;
    if (!goes_on && ((depth && !is_new_chain()) || ++requests != refused_at))
        return false;
    void *callers[DEEPEST];
    if (!goes_on)
        backtrace_symbols_fd(callers, backtrace(callers, DEEPEST), log_file);
    errno = reason;
    return true;
}

/* The next definition may be a sanitizer's. */
#define SCARCE(type, name, parameters, arguments, reason, refusal)                                 \
    type name parameters {                                                                         \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        return is_refused(reason) ? (refusal) : ((type(*) parameters)next)arguments;               \
    }

/* clang-format off */
SCARCE(void *, malloc, (size_t bytes), (bytes), ENOMEM, NULL)
SCARCE(void *, calloc, (size_t count, size_t bytes), (count, bytes), ENOMEM, NULL)
SCARCE(void *, realloc, (void *old, size_t bytes), (old, bytes), ENOMEM, NULL)
SCARCE(void *, reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes), ENOMEM, NULL)
SCARCE(void *, aligned_alloc, (size_t unit, size_t bytes), (unit, bytes), ENOMEM, NULL)
SCARCE(void *, memalign, (size_t unit, size_t bytes), (unit, bytes), ENOMEM, NULL)
SCARCE(int, posix_memalign, (void **made, size_t unit, size_t bytes), (made, unit, bytes), ENOMEM, ENOMEM)
SCARCE(void *, mmap, (void *at, size_t bytes, int access, int flags, int file, off_t offset), (at, bytes, access, flags, file, offset), ENOMEM, MAP_FAILED)
SCARCE(int, pthread_create, (pthread_t *made, const pthread_attr_t *how, void *(*work)(void *), void *argument), (made, how, work, argument), EAGAIN, EAGAIN)
SCARCE(int, mkdir, (const char *path, mode_t mode), (path, mode), ENOSPC, -1)
SCARCE(int, linkat, (int from, const char *old, int to, const char *name, int flags), (from, old, to, name, flags), ENOSPC, -1)
SCARCE(int, rename, (const char *old, const char *name), (old, name), ENOSPC, -1)
/* clang-format on */
