/* What OME's XML says about images, and about the TIFF pages that hold their planes. */
#ifndef MV_FORMAT_OME_H
#define MV_FORMAT_OME_H

#include "base/buffer.h"

enum { OME_X, OME_Y, OME_Z, OME_C, OME_T, OME_AXIS_COUNT };

#define MV_OME_LETTERS "XYZCT"

/* A TiffData element: planes that follow each other in one file. */
typedef struct {
    double first[OME_AXIS_COUNT];
    double page, count; /* the count is infinite where it means all pages */
    char *file;         /* NULL for the file that the XML is in */
} mv_ome_run;

typedef struct {
    char *name;
    int order[3]; /* of z, channels and time, fastest first */
    double size[OME_AXIS_COUNT];
    double spacing[3]; /* NaN where it is not given */
    double mm[3];      /* its unit; 0 for none */
    size_t first_run, end_run;
} mv_ome_image;

typedef struct {
    mv_ome_image *images;
    size_t image_count, image_capacity;
    mv_ome_run *runs;
    size_t run_count, run_capacity;
    char *uuid;
    char *metadata_file; /* where the real XML is, if this is only a pointer to it */
    bool is_whole;
} mv_ome;

/* `own_uuid` tells which runs are in the TIFF file at hand; it is NULL if the XML is that file's.
 * Release `ome` whether or not this worked. */
bool mv_ome_parse(mv_ome *ome, mv_bytes xml, const char *own_uuid, mv_error *error);
void mv_ome_release(mv_ome *ome);

#endif
