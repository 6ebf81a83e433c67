/* Tells base/input.h of the files that jobs will read, before an earlier output can replace one. A
 * file that cannot be read is passed over: its job will say why. */
#ifndef MV_BATCH_INPUTS_H
#define MV_BATCH_INPUTS_H

#include "base/guard.h"
#include "base/hash.h"
#include "scene/frames.h"

/* The files that the scene's text names. This opens none. */
bool mv_expect_named_files(mv_file_guard *guard, const mv_frames *frames, mv_error *error);

/* Those of one frame, and the data files that its volumes' headers name. `opened` holds the headers
 * that need not be read again. */
bool mv_expect_all_files(mv_file_guard *guard, const mv_frames *frames, int frame,
                         mv_hash_set *opened, mv_error *error);

#endif
