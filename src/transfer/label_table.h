/* Tables of labels' names and colours, as other programs save them. */
#ifndef MV_TRANSFER_LABEL_TABLE_H
#define MV_TRANSFER_LABEL_TABLE_H

#include "base/error.h"
#include "base/guard.h"
#include "base/label.h"

enum { MV_MAX_LABELS = 1 << 21 };

typedef struct {
    mv_label *labels; /* sorted by number, then by layer; each such pair occurs once */
    size_t count, capacity;
    char *text;         /* holds the names, unless they belong to a header's segments */
    mv_label **by_name; /* the labels that have names, sorted; built by the first search by name */
    size_t name_count;  /* the length of `by_name` */
    bool has_layers; /* if false, a label applies to its number in every layer of a segmentation */
    bool has_colors; /* at least one label has a colour */
    bool is_palette; /* a .lut, with an entry for each of 0..255, whether that is a label or not */

    bool is_recognised;  /* the file is clearly a label table, even if it could not be read */
    size_t bad_count;    /* the number of malformed lines that were skipped */
    char *bad_line;      /* the message for the first of them; a fatal one takes precedence */
    bool has_fatal_line; /* that line is fatal: the table's format allows no such line */
} mv_label_table;

/* These three fill a zeroed table: from a file, from text, or from a segmentation's segments, whose
 * names are not copied. Release the table even if they fail. Messages omit the path, and a file's
 * format is recognised by its content. A malformed line is skipped and counted. */
bool mv_label_table_read(mv_file_guard *guard, mv_label_table *table, const char *path,
                         mv_error *error);
bool mv_label_table_parse(mv_label_table *table, const char *text, mv_error *error);
bool mv_label_table_of_segments(mv_label_table *table, const mv_label *segments, size_t count,
                                bool has_layers, mv_error *error); /* keeps pointers to the names */

/* Returns the label with this number in this layer, or NULL. */
const mv_label *mv_label_table_find(const mv_label_table *table, int64_t number, size_t layer);
bool mv_label_table_has_number(const mv_label_table *table, int64_t number); /* in any layer */

/* Finds the labels with this name, as mv_compare_loosely compares names. There are *count of them,
 * starting at by_name[*first]. */
bool mv_label_table_named(mv_label_table *table, const char *name, size_t *first, size_t *count,
                          mv_error *error);

void mv_label_table_release(mv_label_table *table);

/* The rest is for the readers of each format, which terminate the names in place in the table's
 * `text`. If two labels have one number, the one added last wins. */
bool mv_label_table_add(mv_label_table *table, const mv_label *label, mv_error *error);
/* Counts the malformed line that `error` describes. `is_fault` says that the format allows no such
 * line. Returns false if the error is not caused by the input, or if memory runs out. */
bool mv_label_table_skip_bad_line(mv_label_table *table, bool is_fault, mv_error *error);
int mv_compare_labels(const void *left, const void *right); /* by number, then by layer */
bool mv_is_label_csv(const char *text);
bool mv_read_label_csv(mv_label_table *table, mv_error *error);
bool mv_read_label_lines(mv_label_table *table, mv_error *error);

#endif
