/* The file guard, which decides what may be read and written. It keeps untrusted files from leading
 * outside a root folder (--root), and it records which files are inputs, so that no output replaces
 * one. base/input.c and base/output.c ask the guard about every file. Messages omit the path. */
#ifndef MV_BASE_GUARD_H
#define MV_BASE_GUARD_H

#include <stddef.h>
#include <sys/stat.h>

#include "base/error.h"

typedef struct mv_file_guard mv_file_guard;

/* A new guard has no root, and so lets any path pass. Several threads may use it at once. */
mv_file_guard *mv_guard_create(mv_error *error);
void mv_guard_destroy(mv_file_guard *guard); /* takes NULL too */

/* Sets the root; call this before other threads use the guard. The `arguments` are the paths that
 * the user typed. They may be read even if they lie outside the root, or are pipes or "-", unless
 * they are reached through a link that lies in the root. */
bool mv_guard_set_root(mv_file_guard *guard, const char *folder, char *const *arguments,
                       size_t count, mv_error *error);

/* Adds a root that the user did not name, as `mvrender test` has by default. There may be several.
 */
bool mv_guard_add_root(mv_file_guard *guard, const char *folder, mv_error *error);

bool mv_guard_has_root(const mv_file_guard *guard);

/* Reading a mapped file that has been cut short raises SIGBUS. In a process that has no handler for
 * that (cli/signals.h), files must be copied to memory instead. Call this before other threads use
 * the guard. */
void mv_guard_forbid_mapping(mv_file_guard *guard);
bool mv_guard_lets_map(const mv_file_guard *guard);

/* With a root, only the user's arguments, and the regular files and folders in the root, may be
 * read. */
bool mv_guard_lets_read(const mv_file_guard *guard, const char *path, mv_error *error);

/* Nothing may be written through a link, or into a pipe or a device, that lies in the root. */
bool mv_guard_lets_write(const mv_file_guard *guard, const char *path, mv_error *error);

/* An output that a job list names, and not the user, must also be a .png in the root. */
bool mv_guard_lets_name_output(const mv_file_guard *guard, const char *path, mv_error *error);

/* Counts a file among the inputs, under all its names. Pipes and devices are not counted. */
bool mv_guard_add_input(mv_file_guard *guard, const struct stat *file, mv_error *error);
bool mv_guard_is_input(mv_file_guard *guard, const struct stat *file);

#endif
