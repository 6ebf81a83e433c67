/* The automatic looks of a film whose data changes, from a sample of its frames. */
#ifndef MV_BATCH_FILM_H
#define MV_BATCH_FILM_H

#include "batch/series.h"

/* Leaves zeros if the first frame's data serves. A frame that cannot be read is left to its own
 * job to report. Release the looks whether or not this worked. */
bool mv_film_sample(mv_film_looks *film, const mv_series *series, mv_error *error);
void mv_film_release(mv_film_looks *film);

#endif
