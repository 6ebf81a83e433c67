#include "base/relative_path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

bool mv_find_standard_output_folder(char folder[PATH_MAX]) {
    struct stat opened, named;
    ssize_t length = readlink("/proc/self/fd/1", folder, PATH_MAX - 1);
    if (length <= 0 || *folder != '/')
        return false;
    folder[length] = '\0';
    if (fstat(STDOUT_FILENO, &opened) != 0 || !S_ISREG(opened.st_mode) ||
        stat(folder, &named) != 0 || named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        return false;
    char *slash = strrchr(folder, '/');
    slash[slash == folder] = '\0';
    return true;
}

/* How many levels `folder` lies below `parent`, or -1 if it is not within it. Both are real
 * paths. */
static int levels_below(const char *folder, const char *parent) {
    size_t length = strcmp(parent, "/") == 0 ? 0 : strlen(parent);
    if (strncmp(folder, parent, length) != 0 || (folder[length] && folder[length] != '/'))
        return -1;
    int levels = 0;
    for (const char *at = folder + length; *at; at++)
        levels += at[0] == '/' && at[1];
    return levels;
}

static char *climb(int levels, const char *rest, mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return NULL;
    for (int i = 0; i < levels; i++)
        fputs("../", builder.stream);
    fputs(levels || *rest ? rest : ".", builder.stream);
    return mv_string_builder_close(&builder, error);
}

/* The way turns at the last of the path's folders that really is `folder` or one of its parents.
 * Comparing the text alone would not do, since ".." after a link leads to its target's parent. */
char *mv_relative_path(const char *path, const char *folder, mv_error *error) {
    for (const char *slash = strrchr(path, '/'); slash > path;
         slash = memrchr(path, '/', (size_t)(slash - path))) {
        char typed[PATH_MAX], real[PATH_MAX];
        if (snprintf(typed, sizeof typed, "%.*s", (int)(slash - path), path) >= PATH_MAX)
            continue;
        bool is_there = realpath(typed, real) != NULL;
        if (!is_there && errno == ENOMEM) {
            mv_fail_memory(error, 0);
            return NULL;
        }
        int levels = is_there ? levels_below(folder, real) : -1;
        if (levels >= 0)
            return climb(levels, slash + 1, error);
    }
    return climb(levels_below(folder, "/"), path + 1, error);
}
