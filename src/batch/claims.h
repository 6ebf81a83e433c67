/* The output names that jobs have taken. Of each only a hash is kept. */
#ifndef MV_BATCH_CLAIMS_H
#define MV_BATCH_CLAIMS_H

#include <stdint.h>

#include "base/error.h"

/* Start from zeros. */
typedef struct {
    uint64_t *hashes; /* 0: free */
    size_t count, capacity;
} mv_claims;

/* Says whether the file had not been claimed yet, however its path was spelled. */
bool mv_claim(mv_claims *claims, const char *path, bool *is_new, mv_error *error);
void mv_claims_release(mv_claims *claims);

#endif
