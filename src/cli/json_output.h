/* JSON for other programs to read. */
#ifndef MV_CLI_JSON_OUTPUT_H
#define MV_CLI_JSON_OUTPUT_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* Writes the tree to `path` ("-" is standard output), and deletes it. `is_whole` says that no
 * allocation failed while it was built. */
bool mv_write_json(const char *path, cJSON *root, bool is_whole, mv_error *error);

#endif
