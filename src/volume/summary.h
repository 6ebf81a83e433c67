/* Statistics over the finite true values of all of a dataset's channels. */
#ifndef MV_VOLUME_SUMMARY_H
#define MV_VOLUME_SUMMARY_H

#include "format/dataset.h"

enum { MV_HISTOGRAM_BINS = 16 };

typedef struct {
    size_t finite_count, other_count;    /* the others are NaN or infinite */
    double min, max, mean;               /* NaN if no value is finite */
    size_t histogram[MV_HISTOGRAM_BINS]; /* equal bins from min to max */
} mv_summary;

bool mv_summarise(const mv_dataset *dataset, const mv_context *context, mv_summary *summary,
                  mv_error *error);

/* The centre of mass of the first channel at the first time, in the coordinates of the header's
 * placement. A voxel weighs its true value minus `min`. The result is NaN if all weigh nothing. */
bool mv_find_centroid(const mv_dataset *dataset, double min, const mv_context *context,
                      mv_vec *centroid, mv_error *error);

#endif
