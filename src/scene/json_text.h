/* JSON as people save it: with comments, a byte order mark, or in UTF-16. */
#ifndef MV_SCENE_JSON_TEXT_H
#define MV_SCENE_JSON_TEXT_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* The tree in the file at `path` ("-" is standard input), for cJSON_Delete. A syntax error gives
 * its line and column, the cause, and the line itself. */
cJSON *mv_json_read_file(const char *path, mv_error *error);

#endif
