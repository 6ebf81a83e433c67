/* The guessed keys and the automatic ranges of a film whose data changes, worked out from a sample
 * of its frames so that they suit the whole film. */
#ifndef MV_BATCH_ANIMATION_H
#define MV_BATCH_ANIMATION_H

#include "batch/sequence.h"

enum { MV_MAX_SAMPLED_FRAMES = 9 };

/* Lists the frames that are sampled, from the first on, and returns how many there are. */
int mv_sampled_frames(const mv_sequence *sequence, int frames[MV_MAX_SAMPLED_FRAMES]);

/* Leaves *animation as zeros, and *guess NULL, if all the sampled frames have the first frame's
 * data. A frame that cannot be read is passed over, since its own job will report the error.
 * Release both whether or not this worked. */
bool mv_sample_animation(mv_animation_appearances *animation, cJSON **guess,
                         const mv_sequence *sequence, size_t subfigure, mv_error *error);
void mv_animation_appearances_release(mv_animation_appearances *animation);

#endif
