/* A small least-recently-used cache of label tables. Thousands of volumes, or of jobs, may name one
 * long table, which is then parsed only once. */
#ifndef MV_TRANSFER_LABEL_TABLE_CACHE_H
#define MV_TRANSFER_LABEL_TABLE_CACHE_H

#include <sys/stat.h>

#include "transfer/label_table.h"

typedef struct mv_label_table_cache mv_label_table_cache;
mv_label_table_cache *mv_label_table_cache_create(mv_error *error);
void mv_label_table_cache_destroy(mv_label_table_cache *cache); /* takes NULL too */

/* Tables may be used only while the cache is locked. */
void mv_label_table_cache_lock(mv_label_table_cache *cache);
void mv_label_table_cache_unlock(mv_label_table_cache *cache);

typedef struct {
    mv_label_table table;
    struct stat file;  /* identifies the file, and shows whether it has changed */
    uint64_t last_use; /* the cache's use counter at the last hit; 0 for an empty slot */
} mv_cached_label_table;

/* Returns the table in a file. It stays valid for the next seven calls. A file that cannot be read
 * gives an empty table, with the reason in `bad_line`. */
mv_cached_label_table *mv_label_table_cache_get(mv_label_table_cache *cache, mv_file_guard *guard,
                                                const char *path, mv_error *error);

#endif
