#include "batch/regress_files.h"

#include <dirent.h>

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/output_set.h"
#include "image/png_picture.h"
#include "json/text.h"

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

uint64_t mv_folder_identity(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return mv_hash_text(path);
    const uint64_t words[] = {status.st_dev, status.st_ino};
    return mv_hash_bytes(0, words, sizeof words);
}

/* Finds the nearest folder at or above `folder` that has a .git, and writes its real path. */
static bool find_repository(const char *folder, char repository[PATH_MAX]) {
    if (!realpath(folder, repository))
        return false;
    for (char *slash; (slash = strrchr(repository, '/')); *slash = '\0') {
        char git[PATH_MAX + 8];
        snprintf(git, sizeof git, "%s/.git", repository);
        if (access(git, F_OK) == 0)
            return true;
    }
    return false;
}

/* A repository may hold a link that leads out of it, so the first link on the way that lies in a
 * repository settles the matter. */
static bool find_repository_on_the_way(const char *folder, char repository[PATH_MAX]) {
    for (size_t start = 0, end; folder[start]; start = end + (folder[end] == '/')) {
        end = start + strcspn(folder + start, "/");
        char part[PATH_MAX], parent[PATH_MAX];
        snprintf(part, sizeof part, "%.*s", (int)end, folder);
        snprintf(parent, sizeof parent, "%.*s.", (int)start, folder);
        struct stat status;
        if (lstat(part, &status) == 0 && S_ISLNK(status.st_mode) &&
            find_repository(parent, repository))
            return true;
    }
    return find_repository(folder, repository);
}

bool mv_confine_to_targets(mv_file_guard *guard, char *const *targets, size_t count,
                           mv_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        char repository[PATH_MAX];
        char *folder = is_folder(targets[i]) ? mv_format(error, "%s", targets[i])
                                             : mv_path_beside(targets[i], ".", error);
        if (!folder)
            return false;
        /* A target that is not there fails later, when it is read. */
        ok = find_repository_on_the_way(folder, repository)
                 ? mv_guard_add_root(guard, repository, error)
                 : mv_guard_add_root(guard, ".", error) &&
                       (!is_folder(folder) || mv_guard_add_root(guard, folder, error));
        free(folder);
        ok = ok || mv_error_context(error, "%s", targets[i]);
    }
    return ok;
}

static int is_json(const struct dirent *entry) {
    return entry->d_name[0] != '.' && mv_ends_with(entry->d_name, ".json");
}

static int is_png(const struct dirent *entry) {
    return entry->d_name[0] != '.' && mv_ends_with(entry->d_name, ".png");
}

static bool list_folder(mv_file_guard *guard, const char *folder,
                        int is_wanted(const struct dirent *), mv_path_list *list, mv_error *error) {
    return mv_path_list_add_folder(list, guard, folder, is_wanted, versionsort, error) ||
           mv_error_context(error, "%s", folder);
}

/* Transfer functions and the like are JSON too. A file that cannot be parsed counts as a scene, so
 * that a broken scene fails its test and is not silently left out. */
static bool find_if_scene(mv_file_guard *guard, const char *path, bool *is_scene, mv_error *error) {
    static const char *const keys[] = {"volumes", "geometry", "image", "camera",
                                       "render",  "frames",   "slices"};
    char reference[PATH_MAX];
    snprintf(reference, sizeof reference, "%.*s.png", (int)(strrchr(path, '.') - path), path);
    *is_scene = access(reference, F_OK) == 0;
    if (*is_scene || mv_ends_with(path, ".vp.json"))
        return true;
    cJSON *tree = mv_json_read_file(guard, path, error);
    if (!tree && error->fault != MV_BAD_INPUT)
        return mv_error_context(error, "%s", path);
    *is_scene = !tree;
    for (size_t i = 0; i < MV_COUNT(keys); i++)
        *is_scene |= cJSON_HasObjectItem(tree, keys[i]);
    cJSON_Delete(tree);
    return true;
}

/* Adds a scene unless it is in the list already. Two links to one scene count as two, since each
 * has its own reference. */
static bool add_scene(mv_path_list *scenes, mv_hash_set *seen, const char *path, mv_error *error) {
    char *folder = mv_path_beside(path, ".", error);
    if (!folder)
        return false;
    const char *name = path + strlen(folder) - 1;
    uint64_t hash = mv_hash_bytes(mv_folder_identity(folder), name, strlen(name));
    free(folder);
    return mv_hash_set_has(seen, hash) ||
           (mv_hash_set_add(seen, hash, error) && mv_path_list_add(scenes, "", path, error));
}

static bool add_folder(const mv_context *context, const char *folder, mv_path_list *scenes,
                       mv_hash_set *seen, mv_error *error) {
    mv_path_list files = {0};
    bool has_scene = false, ok = list_folder(context->shared.guard, folder, is_json, &files, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        bool is_scene = false;
        ok = find_if_scene(context->shared.guard, files.paths[i], &is_scene, error) &&
             (!is_scene || add_scene(scenes, seen, files.paths[i], error));
        if (ok && !is_scene)
            mv_warn(context, "%s is not a scene, and is left out", files.paths[i]);
        has_scene |= is_scene;
    }
    mv_path_list_release(&files);
    return ok &&
           (has_scene || mv_fail(error, "%s: there is no scene (*.json) in this folder", folder));
}

bool mv_list_scenes(const mv_context *context, char *const *targets, size_t count,
                    mv_path_list *scenes, mv_error *error) {
    mv_hash_set seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *target = targets[i];
        if (is_folder(target) || (!mv_ends_with(target, ".json") && access(target, F_OK) != 0))
            ok = add_folder(context, target, scenes, &seen, error);
        else if (mv_ends_with(target, ".json"))
            ok = add_scene(scenes, &seen, target, error);
        else
            ok = mv_fail(error, "%s: give a scene (*.json), or a folder of scenes", target);
    }
    mv_hash_set_release(&seen);
    return ok;
}

/* A PNG that cannot be read is nobody's reference. */
static bool add_if_rendering(mv_file_guard *guard, const char *path, mv_path_list *list,
                             mv_error *error) {
    mv_picture picture;
    bool ok = mv_picture_read(guard, &picture, path, error)
                  ? !picture.format.pixel_revision || mv_path_list_add(list, "", path, error)
                  : error->fault == MV_BAD_INPUT;
    mv_picture_release(&picture);
    return ok;
}

bool mv_list_orphans(mv_file_guard *guard, char *const *targets, size_t count,
                     mv_hash_set *references, mv_path_list *orphans, mv_error *error) {
    mv_path_list files = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = !is_folder(targets[i]) || list_folder(guard, targets[i], is_png, &files, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        uint64_t path = mv_destination_of(files.paths[i]).path;
        ok = !path || mv_hash_set_has(references, path) ||
             (mv_hash_set_add(references, path, error) &&
              add_if_rendering(guard, files.paths[i], orphans, error));
    }
    mv_path_list_release(&files);
    return ok;
}
