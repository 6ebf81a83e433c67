/* A PNG's stamp is a hash of what the picture was made from, and of the file's bytes. So it
 * matches only while the recipe is the same and the file is whole. It depends on the machine, and
 * is therefore kept outside those bytes: in an extended attribute, or else in a hidden sidecar
 * file. */
#ifndef MV_IMAGE_PNG_STAMP_H
#define MV_IMAGE_PNG_STAMP_H

#include <stdint.h>

#include "base/output.h"

typedef struct {
    uint64_t recipe;      /* a hash of all that the picture is made from; 0 for no stamp */
    bool may_use_sidecar; /* where the file system has no extended attributes */
} mv_png_stamping;

/* Stamps an output file before it is committed. `stamp` is the recipe, extended by all the file's
 * bytes with mv_hash_bytes. A failure is not reported, since it only leaves the file unstamped. */
void mv_png_write_stamp(const mv_output *output, uint64_t stamp, bool may_use_sidecar);

/* Whether the file is byte for byte one that was stamped with this recipe. */
bool mv_png_matches_stamp(const char *path, uint64_t recipe);

#endif
