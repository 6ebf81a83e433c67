/* The settings that the command and the library take from environment variables. */
#ifndef MV_RENDERER_ENVIRONMENT_H
#define MV_RENDERER_ENVIRONMENT_H

#include "view/backend.h"

enum { MV_CACHE_PATH_BYTES = 4096 };

/* Sets the options' `isa` and `cache`. The latter points into `cache`, which must outlive them. */
bool mv_read_environment(mv_backend_options *options, char cache[MV_CACHE_PATH_BYTES],
                         mv_error *error);

#endif
