/* The automatic looks of a film whose data changes, from a sample of its frames. */
#ifndef MV_BATCH_ANIMATION_H
#define MV_BATCH_ANIMATION_H

#include "batch/sequence.h"

/* Leaves zeros if the first frame's data serves. A frame that cannot be read is left to its own
 * job to report. Release the looks whether or not this worked. */
bool mv_sample_animation(mv_animation_appearances *animation, const mv_sequence *sequence,
                         mv_error *error);
void mv_animation_appearances_release(mv_animation_appearances *animation);

#endif
