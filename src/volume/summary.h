/* Statistics over the finite true values of all of a dataset's channels. For a pyramid and for
 * blocks they are those of the first time, and may come from an overview. */
#ifndef MV_VOLUME_SUMMARY_H
#define MV_VOLUME_SUMMARY_H

#include "format/dataset.h"

enum { MV_HISTOGRAM_BINS = 16 };

typedef struct {
    size_t finite_count, other_count;    /* the others are NaN or infinite */
    double min, max, mean;               /* NaN if no value is finite */
    size_t histogram[MV_HISTOGRAM_BINS]; /* equal bins from min to max */
    /* The centre of mass of the first channel at the first time, in the coordinates of the header's
     * placement. A voxel weighs its true value minus `min`. It is NaN if all weigh nothing. */
    mv_vec centroid;
    bool is_overview;  /* the values are those of a coarser level, or of resampled blocks */
    bool is_too_large; /* no values were read, since they would not fit in memory */
} mv_summary;

typedef struct {
    bool wants_centroid;
    bool keeps_level; /* read the header's own level, even if there are coarser ones */
} mv_summary_options;

/* Loads as much of an open dataset as it needs. */
bool mv_summarise(mv_dataset *dataset, mv_summary_options options, const mv_context *context,
                  mv_summary *summary, mv_error *error);

#endif
