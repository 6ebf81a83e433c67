/* How the data has changed since a reference was drawn, by the figures of two baselines. */
#ifndef MV_BATCH_REGRESS_CHANGES_H
#define MV_BATCH_REGRESS_CHANGES_H

#include <cjson/cJSON.h>

#include "base/error.h"

typedef struct {
    char *text; /* the changes in words, which the caller frees; empty if there are none */
    bool has_new_nonfinite; /* some volume has NaN, or infinite values, and had none */
} mv_data_changes;

bool mv_find_data_changes(const cJSON *before, const cJSON *now, mv_data_changes *changes,
                          mv_error *error);

#endif
