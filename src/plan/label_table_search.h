/* Finds the tables that describe a label map: the one that the scene names, or those in or beside
 * the volume's file. */
#ifndef MV_PLAN_LABEL_TABLE_SEARCH_H
#define MV_PLAN_LABEL_TABLE_SEARCH_H

#include <limits.h>

#include "plan/label_styles.h"
#include "transfer/label_table_cache.h"

/* `names` and `palette` are never NULL, but may point to an empty table. */
typedef struct {
    mv_label_table *names;       /* may have colours too */
    mv_label_table *palette;     /* its colours override those of `names` */
    bool is_palette_given;       /* the scene named the palette; it was not just found */
    mv_label_table own, none;    /* storage for a table from the file's header, and an empty one */
    mv_label_table_cache *cache; /* locked until the tables are released */
} mv_found_label_tables;

/* `path` is the table that the scene names, or NULL. Release the tables even if this fails, and
 * soon, because other threads wait for the cache's lock. `tables` points into itself, so it must
 * not move. Error messages start with the path. */
bool mv_find_label_tables(mv_found_label_tables *tables, const char *path,
                          const mv_label_source *source, mv_error *error);
void mv_release_label_tables(mv_found_label_tables *tables);

/* Writes one of the paths at which a table is sought beside a file, and tells whether a file is
 * there. They end in .txt, and from MV_FIRST_LUT_BESIDE on in .lut. */
enum { MV_FIRST_LUT_BESIDE = 2, MV_TABLES_BESIDE = 4, MV_TABLE_PATH_BYTES = PATH_MAX + 8 };
bool mv_table_beside(const char *path, int index, char beside[MV_TABLE_PATH_BYTES]);

/* The colour of a label that no table colours. It depends only on the arguments, and differs
 * clearly from those of neighbouring numbers. `layer` is the label's layer in a segmentation. */
void mv_automatic_label_color(int64_t number, size_t layer, double color[4]);

#endif
