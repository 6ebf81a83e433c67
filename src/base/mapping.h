/* The files that are mapped into memory. Such memory changes when its file is rewritten in place,
 * so whoever reads it must ask afterwards whether that has happened. */
#ifndef MV_BASE_MAPPING_H
#define MV_BASE_MAPPING_H

#include <sys/stat.h>

#include "base/error.h"

typedef struct mv_mapping mv_mapping;

/* Records that `bytes` show the whole file at `path`, which had this status when it was opened. */
mv_mapping *mv_mapping_add(void *bytes, const char *path, const struct stat *status,
                           mv_error *error);
/* Call this before the bytes are unmapped. Accepts NULL. */
void mv_mapping_remove(mv_mapping *mapping);

/* Fails if the file has been rewritten in place. Any thread may call this. The message names the
 * file. */
bool mv_mapping_check(mv_mapping *mapping, mv_error *error);

/* For a handler of SIGBUS. If the address lies in a file that has been cut short, this puts zeros
 * in the file's place and returns true. The reader can then go on, until it checks the mapping. */
bool mv_mapping_recover(const void *address);

#endif
