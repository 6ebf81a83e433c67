#include "batch/recipe.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "base/hash.h"
#include "batch/animation.h"
#include "batch/frame_files.h"
#include "format/chunk_files.h"

enum { COARSEST_TICK_SECONDS = 2 };

/* The state of a walk over the files that one frame names. */
typedef struct {
    uint64_t hash;
    mv_file_guard *guard;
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
static uint64_t version_of(void *user, const char *path, const struct stat *file) {
    (void)user;
    (void)path;
    const int64_t facts[] = {(int64_t)file->st_ino, file->st_size,        file->st_mtim.tv_sec,
                             file->st_mtim.tv_nsec, file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return is_settled(file) ? MV_HASH(0, facts) : 0;
}

/* A missing file has a version too, since a film passes over missing frames when it finds its
 * ranges. A folder has none, since only its slices matter and pictures may be written beside them.
 */
static bool add_version(void *user, const char *path, mv_error *error) {
    file_walk *walk = user;
    struct stat file = {0};
    if (!mv_guard_lets_read(walk->guard, path, error) || strcmp(path, "-") == 0)
        return false;
    bool exists = stat(path, &file) == 0;
    if (S_ISDIR(file.st_mode))
        return true;
    if (exists ? !S_ISREG(file.st_mode) : errno != ENOENT)
        return false;
    uint64_t version = version_of(NULL, path, &file);
    walk->hash = MV_HASH(walk->hash, version);
    return version != 0;
}

static bool add_chunk_versions(void *user, const mv_payload *payload, mv_error *error) {
    (void)error;
    file_walk *walk = user;
    uint64_t versions = mv_hash_chunk_files(payload, version_of, NULL);
    walk->hash = MV_HASH(walk->hash, versions);
    return versions != 0;
}

static void add_tree(void *user, const cJSON *tree) {
    file_walk *walk = user;
    walk->hash = hash_tree(walk->hash, tree);
}

/* The hash of a frame's JSON, with its variables expanded, and of the versions of its files; or 0.
 */
static uint64_t hash_files(mv_recipe_maker *maker, const mv_sequence *sequence, int frame) {
    mv_error error;
    file_walk walk = {1, sequence->options->options.context.shared.guard};
    mv_file_visitor visitor = {add_version, &walk, &maker->headers, add_chunk_versions, add_tree};
    return mv_visit_frame_files(sequence, frame, &visitor, &error) ? walk.hash : 0;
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
    const int motion[] = {sequence->frames.step, sequence->frames.is_smooth};
    hash = MV_HASH(hash, motion);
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
