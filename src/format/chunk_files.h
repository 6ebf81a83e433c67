/* The chunk files of a dataset, which may be too many to list in its header. */
#ifndef MV_FORMAT_CHUNK_FILES_H
#define MV_FORMAT_CHUNK_FILES_H

#include "format/header.h"

/* Returns a number that stands for this version of a file, or 0 if there is none. It is also called
 * for each folder of chunks, and then its result is not used. */
typedef uint64_t mv_file_version(void *user, const char *path, const struct stat *file);

/* Returns a hash of the names and versions of the files in the payload's `chunk_folders`, so it
 * changes when a chunk is written, added or removed. Files that are not named as chunks are left
 * out. It is 0 if a file has no version or a folder cannot be listed. */
uint64_t mv_hash_chunk_files(const mv_payload *payload, mv_file_version *version, void *user);

#endif
