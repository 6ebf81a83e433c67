/* Working beside other users of CUDA in the same process: their current context, and their arrays.
 * In a build without the CUDA Toolkit, absent.c implements this header. */
#ifndef MV_HOST_INTEROP_H
#define MV_HOST_INTEROP_H

#include "base/array_table.h"

/* The driver's functions for the current context, once it is loaded. Start from zeros. */
typedef struct {
    int (*get_current)(void **context);
    int (*set_current)(void *context);
} mv_cuda_caller;

/* These get this thread's CUDA context, which may be NULL, and make it current again. Neither loads
 * or starts the driver. */
void *mv_cuda_current_context(mv_cuda_caller *caller);
void mv_cuda_restore_context(mv_cuda_caller *caller, void *context);

/* A mirror is the copy in page-locked host memory of an array on a GPU. The plan is built from it.
 */
typedef struct mv_mirror mv_mirror;

/* Waits for `stream`, or for the GPU's whole primary context if that is NULL. Then copies the
 * array, whose `values` lie on a GPU, and points it to the copy. *mirror may be NULL, or an earlier
 * mirror whose memory is used again. Destroy it even if this fails. Both functions change the
 * thread's current context. */
bool mv_mirror_fill(mv_mirror **mirror, mv_named_array *array, void *stream, mv_error *error);
void mv_mirror_destroy(mv_mirror *mirror); /* takes NULL too */

#endif
