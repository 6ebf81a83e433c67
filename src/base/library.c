#include "base/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *mv_library_open(const char *folders, const char *name, mv_error *error) {
    for (const char *folder = folders;; folder++) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        void *library = dlopen(path, RTLD_LAZY);
        if (library)
            return library;
        if (folder == folders)
            mv_error_set(error, MV_MACHINE_FAILED, "%s", dlerror());
        folder += length;
        if (!*folder)
            return NULL;
    }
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

bool mv_find_own_file(char path[PATH_MAX]) {
    static const char program[] = "/proc/self/exe";
    Dl_info info;
    struct link_map *map = NULL;
    bool is_library = dladdr1(program, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    return realpath(is_library ? map->l_name : program, path) != NULL;
}
