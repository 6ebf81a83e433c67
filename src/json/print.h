/* JSON that is laid out for people. cJSON would put every number on a line of its own, and does not
 * always keep a double's last bit. */
#ifndef MV_JSON_PRINT_H
#define MV_JSON_PRINT_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* The text, with a line end, for free(). */
char *mv_json_print(const cJSON *tree, mv_error *error);

#endif
