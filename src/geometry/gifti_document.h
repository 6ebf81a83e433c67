/* The XML of a GIFTI file: its arrays, which are decoded on request, and its table of labels. */
#ifndef MV_GEOMETRY_GIFTI_DOCUMENT_H
#define MV_GEOMETRY_GIFTI_DOCUMENT_H

#include "base/path_list.h"
#include "geometry/file.h"

typedef enum {
    MV_GIFTI_VALUES,
    MV_GIFTI_POINTS,
    MV_GIFTI_TRIANGLES,
    MV_GIFTI_LABELS,
    MV_GIFTI_COLORS,
    MV_GIFTI_NODE_INDICES,
} mv_gifti_intent;

typedef struct {
    mv_gifti_intent intent;
    mv_type type;
    int encoding;
    bool big_endian, is_column_major;
    size_t rows, columns;
    char *name;    /* or NULL */
    char *data;    /* the text of its values, or the name of the file that holds them */
    size_t offset; /* in that file */

    bool is_in_scanner; /* its coordinates are the scanner's */
    bool has_matrix;
    mv_affine to_scanner;
    mv_vec centre; /* of FreeSurfer's volume, from the metadata; 0 if that lacks it */
} mv_gifti_array;

typedef struct {
    const mv_file_start *head;
    mv_gifti_array *arrays;
    mv_label *labels;
    size_t array_count, array_room, label_count, label_room;
} mv_gifti;

/* Release the document even if this fails. */
bool mv_gifti_parse(const mv_geometry_file *file, mv_gifti *gifti, mv_error *error);
void mv_gifti_release(mv_gifti *gifti);

/* Decodes an array, row after row, for free(); NULL on failure. A further file that this reads is
 * added to `files`. */
double *mv_gifti_decode(const mv_gifti *gifti, const mv_gifti_array *array, mv_path_list *files,
                        mv_error *error);

#endif
