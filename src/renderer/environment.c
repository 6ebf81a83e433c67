#include "renderer/environment.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/isa.h"

static const char *from_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool mv_read_environment(mv_backend_options *options, char cache[MV_CACHE_PATH_BYTES],
                         mv_error *error) {
    const char *own = from_environment("MVRENDER_CACHE"), *xdg = from_environment("XDG_CACHE_HOME");
    const char *root = own ? own : xdg ? xdg : from_environment("HOME");
    if (root) {
        snprintf(cache, MV_CACHE_PATH_BYTES, "%s%s", root,
                 own   ? ""
                 : xdg ? "/mvrender"
                       : "/.cache/mvrender");
        options->cache = cache;
    }
    mv_isa isa;
    options->isa = from_environment("MVRENDER_ISA");
    return mv_choose_isa(options->isa, &isa, error) || mv_error_context(error, "MVRENDER_ISA");
}
