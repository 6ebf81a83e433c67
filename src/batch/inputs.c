#include "batch/inputs.h"

#include <stdlib.h>

#include "base/input.h"
#include "base/text.h"
#include "format/dataset.h"

static bool expect_data_files(const mv_context *context, const char *path, mv_hash_set *opened,
                              mv_error *error) {
    uint64_t hash = mv_hash_text(path);
    struct stat status;
    /* A table may come through a named pipe, whose writer must not see it opened and closed. */
    if (mv_hash_set_has(opened, hash) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    mv_dataset dataset;
    bool ok = mv_dataset_open(context, &dataset, path, &(mv_read_options){0}, error) ||
              error->fault == MV_BAD_INPUT;
    const mv_payload *payload = &dataset.header.payload;
    for (size_t i = 0; ok && i < payload->file_count; i++)
        ok = mv_input_expect(context->shared.guard, payload->files[i], error);
    mv_dataset_release(&dataset);
    return ok && mv_hash_set_add(opened, hash, error);
}

/* Registers each file that the tree names. If `opened` is not NULL, each file is also opened as a
 * volume, to find its data files. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool expect_files(const mv_context *context, const cJSON *tree, const char *scene,
                         mv_hash_set *opened, mv_error *error) {
    if (mv_names_file(tree)) {
        char *path = mv_path_beside(scene, tree->valuestring, error);
        bool ok = path && mv_input_expect(context->shared.guard, path, error) &&
                  (!opened || expect_data_files(context, path, opened, error));
        free(path);
        return ok;
    }
    for (const cJSON *item = tree->child; item; item = item->next)
        if (!expect_files(context, item, scene, opened, error))
            return false;
    return true;
}

bool mv_expect_named_files(const mv_context *context, const mv_frames *frames, mv_error *error) {
    return expect_files(context, frames->tree, frames->path, NULL, error);
}

bool mv_expect_all_files(const mv_context *context, const mv_frames *frames, int frame,
                         mv_hash_set *opened, mv_error *error) {
    cJSON *tree = mv_frames_tree(frames, frame, error);
    bool ok = tree ? expect_files(context, tree, frames->path, opened, error)
                   : error->fault == MV_BAD_INPUT;
    cJSON_Delete(tree);
    return ok;
}
