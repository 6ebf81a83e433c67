/* --root: the one folder that files may lead into. Like the working directory it belongs to the
 * process, and is set before any thread starts. Without one, every check passes. Messages omit the
 * path. */
#ifndef MV_BASE_ROOT_H
#define MV_BASE_ROOT_H

#include "base/error.h"

/* The `arguments` are what the user typed. They may be read wherever they lie, and be pipes or "-",
 * unless a link in the folder leads there. */
bool mv_root_set(const char *folder, char *const *arguments, size_t count, mv_error *error);

/* base/input.c asks this for all that is read. */
bool mv_root_lets_read(const char *path, mv_error *error);

/* base/output.c asks this for all that is written: nothing goes through a link, or into a pipe or a
 * device, that lies in the folder. */
bool mv_root_lets_write(const char *path, mv_error *error);

/* For an output that a file names, not the user: it must also be a .png in the folder. */
bool mv_root_lets_name_output(const char *path, mv_error *error);

#endif
