/* What OME's XML says about images, and about the TIFF pages that hold their planes. */
#ifndef MV_FORMAT_OME_H
#define MV_FORMAT_OME_H

#include "format/header.h"

enum { OME_X, OME_Y, OME_Z, OME_C, OME_T, OME_AXIS_COUNT };

#define MV_OME_LETTERS "XYZCT"

/* A TiffData element: a run of planes on consecutive pages of one file. */
typedef struct {
    double first[OME_AXIS_COUNT]; /* the first plane's indices; those of x and y are 0 */
    double page, count; /* the first page, and the number of planes; infinite for all pages */
    char *file;         /* NULL for the file that the XML is in */
} mv_ome_run;

typedef struct {
    char *name;
    int order[3]; /* OME_Z, OME_C and OME_T in the order of storage, fastest first */
    double size[OME_AXIS_COUNT];
    double spacing[3];                 /* NaN where it is not given */
    double mm[3];                      /* the unit of each spacing, in millimetres; 0 for none */
    mv_optional_vec position;          /* of the stage, at its first plane, in millimetres */
    size_t first_run, end_run;         /* this image's range in mv_ome's `runs` */
    size_t first_channel, end_channel; /* and in its `channels` */
} mv_ome_image;

typedef struct {
    mv_ome_image *images;
    size_t image_count, image_capacity;
    mv_ome_run *runs;
    size_t run_count, run_capacity;
    mv_channel_display *channels;
    size_t channel_count, channel_capacity;
    char *uuid;          /* of the TIFF file that is being read, or NULL */
    char *metadata_file; /* where the real XML is, if this is only a pointer to it */
    bool is_in_pixels;   /* the parser is within a Pixels element */
    bool is_whole;       /* the XML was parsed to its end, without a syntax error */
} mv_ome;

/* `own_uuid` identifies the runs that are in the TIFF file being read. Pass NULL if the XML came
 * from that file itself. Release `ome` even if this fails. */
bool mv_ome_parse(mv_ome *ome, mv_bytes xml, const char *own_uuid, mv_error *error);
void mv_ome_release(mv_ome *ome);

/* Whether the images are the tiles of one mosaic: they are alike, each has a stage position of its
 * own, and together they cover much of the area around them. The wells of a plate do not. */
bool mv_ome_is_mosaic(const mv_ome *ome);

#endif
