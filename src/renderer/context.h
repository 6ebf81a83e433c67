/* Creates a context (base/context.h), with the thread pool, the file guard and the caches that it
 * owns. */
#ifndef MV_RENDERER_CONTEXT_H
#define MV_RENDERER_CONTEXT_H

#include <stddef.h>

#include "base/context.h"

/* `cache_bytes` is how much the volume cache may keep for later scenes. The context starts with one
 * thread and no log callback. Release it even if this fails, and only after everything that was
 * made with it. */
bool mv_context_create(mv_context *context, size_t cache_bytes, mv_error *error);
void mv_context_release(mv_context *context);

#endif
