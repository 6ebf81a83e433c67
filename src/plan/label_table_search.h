/* Finding the tables that describe a label map: the scene's, or those that its file brings. */
#ifndef MV_PLAN_LABEL_TABLE_SEARCH_H
#define MV_PLAN_LABEL_TABLE_SEARCH_H

#include "plan/label_styles.h"
#include "transfer/label_table_cache.h"

/* Neither pointer is NULL, but a table may be empty. */
typedef struct {
    mv_label_table *names;   /* may have colours too */
    mv_label_table *palette; /* its colours come first */
    bool is_palette_given;   /* by the scene, and not just found */
    mv_label_table own, none;
    mv_label_table_cache *cache;
} mv_found_label_tables;

/* `path` is the scene's table, or NULL. Close the tables whether or not this worked, and soon:
 * other threads wait meanwhile. They must not move. Messages start with the path. */
bool mv_find_label_tables(mv_found_label_tables *tables, const char *path,
                          const mv_label_source *source, mv_error *error);
void mv_release_label_tables(mv_found_label_tables *tables);

/* A colour that depends on nothing else, and is far from those of the numbers next to it. */
void mv_automatic_label_color(int64_t number, size_t layer, double color[4]);

#endif
