#include "base/glob.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/text.h"

enum { MAX_PATHS = 1 << 20 };

typedef struct {
    mv_file_guard *guard;
    mv_path_list *folders;
    mv_error *error;
} glob_job;

static bool add_matches(const glob_job *job, const char *folder, const char *part,
                        mv_path_list *found) {
    const char *listed = *folder ? folder : ".";
    struct stat status;
    if (stat(listed, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    struct dirent **entries;
    int count = mv_input_folder(job->guard, listed, &entries, NULL, versionsort, job->error);
    if (count < 0)
        return mv_error_context(job->error, "%s", listed);
    bool ok = mv_path_list_add(job->folders, "", listed, job->error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        ok = ok && (!name[strspn(name, ".")] || fnmatch(part, name, FNM_PERIOD) != 0 ||
                    mv_path_list_add(found, folder, name, job->error));
        free(entries[i]);
    }
    free((void *)entries);
    return ok && (found->count + job->folders->count <= MAX_PATHS ||
                  mv_fail(job->error, "it matches more than %d paths", MAX_PATHS));
}

/* Appends the paths within `folder` that match one part of the pattern. */
static bool match_part(const glob_job *job, const char *folder, const char *part,
                       mv_path_list *found) {
    char *path = mv_path_in(folder, part, job->error);
    struct stat status;
    bool ok = path && (lstat(path, &status) == 0
                           ? mv_path_list_add(found, "", path, job->error)
                           : !strpbrk(part, "*?[") || add_matches(job, folder, part, found));
    free(path);
    return ok;
}

bool mv_glob(mv_file_guard *guard, const char *pattern, mv_path_list *matches,
             mv_path_list *folders, mv_error *error) {
    glob_job job = {guard, folders, error};
    mv_path_list found = {0};
    char *parts = mv_format(error, "%s", pattern), *rest = parts;
    bool ok = parts && mv_path_list_add(&found, "", *pattern == '/' ? "/" : "", error);
    for (const char *part; ok && (part = strtok_r(NULL, "/", &rest));) {
        mv_path_list next = {0};
        for (size_t i = 0; ok && i < found.count; i++)
            ok = match_part(&job, found.paths[i], part, &next);
        mv_path_list_release(&found);
        found = next;
    }
    for (size_t i = 0; ok && i < found.count; i++)
        ok = mv_path_list_add(matches, "", found.paths[i], error);
    mv_path_list_release(&found);
    free(parts);
    return ok;
}
