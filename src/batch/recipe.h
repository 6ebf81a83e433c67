/* A job's recipe is a hash of all that its picture is made from: the scene, the options that change
 * pixels, the frame, the pixel revision, and the version of each file that is read. A version is
 * what stat tells of the file, so only headers are read and no voxels. */
#ifndef MV_BATCH_RECIPE_H
#define MV_BATCH_RECIPE_H

#include "batch/sequence.h"

/* Start from zeros. The fields after the first are private to recipe.c. */
typedef struct {
    mv_volume_cache *headers; /* as in mv_file_visitor */
    bool has_sequence;        /* the fields below are those of the current sequence */
    uint64_t common;          /* the hash of what all its frames are made from */
    int recent_frame;
    uint64_t recent_files; /* the hash of that frame's files */
} mv_recipe_maker;

/* Call this before the first recipe of each sequence. */
void mv_recipe_maker_start_sequence(mv_recipe_maker *maker);

/* Call this before the frame is loaded, so that a file that changes in between counts as changed.
 * Returns 0 if the recipe cannot be told, as when an input is a pipe. */
uint64_t mv_recipe_of(mv_recipe_maker *maker, const mv_sequence *sequence, int frame);

void mv_recipe_maker_release(mv_recipe_maker *maker);

#endif
