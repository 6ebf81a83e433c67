/* A transfer function that starts from a preset or from another program's file. */
#ifndef MV_TRANSFER_INHERIT_H
#define MV_TRANSFER_INHERIT_H

#include "transfer/import.h"

/* Fills in what the scene's own keys leave unset, from the preset or the file that those keys name.
 * `has_scale` says that the scene gave `scale`, so `is_log` is not inherited. */
bool mv_transfer_inherit(mv_file_guard *guard, mv_import *own, mv_transfer_use use, bool has_scale,
                         mv_error *error);

#endif
