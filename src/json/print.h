/* A JSON pretty-printer. cJSON's own would put every number on a line of its own, and does not
 * always keep a double's last bit. */
#ifndef MV_JSON_PRINT_H
#define MV_JSON_PRINT_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* Returns the tree as text that ends in a newline. The caller frees it. */
char *mv_json_print(const cJSON *tree, mv_error *error);

#endif
