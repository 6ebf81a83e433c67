#include "batch/quick_look.h"

#include <string.h>
#include <sys/stat.h>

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

static bool add_channels(mv_scene *scene, const char *path, mv_error *error) {
    if (mv_is_scene(path))
        return mv_fail(error, "%s: give one scene, or else only volumes", path);
    mv_dataset dataset;
    bool ok = mv_dataset_open(&dataset, path, NULL, error) || mv_context(error, "%s", path);
    size_t channels = mv_header_count(&dataset.header, MV_AXIS_CHANNEL);
    /* With a time axis beside them, the note about further volumes must still be given. */
    bool is_all = channels == mv_header_channels(&dataset.header);
    mv_mode mode = dataset.header.is_label_map                ? MV_MODE_LABELS
                   : dataset.header.is_color && channels >= 3 ? MV_MODE_RGB
                                                              : MV_MODE_COMPOSITE;
    mv_dataset_release(&dataset);
    if (mode != MV_MODE_COMPOSITE || channels == 1 || channels > MOST_CHANNELS) {
        if (!ok || !mv_scene_add_file(scene, path, (mv_selection){0}, error))
            return false;
        scene->volumes[scene->volume_count - 1].mode = mode;
        scene->volumes[scene->volume_count - 1].may_be_labels = true;
        return true;
    }
    for (size_t c = 0; ok && c < channels; c++)
        ok = mv_scene_add_file(scene, path,
                               (mv_selection){.has_channel = c || is_all, .channel = c}, error);
    return ok;
}

bool mv_quick_look(mv_scene *scene, char *const *paths, size_t count, mv_error *error) {
    bool ok = mv_scene_create(scene, count * MOST_CHANNELS, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_channels(scene, paths[i], error);
    return ok && (scene->volume_count <= MV_MAX_VOLUMES ||
                  mv_fail(error, "that makes more than %d volumes", MV_MAX_VOLUMES));
}
