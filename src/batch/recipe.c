#include "batch/recipe.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "base/hash.h"
#include "base/text.h"
#include "batch/animation.h"
#include "format/chunk_files.h"
#include "scene/keys.h"

enum { HEADER_CACHE_BYTES = 256 << 10, COARSEST_TICK_SECONDS = 2 };

/* The state of a walk over the files that one frame names. */
typedef struct {
    uint64_t hash;
    const char *scene; /* the path that names are relative to */
    mv_file_guard *guard;
    mv_cache_lease *lease;
    mv_error error;
} file_walk;

static uint64_t hash_string(uint64_t hash, const char *text) {
    return text ? mv_hash_bytes(hash, text, strlen(text) + 1) : hash;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static uint64_t hash_tree(uint64_t hash, const cJSON *tree) {
    if (!tree)
        return hash;
    const double facts[] = {tree->type, cJSON_IsNumber(tree) ? tree->valuedouble : 0,
                            cJSON_GetArraySize(tree)};
    hash = hash_string(hash_string(MV_HASH(hash, facts), tree->string), tree->valuestring);
    for (const cJSON *item = tree->child; item; item = item->next)
        hash = hash_tree(hash, item);
    return hash;
}

/* Where a file system keeps only whole seconds, a file that has just changed could change again and
 * keep its times. */
static bool is_settled(const struct stat *file) {
    return file->st_ctim.tv_nsec || time(NULL) - file->st_ctim.tv_sec > COARSEST_TICK_SECONDS;
}

/* No program can set the change time back, and the inode tells apart files that were made at once.
 * The device is left out, since machines number a shared file system differently. */
static uint64_t version_of(const struct stat *file) {
    const int64_t facts[] = {(int64_t)file->st_ino, file->st_size,        file->st_mtim.tv_sec,
                             file->st_mtim.tv_nsec, file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return is_settled(file) ? MV_HASH(0, facts) : 0;
}

/* A missing file
 * has a version too, since a film passes over missing frames when it finds its ranges. A folder has
 * none, since only its slices matter and pictures may be written beside them. */
static bool add_version(file_walk *walk, const char *path) {
    struct stat file = {0};
    if (!mv_guard_lets_read(walk->guard, path, &walk->error) || strcmp(path, "-") == 0)
        return false;
    bool exists = stat(path, &file) == 0;
    if (S_ISDIR(file.st_mode))
        return true;
    if (exists ? !S_ISREG(file.st_mode) : errno != ENOENT)
        return false;
    uint64_t version = version_of(&file);
    walk->hash = MV_HASH(walk->hash, version);
    return version != 0;
}

static bool add_chunk_versions(file_walk *walk, const mv_payload *payload) {
    uint64_t versions = mv_hash_chunk_files(payload, version_of);
    walk->hash = MV_HASH(walk->hash, versions);
    return versions != 0;
}

/* Adds the files that a volume's header leads to. A header that cannot be read leads to none. */
static bool add_dataset(file_walk *walk, const char *path, const cJSON *volume) {
    if (cJSON_HasObjectItem(volume, "raw"))
        return true;
    mv_read_options options;
    const mv_dataset *dataset =
        mv_read_options_from_json(&options, volume, walk->scene, &walk->error)
            ? mv_cache_acquire_dataset(walk->lease, path, &options, &walk->error)
            : NULL;
    mv_read_options_release(&options);
    if (!dataset)
        return walk->error.fault == MV_BAD_INPUT;
    const mv_header *header = &dataset->header;
    bool ok = add_version(walk, dataset->path) &&
              (!header->metadata_file || add_version(walk, header->metadata_file));
    for (size_t i = 0; ok && i < header->payload.file_count; i++)
        ok = add_version(walk, header->payload.files[i]);
    return ok && add_chunk_versions(walk, &header->payload);
}

/* `owner` is the object that names the file: a volume, or else its `transfer` or `labels`. */
static bool add_named_file(file_walk *walk, const cJSON *name, const cJSON *owner) {
    char *path = mv_path_beside(walk->scene, name->valuestring, &walk->error);
    bool is_volume = !owner->string && strcmp(name->string, "file") == 0;
    bool ok = path && add_version(walk, path) && (!is_volume || add_dataset(walk, path, owner));
    free(path);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool add_named_files(file_walk *walk, const cJSON *tree) {
    for (const cJSON *item = tree->child; item; item = item->next)
        if (!(mv_names_file(item) ? add_named_file(walk, item, tree) : add_named_files(walk, item)))
            return false;
    return true;
}

/* The hash of the versions of a frame's files, or 0. */
static uint64_t hash_files(mv_recipe_maker *maker, const mv_sequence *sequence, int frame) {
    mv_context context = sequence->options->options.context;
    file_walk walk = {1, sequence->frames.path, .guard = context.shared.guard};
    if (!maker->headers)
        maker->headers = mv_volume_cache_create(HEADER_CACHE_BYTES, &walk.error);
    context.shared.cache = maker->headers;
    walk.lease = maker->headers ? mv_lease_open(&context, &walk.error) : NULL;
    if (!walk.lease)
        return 0;
    cJSON *tree = mv_frames_tree(&sequence->frames, frame, &walk.error);
    bool ok = tree ? add_named_files(&walk, tree) : walk.error.fault == MV_BAD_INPUT;
    cJSON_Delete(tree);
    mv_lease_close(walk.lease);
    return ok ? walk.hash : 0;
}

/* The hash of what all frames are made from, or 0. That includes the files of the frames that set
 * the automatic ranges. It does not include the number of frames, so a film may be lengthened. */
static uint64_t hash_common(mv_recipe_maker *maker, const mv_sequence *sequence) {
    const mv_job_options *options = sequence->options;
    const int facts[] = {MV_PIXEL_REVISION,       options->size[0],
                         options->size[1],        options->turntable,
                         options->is_exact,       sequence->start,
                         sequence->is_quick_look, sequence->frames.frames != NULL};
    uint64_t hash = hash_tree(MV_HASH(0, facts), sequence->frames.tree);
    hash = hash_tree(hash, cJSON_GetObjectItemCaseSensitive(sequence->frames.frames, "keys"));
    int frames[MV_MAX_SAMPLED_FRAMES], count = mv_sampled_frames(sequence, frames);
    for (int i = 0; i < count; i++) {
        if (i && mv_sequence_shares_first_world(sequence, frames[i]))
            continue;
        const uint64_t sample[] = {(uint64_t)frames[i], hash_files(maker, sequence, frames[i])};
        if (!sample[1])
            return 0;
        hash = MV_HASH(hash, sample);
    }
    return hash;
}

/* The hash of the files that a frame reads beyond the common ones, or 0. Frames that share a world
 * must share this too, since the world may have been loaded before a file changed. */
static uint64_t hash_own_files(mv_recipe_maker *maker, const mv_sequence *sequence, int frame) {
    if (mv_sequence_shares_first_world(sequence, frame))
        return 1;
    if (!mv_frames_differ_only_in_view(&sequence->frames, maker->recent_frame, frame)) {
        maker->recent_frame = frame;
        maker->recent_files = hash_files(maker, sequence, frame);
    }
    return maker->recent_files;
}

void mv_recipe_maker_start_sequence(mv_recipe_maker *maker) {
    *maker = (mv_recipe_maker){.headers = maker->headers};
}

uint64_t mv_recipe_of(mv_recipe_maker *maker, const mv_sequence *sequence, int frame) {
    if (!maker->has_sequence) {
        maker->has_sequence = true;
        maker->common = hash_common(maker, sequence);
        maker->recent_frame = sequence->start;
    }
    const uint64_t own[] = {(uint64_t)frame,
                            maker->common ? hash_own_files(maker, sequence, frame) : 0};
    return own[1] ? MV_HASH(maker->common, own) : 0;
}

void mv_recipe_maker_release(mv_recipe_maker *maker) {
    mv_volume_cache_destroy(maker->headers);
    *maker = (mv_recipe_maker){0};
}
