#include "renderer/quick_look.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"
#include "geometry/geometry.h"
#include "guess/guess.h"
#include "scene/keys.h"
#include "scene/overrides.h"
#include "scene/variables.h"
#include <stdlib.h>

bool mv_is_scene(mv_file_guard *guard, const char *path) {
    struct stat status;
    if (mv_is_zarr_metadata(guard, path) || mv_ends_with(path, ".mrk.json"))
        return false;
    if (strcmp(path, "-") == 0 || mv_ends_with(path, ".json"))
        return true;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return false;
    mv_error ignored;
    size_t size;
    int file = mv_input_file(guard, path, &size, &ignored);
    if (file < 0)
        return true; /* a pipe, which only a scene can come through */
    char start[4096] = "";
    size = (size_t)mv_max((double)read(file, start, sizeof start - 1), 0);
    close(file);
    const char *text = start + strspn(start, "\ufeff\xff\xfe \t\r\n");
    bool is_text = !memchr(start, 0, size < 64 ? size : 64) || text > start;
    return is_text && (*text == '{' || *text == '/' || text == start + sizeof start - 1);
}

/* The JSON of one file's volume, with the keys that `set` gives it as volume number `index`. Those
 * may say how to read the file, so they are needed before its channels can be counted. */
static cJSON *volume_with_keys(const char *key_of_path, const char *path, size_t index,
                               const cJSON *set, mv_error *error) {
    cJSON *volume = cJSON_CreateObject();
    char *name = mv_path_stem(path, error), number[24];
    bool ok = name && mv_add_file_name(volume, key_of_path, path, error);
    snprintf(number, sizeof number, "%zu", index);
    for (const cJSON *item = set ? set->child : NULL; ok && item; item = item->next) {
        const char *key = mv_path_below(mv_path_below(item->string, "volumes"), number);
        key = key ? key : mv_path_below(mv_path_below(item->string, "volumes"), name);
        key = key ? key : mv_path_below(mv_path_below(item->string, "volumes"), "*");
        if (key && mv_is_read_option(key))
            ok = mv_override(volume, key, cJSON_Duplicate(item, true), error);
    }
    free(name);
    if (!ok)
        cJSON_Delete(volume);
    return ok ? volume : NULL;
}

/* Appends a copy of the volume for each of its channels. */
static bool add_channels(cJSON *volumes, const cJSON *volume, const mv_header *header,
                         mv_error *error) {
    size_t channels =
        mv_header_count(header, MV_AXIS_CHANNEL) > 1 ? mv_pickable_channels(header) : 1;
    if (header->is_label_map || (header->is_color && channels >= 3) ||
        channels > MV_MAX_COLOR_CHANNELS)
        channels = 1;
    /* If the file has a time axis too, channel 0 is left unstated, so that the warning about
     * further volumes is still given. */
    bool is_all = channels == mv_header_channels(header), ok = true;
    for (size_t c = 0; ok && c < channels; c++) {
        cJSON *copy = cJSON_Duplicate(volume, true);
        ok = cJSON_AddItemToArray(volumes, copy) &&
             (channels == 1 || !(c || is_all) ||
              cJSON_AddNumberToObject(copy, "channel", (double)c));
    }
    return ok || mv_fail_memory(error, sizeof *volume);
}

static bool add_file(cJSON *volumes, size_t *added, const mv_quick_look_request *request,
                     size_t file, mv_cache_lease *lease, mv_error *error) {
    const char *path = request->paths[file];
    const char *key = mv_array_table_find(request->arrays, path) ? "data" : "file";
    cJSON *volume = volume_with_keys(key, path, *added, request->set, error),
          *last = volumes->child ? volumes->child->prev : NULL;
    mv_data_kind kind = request->kinds.of_file[request->kinds.count > 1 ? file : 0];
    mv_read_options options = {0};
    bool ok = volume &&
              (kind == MV_DATA_AUTO ||
               mv_override(volume, "as", cJSON_CreateString(mv_data_kinds.names[kind]), error)) &&
              mv_read_options_from_json(&options, volume, "", error);
    const mv_dataset *dataset = ok ? mv_cache_acquire_dataset(lease, path, &options, error) : NULL;
    ok = dataset ? add_channels(volumes, volume, &dataset->header, error)
                 : mv_error_context(error, "%s", path);
    for (last = last ? last->next : volumes->child; last; last = last->next)
        ++*added;
    mv_read_options_release(&options);
    cJSON_Delete(volume);
    return ok && (*added <= MV_MAX_VOLUMES ||
                  mv_fail(error, "that makes more than %d volumes", MV_MAX_VOLUMES));
}

static cJSON *list_at(cJSON *tree, const char *key) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(tree, key);
    return list ? list : cJSON_AddArrayToObject(tree, key);
}

