/* Registers the files that jobs will read with the file guard, before an earlier job's output can
 * replace one. A file that cannot be read is passed over, since its job will report the error. */
#ifndef MV_BATCH_INPUTS_H
#define MV_BATCH_INPUTS_H

#include "base/context.h"
#include "base/guard.h"
#include "base/hash.h"
#include "scene/frames.h"

/* Registers the files that the scene's JSON names, without opening any. */
bool mv_expect_named_files(const mv_context *context, const mv_frames *frames, mv_error *error);

/* Registers the files of one frame. If `opened` is not NULL, so are the data files that its
 * volumes' headers name. It holds the hashed paths of the headers already read, and is added to. */
bool mv_expect_frame_files(const mv_context *context, const mv_frames *frames, int frame,
                           mv_hash_set *opened, mv_error *error);

#endif
