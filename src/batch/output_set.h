/* The output set: the files that a command's outputs go to, so that no two outputs go to the same
 * file. */
#ifndef MV_BATCH_OUTPUT_SET_H
#define MV_BATCH_OUTPUT_SET_H

#include "base/hash.h"
#include "base/output.h"

/* Hashes of where an output goes, however its path was spelled. */
typedef struct {
    uint64_t path; /* of the resolved path; 0 for a stream */
    uint64_t file; /* mv_hash_file of the regular file that is there; else 0 */
} mv_destination;

mv_destination mv_destination_of(const char *path);

/* Adds a destination that is not a stream. *is_new is false if the set already had its path or its
 * file. */
bool mv_output_set_add(mv_hash_set *output_set, mv_destination wanted, bool *is_new,
                       mv_error *error);

/* An output other than the pictures, such as that of --stats. A command has at most one for each
 * option. */
typedef struct {
    const char *option; /* such as "--stats", for messages */
    const char *path;   /* NULL if the option is not given */
    const mv_output_kind *kind;
    mv_destination destination;
} mv_side_output;

enum { MV_MAX_SIDE_OUTPUTS = 4 };

/* Fill in `option`, `path` and `kind` for each side output that the command has, and leave the rest
 * as zeros. */
typedef struct {
    mv_side_output all[MV_MAX_SIDE_OUTPUTS];
} mv_side_outputs;

/* Finds the side outputs' destinations. Fails if two have the same. */
bool mv_side_outputs_reserve(mv_side_outputs *sides, mv_error *error);

/* The side output that goes to this destination, or NULL. */
const mv_side_output *mv_side_output_at(const mv_side_outputs *sides, mv_destination destination);

#endif