/* Slicer's markups are few, and are there to be named. */
static bool add_geometry(cJSON *tree, const char *path, mv_error *error) {
    cJSON *item = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(list_at(tree, "geometry"), item)) {
        cJSON_Delete(item);
        return mv_fail_memory(error, sizeof *item);
    }
    return mv_add_file_name(item, "file", path, error) &&
           (!(mv_ends_with(path, ".fcsv") || mv_ends_with(path, ".mrk.json")) ||
            mv_override(item, "text", cJSON_CreateTrue(), error));
}

/* Paints the geometry before it with a file of values, and asks for a key to the colours. */
static bool add_scalars(cJSON *tree, const char *path, mv_error *error) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(tree, "geometry");
    cJSON *last = list ? list->child->prev : NULL;
    if (!last || cJSON_HasObjectItem(last, "scalars"))
        return mv_fail(
            error,
            "%s: it has only one axis, and so is no volume; if it holds a value for each "
            "vertex, put its surface before it",
            path);
    char *name = mv_format(error, strpbrk(path, "./") ? "%s" : "./%s", path);
    bool ok = name && mv_add_file_name(last, "scalars", name, error) &&
              mv_override(tree,
                          mv_ends_with(path, ".annot") || strstr(path, ".label.gii")
                              ? "overlays.legend"
                              : "overlays.colorbar",
                          cJSON_CreateTrue(), error);
    free(name);
    return ok;
}

/* Whether a file in a format of volumes is one row of values, as FreeSurfer's overlays are. */
static bool is_one_row(const char *path, mv_cache_lease *lease) {
    mv_error ignored;
    const mv_dataset *dataset =
        mv_cache_acquire_dataset(lease, path, &(mv_read_options){0}, &ignored);
    size_t size[3] = {0};
    if (dataset)
        mv_header_size(&dataset->header, size);
    return size[1] == 1 && size[2] == 1;
}

/* Whether `set` says that the volume with this index is raw. Its voxels may start with any bytes,
 * and so look like any other file. */
static bool is_set_raw(const char *path, size_t index, const cJSON *set) {
    mv_error ignored;
    cJSON *volume = volume_with_keys("file", path, index, set, &ignored);
    bool is_raw = cJSON_HasObjectItem(volume, "raw");
    cJSON_Delete(volume);
    return is_raw;
}

/* Where files cannot be mapped, finding a file's content reads all of it. That is spared a chunked
 * file, which may be larger than the memory. */
static bool is_chunked_and_unmapped(const char *path, mv_cache_lease *lease) {
    mv_error ignored;
    const mv_dataset *dataset =
        mv_guard_lets_map(mv_lease_context(lease)->shared.guard)
            ? NULL
            : mv_cache_acquire_dataset(lease, path, &(mv_read_options){0}, &ignored);
    return dataset && dataset->header.level_count;
}

static bool add_any_file(cJSON *tree, size_t *added, const mv_quick_look_request *request,
                         size_t file, mv_cache_lease *lease, mv_error *error) {
    const char *path = request->paths[file];
    mv_file_content content = MV_HOLDS_OTHER;
    bool is_array = mv_array_table_find(request->arrays, path);
    if (!is_array && !is_chunked_and_unmapped(path, lease) &&
        !is_set_raw(path, *added, request->set) &&
        !mv_find_file_content(mv_lease_context(lease), path, &content, error))
        return mv_error_context(error, "%s", path);
    if (content == MV_HOLDS_GEOMETRY)
        return add_geometry(tree, path, error);
    if (content == MV_HOLDS_VALUES ||
        (!is_array && cJSON_HasObjectItem(tree, "geometry") && is_one_row(path, lease)))
        return add_scalars(tree, path, error);
    cJSON *volumes = list_at(tree, "volumes");
    return volumes ? add_file(volumes, added, request, file, lease, error)
                   : mv_fail_memory(error, sizeof *volumes);
}

static bool add_files(cJSON *tree, const mv_quick_look_request *request, const mv_context *context,
                      mv_error *error) {
    if (request->kinds.count > 1 && request->kinds.count != request->count)
        return mv_fail(error,
                       "--as names %zu kinds for %zu files; give one for all, or one for each",
                       request->kinds.count, request->count);
    mv_cache_lease *lease = mv_lease_open(context, error);
    bool ok = lease != NULL;
    for (size_t i = 0, added = 0; ok && i < request->count; i++)
        ok = add_any_file(tree, &added, request, i, lease, error);
    mv_lease_close(lease);
    return ok;
}

cJSON *mv_quick_look(const mv_quick_look_request *request, const mv_context *context,
                     bool keeps_headers, mv_error *error) {
    cJSON *tree = cJSON_CreateObject();
    bool has_version = cJSON_AddNumberToObject(tree, "version", MV_SCENE_VERSION);
    mv_context used = *context;
    if (!keeps_headers)
        used.shared.cache = mv_volume_cache_create(0, error);
    bool ok = has_version && used.shared.cache ? add_files(tree, request, &used, error)
                                               : mv_fail_memory(error, 0);
    if (!keeps_headers)
        mv_volume_cache_destroy(used.shared.cache);
    if (ok)
        return tree;
    cJSON_Delete(tree);
    return NULL;
}
