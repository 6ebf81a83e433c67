/* The only ways in which users' files are opened, so that base/root.h holds for all of them.
 * Messages omit the path. */
#ifndef MV_BASE_INPUT_H
#define MV_BASE_INPUT_H

#include <dirent.h>
#include <stdio.h>

#include "base/error.h"

/* A descriptor of a regular file, and its size; or -1. Never waits for a pipe. */
int mv_input_file(const char *path, size_t *size, mv_error *error);

/* A file or a pipe, where "-" is standard input; or NULL. */
FILE *mv_input_stream(const char *path, mv_error *error);
void mv_input_close(FILE *stream); /* takes NULL too */

/* As scandir. */
int mv_input_folder(const char *path, struct dirent ***entries,
                    int (*is_wanted)(const struct dirent *entry),
                    int (*order)(const struct dirent **a, const struct dirent **b),
                    mv_error *error);

#endif
