/* What a table, or a volume's own file, says about one label. */
#ifndef MV_BASE_LABEL_H
#define MV_BASE_LABEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most bytes in a table of labels or colours, whether it is a file of its own or inside a
 * volume's file. */
enum { MV_LARGEST_TABLE = 64 << 20 };

typedef struct {
    int64_t number;  /* the voxel value that stands for the label */
    size_t layer;    /* which layer it is in, in a segmentation file that has several; else 0 */
    char *name;      /* in UTF-8, or NULL */
    double color[4]; /* in 0..1; the alpha is its opacity */
    bool has_color, is_hidden;
} mv_label;

int mv_compare_label_numbers(const void *left, const void *right); /* for qsort and bsearch */

/* Sets the colour from red, green, blue and alpha. Unless all lie from 0 to `full`, the label gets
 * none, and this is false. */
bool mv_label_set_color(mv_label *label, const double components[4], double full);

/* Reads the attributes of a <Label> of GIFTI or of Connectome Workbench. False if it has no key. */
bool mv_label_from_xml(mv_label *label, const char **attributes);

#endif
