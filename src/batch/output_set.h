/* The files that a command's outputs have taken, so that no two go to the same one. */
#ifndef MV_BATCH_OUTPUT_SET_H
#define MV_BATCH_OUTPUT_SET_H

#include "base/hash.h"
#include "base/output.h"

/* Hashes of where an output goes, however its path was spelled. */
typedef struct {
    uint64_t path; /* 0 for a stream */
    uint64_t file; /* 0 unless a regular file is there */
} mv_destination;

mv_destination mv_destination_of(const char *path);

/* Adds a destination that is no stream, and says whether it was new. */
bool mv_output_set_add(mv_hash_set *output_set, mv_destination wanted, bool *is_new,
                       mv_error *error);

/* An output beside the pictures, of which a command has one at most for each option. */
typedef struct {
    const char *option;
    const char *path; /* NULL if the option is not given */
    const mv_output_kind *kind;
    mv_destination destination;
} mv_side_output;

enum { MV_MOST_SIDE_OUTPUTS = 2 };

/* Fill in the first three fields of as many as the command has. */
typedef struct {
    mv_side_output all[MV_MOST_SIDE_OUTPUTS];
} mv_side_outputs;

/* Finds their destinations, and refuses two with the same. */
bool mv_side_outputs_reserve(mv_side_outputs *sides, mv_error *error);

/* The one that goes to this destination, or NULL. */
const mv_side_output *mv_side_output_at(const mv_side_outputs *sides, mv_destination destination);

#endif
