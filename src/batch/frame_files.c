#include "batch/frame_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plan/geometry_assets.h"
#include "plan/label_table_search.h"
#include "scene/defaults.h"
#include "scene/keys.h"

enum { HEADER_CACHE_BYTES = 256 << 10 };

typedef struct {
    const mv_file_visitor *visitor;
    const char *scene;     /* the path that names are relative to */
    mv_cache_lease *lease; /* NULL if no headers are read */
} file_walk;

static bool visit(const file_walk *walk, const char *path, mv_error *error) {
    return walk->visitor->file(walk->visitor->user, path, error);
}

static bool visit_dataset(const file_walk *walk, const char *path, const cJSON *volume,
                          mv_error *error) {
    if (cJSON_HasObjectItem(volume, "raw") && !cJSON_HasObjectItem(volume, "files"))
        return true;
    mv_read_options options;
    const mv_dataset *dataset = mv_read_options_from_json(&options, volume, walk->scene, error)
                                    ? mv_cache_acquire_dataset(walk->lease, path, &options, error)
                                    : NULL;
    mv_read_options_release(&options);
    if (!dataset)
        return error->fault == MV_BAD_INPUT;
    const mv_header *header = &dataset->header;
    bool ok = visit(walk, dataset->path, error) &&
              (!header->metadata_file || visit(walk, header->metadata_file, error));
    for (size_t i = 0; ok && i < header->payload.file_count; i++)
        ok = visit(walk, header->payload.files[i], error);
    return ok && (!walk->visitor->chunks ||
                  walk->visitor->chunks(walk->visitor->user, &header->payload, error));
}

/* Of the formats of geometry and of values, only GIFTI has further files. */
static bool visit_geometry(const file_walk *walk, const char *path, bool holds_values,
                           mv_error *error) {
    if (!strcasestr(path, ".gii"))
        return true;
    mv_context silent = *mv_lease_context(walk->lease);
    silent.log_fn = NULL;
    const mv_path_list *further =
        mv_further_geometry_files(walk->lease, path, holds_values, &silent, error);
    for (size_t i = 0; further && i < further->count; i++)
        if (!visit(walk, further->paths[i], error))
            return false;
    return further || error->fault == MV_BAD_INPUT;
}

/* `owner` is what names the file: a volume, its `files`, its `transfer` or `labels`, or a panel's
 * `set`. */
static bool visit_further_files(const file_walk *walk, const char *path, const cJSON *name,
                                const cJSON *owner, mv_error *error) {
    const char *key = name->string ? name->string : "";
    bool is_volume = owner->string ? (mv_ends_with(key, ".file") || mv_ends_with(key, ".files")) &&
                                         !mv_ends_with(key, "transfer.file")
                                   : strcmp(key, "file") == 0 || strcmp(key, "files") == 0;
    is_volume |= !name->string; /* a block in a list */
    bool ok = !is_volume || visit_dataset(walk, path, owner, error);
    ok = ok && (!mv_ends_with(key, "grid") || visit_dataset(walk, path, NULL, error));
    ok = ok && visit_geometry(walk, path, mv_ends_with(key, "scalars"), error);
    char beside[MV_TABLE_PATH_BYTES];
    for (int i = 0; ok && (is_volume || mv_ends_with(key, "table")) && i < MV_TABLES_BESIDE; i++)
        ok = !mv_table_beside(path, i, beside) || visit(walk, beside, error);
    return ok;
}

/* A pipe is not looked into, since its writer must not see it opened and closed. */
static bool is_pipe(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static bool visit_name(const void *user, cJSON *name, const cJSON *owner, mv_error *error) {
    const file_walk *walk = user;
    char *path = mv_path_beside(walk->scene, name->valuestring, error);
    bool ok =
        path && visit(walk, path, error) &&
        (!walk->lease || is_pipe(path) || visit_further_files(walk, path, name, owner, error));
    free(path);
    return ok;
}

static bool visit_tree(const mv_sequence *sequence, cJSON *tree, const mv_file_visitor *visitor,
                       mv_error *error) {
    file_walk walk = {visitor, .scene = sequence->frames.path};
    if (visitor->headers) {
        mv_context context = sequence->options->options.context;
        if (!*visitor->headers)
            *visitor->headers = mv_volume_cache_create(HEADER_CACHE_BYTES, error);
        context.shared.cache = *visitor->headers;
        if (!context.shared.cache || !(walk.lease = mv_lease_open(&context, error)))
            return false;
    }
    bool ok = mv_apply_defaults(tree, error) && mv_visit_file_names(tree, visit_name, &walk, error);
    mv_lease_close(walk.lease);
    return ok;
}

bool mv_visit_frame_files(const mv_sequence *sequence, int frame, const mv_file_visitor *visitor,
                          mv_error *error) {
    cJSON *tree = mv_frames_tree(&sequence->frames, frame, error);
    if (!tree)
        return error->fault == MV_BAD_INPUT;
    if (visitor->tree)
        visitor->tree(visitor->user, tree);
    bool ok = visit_tree(sequence, tree, visitor, error);
    cJSON_Delete(tree);
    return ok;
}
