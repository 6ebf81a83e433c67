/* Transfer functions that were saved by other programs. */
#ifndef MV_TRANSFER_IMPORT_H
#define MV_TRANSFER_IMPORT_H

#include "base/guard.h"
#include "transfer/transfer.h"

/* A transfer function and the settings that come with it. Whatever the source does not state is
 * zero. */
typedef struct {
    mv_transfer transfer;
    mv_shading shading;
    bool has_interpolation;
    mv_interpolation interpolation;
} mv_import;

/* Reads the file at `path`, whose format is recognised by its content. `name`, which may be NULL,
 * picks one of several maps in the file. Release the transfer function even if this fails. Messages
 * omit the path. */
bool mv_import_transfer(mv_file_guard *guard, mv_import *import, const char *path, const char *name,
                        mv_error *error);

#endif
