#include "viewer/document.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/relative_path.h"
#include "base/text.h"
#include "scene/panels.h"
#include "json/build.h"
#include "json/json.h"
#include "json/print.h"
#include "json/text.h"

static cJSON *copy_of(const cJSON *tree, mv_error *error) {
    cJSON *copy = cJSON_Duplicate(tree, true);
    if (!copy)
        mv_fail_memory(error, sizeof *copy);
    return copy;
}

mv_file_version mv_version_of_file(const char *path) {
    mv_file_version version = {""};
    struct stat status;
    if (stat(path, &status) == 0)
        snprintf(version.text, sizeof version.text, "%016" PRIx64, mv_hash_version(0, &status));
    return version;
}

bool mv_apply_scene_options(cJSON *tree, const char *path, const mv_job_options *options,
                            mv_error *error) {
    if (!options)
        return true;
    cJSON *size = options->size[0] ? cJSON_CreateObject() : NULL;
    const mv_overrides overrides[] = {{options->set, "", "--set"}, {size, "", "--size"}};
    bool ok =
        (!options->size[0] ||
         mv_json_add_list(size, "image.size", (double[]){options->size[0], options->size[1]}, 2) ||
         mv_fail_memory(error, 0)) &&
        (!options->is_sheet || mv_make_sheet(tree, error)) &&
        mv_override_film(tree, path, overrides, MV_COUNT(overrides), error);
    cJSON_Delete(size);
    return ok;
}

/* The scene is read and written under a guard of its own, which would otherwise refuse to replace
 * it. */
bool mv_document_refresh(mv_document *document, mv_error *error) {
    mv_file_version version = mv_version_of_file(document->path);
    if (document->is_unsaved ||
        (document->tree && strcmp(version.text, document->version.text) == 0))
        return true;
    bool has_comments = false;
    mv_file_guard *guard = mv_guard_create(error);
    cJSON *tree =
        guard ? mv_json_read_commented(guard, document->path, &has_comments, error) : NULL;
    mv_guard_destroy(guard);
    if (!tree || (!cJSON_IsObject(tree) && !mv_fail(error, "expected a scene's object, in { }")) ||
        !mv_apply_scene_options(tree, document->path, document->options, error)) {
        cJSON_Delete(tree);
        return mv_error_context(error, "%s", document->path);
    }
    cJSON_Delete(document->tree);
    document->tree = tree;
    document->version = version;
    document->has_comments = has_comments;
    return true;
}

static bool find_folder(const char *path, char folder[PATH_MAX], mv_error *error) {
    const char *slash = strrchr(path, '/');
    char *name = mv_format(error, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    bool ok = name && (realpath(name, folder) ||
                       mv_fail(error, "%s: its folder is not there; make it first", path));
    free(name);
    return ok;
}

/* A path that was typed as an absolute one stays so. */
static char *name_from_folder(const char *file, const void *folder, mv_error *error) {
    char *absolute = mv_absolute_path(file, "", error);
    if (!absolute || *file == '/')
        return absolute;
    char *relative = mv_relative_name(absolute, folder, error);
    free(absolute);
    return relative;
}

bool mv_document_from_quick_look(mv_document *document, const cJSON *tree, const cJSON *guess,
                                 mv_error *error) {
    char folder[PATH_MAX];
    document->is_unsaved = true;
    bool ok = find_folder(document->path, folder, error) &&
              (document->tree = copy_of(tree, error)) &&
              mv_fill_absent_key(document->tree, mv_member(guess, "overlays"), error);
    cJSON *volume = ok && guess ? mv_member(document->tree, "volumes")->child : NULL;
    for (const cJSON *guessed = volume ? mv_member(guess, "volumes")->child : NULL;
         ok && volume && guessed; volume = volume->next, guessed = guessed->next)
        ok = mv_fill_absent_key(volume, mv_member(guessed, "name"), error);
    return ok && mv_rename_files(document->tree, name_from_folder, folder, error);
}

/* These keys do not say what is read, or from where. */
static bool is_editable(const char *path) {
    static const char *const of_scene[] = {"camera", "clip", "lights", "slices"};
    static const char *const of_item[] = {
        "visible",     "mode",  "transfer", "shading", "isovalue",      "caps",         "signed",
        "attenuation", "blend", "smooth",   "contour", "interpolation", "hide_padding", "opacity",
        "labels",      "clip",  "crop",     "mask",    "color_by"};
    const char *item = mv_path_below(path, "volumes");
    item = item ? item : mv_path_below(path, "geometry");
    if (!item)
        return mv_names_find(MV_NAMES(of_scene), path) >= 0;
    size_t digits = strspn(item, "0123456789");
    return digits && item[digits] == '.' &&
           mv_names_find(MV_NAMES(of_item), item + digits + 1) >= 0;
}

static char *refuse_file(const char *file, const void *user, mv_error *error) {
    (void)user;
    mv_error_set(error, MV_BAD_INPUT, "the page cannot name the file %s; edit the scene", file);
    return NULL;
}

cJSON *mv_document_with_changes(const mv_document *document, const cJSON *changes,
                                mv_error *error) {
    bool ok = cJSON_IsObject(changes) || mv_fail(error, "changes: expected an object");
    for (const cJSON *change = ok ? changes->child : NULL; ok && change; change = change->next)
        ok = is_editable(change->string) ||
             mv_fail(error, "the page cannot change %s; edit the scene", change->string);
    /* Nothing is renamed, so the changes stay as they are. */
    ok = ok && mv_check_path_count(changes, error) &&
         mv_rename_files((cJSON *)changes, refuse_file, NULL, error);
    cJSON *tree = ok ? copy_of(document->tree, error) : NULL;
    if (tree && mv_overrides_apply(&(mv_overrides){changes, document->path, "the page's"}, tree,
                                   document->path, error))
        return tree;
    cJSON_Delete(tree);
    return NULL;
}

const char *mv_document_loss(const mv_document *document, const char *seen) {
    mv_file_version now = mv_version_of_file(document->path);
    if (!*now.text)
        return NULL;
    if (document->is_unsaved)
        return "A file of this name is there already, and saving replaces it.";
    if (strcmp(now.text, seen) != 0 || strcmp(now.text, document->version.text) != 0)
        return "The file has changed since this picture was drawn, and saving replaces those "
               "changes and any comments.";
    return document->has_comments ? "The file has comments, and saving removes them." : NULL;
}

bool mv_document_save(mv_document *document, const cJSON *tree, mv_error *error) {
    char *text = mv_json_print(tree, error);
    mv_file_guard *guard = text ? mv_guard_create(error) : NULL;
    bool ok =
        guard && mv_write_file(guard, document->path, &mv_scene_output, text, strlen(text), error);
    mv_guard_destroy(guard);
    free(text);
    if (!ok)
        return false;
    document->options = NULL;
    document->is_unsaved = false;
    return mv_document_refresh(document, error);
}
