/* Tables of labels' names and colours, as other programs save them. */
#ifndef MV_TRANSFER_LABEL_TABLE_H
#define MV_TRANSFER_LABEL_TABLE_H

#include "base/error.h"
#include "base/guard.h"
#include "base/label.h"

enum { MV_MOST_LABELS = 1 << 21 };

typedef struct {
    mv_label *labels; /* by number, then layer; no two are alike in both */
    size_t count, capacity;
    char *text;         /* holds the names, unless they are borrowed */
    mv_label **by_name; /* those with names, once one has been looked up */
    size_t name_count;
    bool has_layers; /* else a label stands for its number in every layer */
    bool has_colors;
    bool is_palette; /* it has a colour for each byte, whether that is a label or not */

    bool is_recognised; /* as a table, even if it then could not be read */
    size_t bad_count;   /* of the lines that were passed over */
    char *bad_line;     /* what is wrong with the first of them */
    bool is_faulty;     /* its kind allows no such line */
} mv_label_table;

/* These three fill a table of zeros. Release it whether or not that worked. Messages omit the
 * path, and the kind of file is told from its content. A bad line is passed over and counted. */
bool mv_label_table_read(mv_file_guard *guard, mv_label_table *table, const char *path,
                         mv_error *error);
bool mv_label_table_parse(mv_label_table *table, const char *text, mv_error *error);
bool mv_label_table_of_segments(mv_label_table *table, const mv_label *segments, size_t count,
                                bool has_layers, mv_error *error); /* borrows the names */

/* NULL if it has none. */
const mv_label *mv_label_table_find(const mv_label_table *table, int64_t number, size_t layer);
bool mv_label_table_knows(const mv_label_table *table, int64_t number); /* in any layer */

/* The labels that mv_compare_loosely gives this name: *count of them, from by_name[*first]. */
bool mv_label_table_named(mv_label_table *table, const char *name, size_t *first, size_t *count,
                          mv_error *error);

void mv_label_table_release(mv_label_table *table);

/* For the readers of each kind, which cut their names out of the table's `text`. Of two labels
 * with one number, the one added last counts. */
bool mv_label_table_add(mv_label_table *table, const mv_label *label, mv_error *error);
/* Counts the bad line that `error` tells of. False if that is not the input's fault. */
bool mv_label_table_pass_over(mv_label_table *table, bool is_fault, mv_error *error);
bool mv_label_set_color(mv_label *label, const double bytes[4]); /* false unless all in 0..255 */
int mv_compare_labels(const void *left, const void *right);      /* by number, then by layer */
bool mv_is_label_csv(const char *text);
bool mv_read_label_csv(mv_label_table *table, mv_error *error);
bool mv_read_label_lines(mv_label_table *table, mv_error *error);

#endif
