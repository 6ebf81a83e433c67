#include "host/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *mv_library_open(const char *name, mv_error *error) {
    void *library = dlopen(name, RTLD_LAZY);
    if (library)
        return library;
    mv_error_set(error, MV_MACHINE_FAILED, "%s", dlerror());
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", MV_TOOLKIT_LIBRARIES, name);
    return dlopen(path, RTLD_LAZY);
}

bool mv_library_bind(void *library, const mv_symbol *symbols, size_t count, void *table,
                     mv_error *error) {
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return mv_fail_machine(error, "%s", dlerror());
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return true;
}
