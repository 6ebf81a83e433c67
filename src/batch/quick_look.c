#include "batch/quick_look.h"

#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "volume/dataset.h"

/* More than this are samples of one thing, such as directions of diffusion, and have no colours. */
enum { MOST_CHANNELS = 8 };

bool mv_is_scene(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || mv_ends_with(path, ".json"))
        return true;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return false;
    mv_buffer file;
    mv_error ignored;
    if (!mv_buffer_map(&file, path, &ignored))
        return true; /* a pipe, which only a scene can come through */
    const char *text = (const char *)file.bytes;
    text += strspn(text, "\ufeff\xff\xfe \t\r\n");
    bool is_text =
        !memchr(file.bytes, 0, file.size < 64 ? file.size : 64) || text > (char *)file.bytes;
    bool is_scene = is_text && (*text == '{' || *text == '/');
    mv_buffer_release(&file);
    return is_scene;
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

static bool add_channels(cJSON *volumes, const char *path, mv_error *error) {
    mv_dataset dataset;
    bool ok = mv_dataset_open(&dataset, path, NULL, error) || mv_context(error, "%s", path);
    size_t channels = mv_header_count(&dataset.header, MV_AXIS_CHANNEL);
    /* With a time axis beside them, the note about further volumes must still be given. */
    bool is_all = channels == mv_header_channels(&dataset.header);
    const char *mode = dataset.header.is_label_map                ? "labels"
                       : dataset.header.is_color && channels >= 3 ? "rgb"
                                                                  : NULL;
    mv_dataset_release(&dataset);
    if (mode || channels == 1 || channels > MOST_CHANNELS)
        return ok && add_volume(volumes, path, mode, NULL, error);
    for (size_t c = 0; ok && c < channels; c++)
        ok = add_volume(volumes, path, NULL, c || is_all ? &c : NULL, error);
    return ok;
}

cJSON *mv_quick_look(char *const *paths, size_t count, mv_error *error) {
    cJSON *tree = cJSON_CreateObject(), *volumes = cJSON_AddArrayToObject(tree, "volumes");
    bool ok = volumes || mv_fail_memory(error, sizeof *tree);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_channels(volumes, paths[i], error);
    if (ok && (cJSON_GetArraySize(volumes) <= MV_MAX_VOLUMES ||
               mv_fail(error, "that makes more than %d volumes", MV_MAX_VOLUMES)))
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
