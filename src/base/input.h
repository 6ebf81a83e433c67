/* Users' files are opened only through these functions, so that the file guard (base/guard.h) sees
 * them all and no output replaces one. Messages omit the path. */
#ifndef MV_BASE_INPUT_H
#define MV_BASE_INPUT_H

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/guard.h"

/* Opens a regular file, and gives its descriptor and its size; -1 on failure. This never blocks on
 * a pipe. */
int mv_input_file(mv_file_guard *guard, const char *path, size_t *size, mv_error *error);

/* Reads bytes that the file was found to hold, so a file that ends sooner counts as changed. */
bool mv_input_read_at(int descriptor, void *bytes, size_t size, size_t offset, mv_error *error);

/* Opens a file or a pipe, where "-" is standard input. NULL on failure. */
FILE *mv_input_stream(mv_file_guard *guard, const char *path, mv_error *error);
void mv_input_close(FILE *stream); /* takes NULL too */

/* As mv_input_stream, but the file is not counted as an input. This is for a picture that the
 * command may go on to replace, as `test --update` does. */
FILE *mv_input_replaceable(mv_file_guard *guard, const char *path, mv_error *error);

/* Counts a file among the command's inputs before it is opened. It need not exist. */
bool mv_input_expect(mv_file_guard *guard, const char *path, mv_error *error);

/* Whether a regular file has been written to in place since it had the status `before`. A file that
 * was only renamed, replaced by a rename, linked, removed or given other permissions has not.
 * `path` may be NULL, or else `descriptor` may be -1 if the file is not open. A signal handler may
 * call this. */
bool mv_input_is_rewritten(const struct stat *before, const char *path, int descriptor);

/* Fills in the error for an input that changed while it was in use, and returns false. */
bool mv_input_fail_changed(mv_error *error);

/* As scandir. */
int mv_input_folder(mv_file_guard *guard, const char *path, struct dirent ***entries,
                    int (*is_wanted)(const struct dirent *entry),
                    int (*order)(const struct dirent **a, const struct dirent **b),
                    mv_error *error);

#endif
