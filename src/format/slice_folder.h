/* A folder with a file for each slice, in natural order: z2 comes before z10. */
#ifndef MV_FORMAT_SLICE_FOLDER_H
#define MV_FORMAT_SLICE_FOLDER_H

#include "format/header.h"

typedef bool mv_slice_test(mv_file_guard *guard, const char *path);

/* Adds the folder's slices to the header's payload, and fails if it has none. Hidden files and
 * folders are passed over. If *other is NULL, it gets the path of the first other file, which the
 * caller frees. */
bool mv_list_slices(const char *folder, mv_slice_test *is_slice, mv_header *header, char **other,
                    mv_error *error);

/* Adds a warning if the numbers in the slices' names have a gap, or are not one run. */
bool mv_warn_of_slice_numbers(mv_header *header, mv_error *error);

#endif
