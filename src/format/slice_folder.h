/* A folder with a file for each slice, in natural order: z2 comes before z10. */
#ifndef MV_FORMAT_SLICE_FOLDER_H
#define MV_FORMAT_SLICE_FOLDER_H

#include "base/path_list.h"
#include "format/header.h"

/* Appends the paths of a folder's files, other than hidden ones, in natural order. */
bool mv_list_files(mv_file_guard *guard, const char *folder, mv_path_list *files, mv_error *error);

typedef bool mv_slice_test(mv_file_guard *guard, const char *path, bool *is_slice, mv_error *error);

/* Adds those of the folder's files that are slices to the header's payload. There may be none. */
bool mv_list_slices(const char *folder, mv_slice_test *test, mv_header *header, mv_error *error);

/* Adds a warning if the numbers in the slices' names have a gap, or are not one run. */
bool mv_warn_of_slice_numbers(mv_header *header, mv_error *error);

#endif
