/* The files of `mvrender test`: where it may look, which scenes it tests, and which references have
 * lost their scene. A target is a folder or a scene that the user names. */
#ifndef MV_BATCH_REGRESS_FILES_H
#define MV_BATCH_REGRESS_FILES_H

#include "base/context.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/path_list.h"

/* A hash that is the same for all paths of one folder. */
uint64_t mv_folder_identity(const char *path);

/* Confines the guard to the repositories that hold the targets. For a target outside any, the
 * working directory and the target's folder take the repository's place. */
bool mv_confine_to_targets(mv_file_guard *guard, char *const *targets, size_t count,
                           mv_error *error);

/* Lists the targets' scenes, each once. */
bool mv_list_scenes(const mv_context *context, char *const *targets, size_t count,
                    mv_path_list *scenes, mv_error *error);

/* Lists the pictures in the targets' folders that mvrender drew, but whose destinations
 * (batch/output_set.h) are not among the `references`. They are added to that set. */
bool mv_list_orphans(mv_file_guard *guard, char *const *targets, size_t count,
                     mv_hash_set *references, mv_path_list *orphans, mv_error *error);

#endif
