#include "renderer/quick_look.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"

/* A file with more channels than this holds samples of one quantity, such as diffusion directions,
 * so its channels are not drawn as separate colours. */
enum { MAX_CHANNELS = 8 };

bool mv_is_scene(mv_file_guard *guard, const char *path) {
    struct stat status;
    if (mv_is_zarr_metadata(guard, path))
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

/* `mode` and `channel` may be NULL. */
static bool add_volume(cJSON *volumes, const char *path, const char *mode, const size_t *channel,
                       mv_error *error) {
    cJSON *volume = cJSON_CreateObject();
    return (cJSON_AddItemToArray(volumes, volume) &&
            cJSON_AddStringToObject(volume, "file", path) &&
            (!mode || cJSON_AddStringToObject(volume, "mode", mode)) &&
            (!channel || cJSON_AddNumberToObject(volume, "channel", (double)*channel))) ||
           mv_fail_memory(error, sizeof *volume);
}

static bool add_channels(cJSON *volumes, const char *path, const mv_header *header,
                         mv_error *error) {
    size_t channels =
        mv_header_count(header, MV_AXIS_CHANNEL) > 1 ? mv_pickable_channels(header) : 1;
    /* If the file has a time axis too, channel 0 is left unstated, so that the warning about
     * further volumes is still given. */
    bool is_all = channels == mv_header_channels(header), ok = true;
    const char *mode = header->is_label_map                ? "labels"
                       : header->is_color && channels >= 3 ? "rgb"
                                                           : NULL;
    if (mode || channels == 1 || channels > MAX_CHANNELS)
        return add_volume(volumes, path, mode, NULL, error);
    for (size_t c = 0; ok && c < channels; c++)
        ok = add_volume(volumes, path, NULL, c || is_all ? &c : NULL, error);
    return ok;
}

static bool add_files(cJSON *volumes, char *const *paths, size_t count, const mv_context *context,
                      mv_error *error) {
    mv_cache_lease *lease = mv_lease_open(context, error);
    bool ok = lease != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const mv_dataset *dataset =
            mv_cache_acquire_dataset(lease, paths[i], &(mv_read_options){0}, error);
        ok = dataset ? add_channels(volumes, paths[i], &dataset->header, error)
                     : mv_error_context(error, "%s", paths[i]);
    }
    mv_lease_close(lease);
    return ok && (cJSON_GetArraySize(volumes) <= MV_MAX_VOLUMES ||
                  mv_fail(error, "that makes more than %d volumes", MV_MAX_VOLUMES));
}

cJSON *mv_quick_look(char *const *paths, size_t count, const mv_context *context,
                     bool keeps_headers, mv_error *error) {
    cJSON *tree = cJSON_CreateObject(), *volumes = cJSON_AddArrayToObject(tree, "volumes");
    mv_context used = *context;
    if (!keeps_headers)
        used.shared.cache = mv_volume_cache_create(0, error);
    bool ok = volumes && used.shared.cache ? add_files(volumes, paths, count, &used, error)
                                           : mv_fail_memory(error, 0);
    if (!keeps_headers)
        mv_volume_cache_destroy(used.shared.cache);
    if (ok)
        return tree;
    cJSON_Delete(tree);
    return NULL;
}

void mv_quick_look_mark(mv_scene *scene, const cJSON *tree) {
    scene->is_quick_look = true;
    const cJSON *volume = cJSON_GetObjectItemCaseSensitive(tree, "volumes")->child;
    for (size_t i = 0; volume && i < scene->volume_count; i++, volume = volume->next)
        scene->volumes[i].may_be_labels =
            !cJSON_HasObjectItem(volume, "mode") && !cJSON_HasObjectItem(volume, "transfer");
}
