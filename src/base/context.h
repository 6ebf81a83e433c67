/* The context: the state that one user of the renderer shares among all its work. Nothing else
 * outlives a call, so several contexts can be used in one process, each with its own root folder,
 * caches and log. renderer/context.h creates one. A copy shares everything with its original, and
 * may be given another thread count or log. */
#ifndef MV_BASE_CONTEXT_H
#define MV_BASE_CONTEXT_H

#include <locale.h>

#include "base/error.h"

/* Receives a warning: something that the user should know, but that does not stop the work. It may
 * be called from any thread. */
typedef void mv_log_fn(void *user, const char *message);

/* Is told, from any thread, that so many of the parts of a large file have been read. Both numbers
 * are 0 once the reading has ended. */
typedef void mv_reading_fn(size_t done, size_t total);

typedef struct {
    struct mv_thread_pool *pool;               /* base/parallel.h */
    struct mv_file_guard *guard;               /* base/guard.h */
    struct mv_volume_cache *cache;             /* volume/cache.h */
    struct mv_label_table_cache *label_tables; /* transfer/label_table_cache.h */
    struct mv_array_table *arrays;             /* base/array_table.h */
    mv_reading_fn *reading_fn;                 /* may be NULL */
} mv_context_resources;

typedef struct {
    mv_context_resources shared;
    int threads;       /* the most that one parallel loop may use */
    mv_log_fn *log_fn; /* NULL drops the warnings */
    void *log_user;
} mv_context;

/* A copy of a context with another thread count. It lasts until the end of the enclosing block. */
#define MV_WITH_THREADS(context, count)                                                            \
    (&(const mv_context){(context)->shared, (count), (context)->log_fn, (context)->log_user})

/* Sends a warning to the context's log. */
void mv_warn(const mv_context *context, const char *format, ...) MV_PRINTF(2);

static inline void mv_report_reading(const mv_context *context, size_t done, size_t total) {
    if (context->shared.reading_fn)
        context->shared.reading_fn(done, total);
}

/* Makes this thread parse and print numbers with a decimal point, whatever locale the program has
 * set, until the end of the enclosing block. */
#define MV_USE_C_LOCALE()                                                                          \
    locale_t outer_locale __attribute__((cleanup(mv_leave_c_locale), unused)) = mv_enter_c_locale()
locale_t mv_enter_c_locale(void);
void mv_leave_c_locale(const locale_t *outer);

#endif
