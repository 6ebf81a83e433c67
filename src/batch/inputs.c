#include "batch/inputs.h"

#include <stdlib.h>

#include "base/input.h"
#include "base/text.h"
#include "format/dataset.h"
#include "scene/keys.h"
#include "scene/overrides.h"

/* `owner` is the object that names the file, and may say how to read it. */
static bool expect_data_files(const mv_context *context, const char *path, const cJSON *owner,
                              const char *scene, mv_hash_set *opened, mv_error *error) {
    struct stat status;
    /* A table may come through a named pipe, whose writer must not see it opened and closed. */
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    mv_read_options options;
    mv_dataset dataset = {0};
    bool ok = mv_read_options_from_json(&options, owner, scene, error);
    uint64_t hash = mv_hash_read_options(mv_hash_text(path), &options);
    ok = (ok && (mv_hash_set_has(opened, hash) ||
                 mv_dataset_open(context, &dataset, path, &options, error))) ||
         error->fault == MV_BAD_INPUT;
    const mv_payload *payload = &dataset.header.payload;
    for (size_t i = 0; ok && i < payload->file_count; i++)
        ok = mv_input_expect(context->shared.guard, payload->files[i], error);
    mv_dataset_release(&dataset);
    mv_read_options_release(&options);
    return ok && mv_hash_set_add(opened, hash, error);
}

/* Registers each file that the tree names. If `opened` is not NULL, each file is also opened as a
 * volume, to find its data files. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool expect_files(const mv_context *context, const cJSON *tree, const char *scene,
                         mv_hash_set *opened, mv_error *error) {
    bool ok = true;
    for (const cJSON *item = tree->child; ok && item; item = item->next) {
        if (!mv_names_file(item, tree)) {
            ok = expect_files(context, item, scene, opened, error);
            continue;
        }
        char *path = mv_path_beside(scene, item->valuestring, error);
        ok = path && mv_input_expect(context->shared.guard, path, error) &&
             (!opened || expect_data_files(context, path, tree, scene, opened, error));
        free(path);
    }
    return ok;
}

bool mv_expect_frame_files(const mv_context *context, const mv_frames *frames, int frame,
                           mv_hash_set *opened, mv_error *error) {
    cJSON *tree = mv_frames_tree(frames, frame, error);
    bool ok = tree ? mv_apply_defaults(tree, error) &&
                         expect_files(context, tree, frames->path, opened, error)
                   : error->fault == MV_BAD_INPUT;
    cJSON_Delete(tree);
    return ok;
}

bool mv_expect_named_files(const mv_context *context, const mv_frames *frames, mv_error *error) {
    return expect_files(context, frames->tree, frames->path, NULL, error) &&
           (!frames->has_braces ||
            mv_expect_frame_files(context, frames, frames->start, NULL, error));
}
