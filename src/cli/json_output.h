/* JSON for other programs to read. */
#ifndef MV_CLI_JSON_OUTPUT_H
#define MV_CLI_JSON_OUTPUT_H

#include <cjson/cJSON.h>

#include "base/error.h"
#include "base/guard.h"
#include "image/compare.h"
#include "json/build.h"

/* Adds the four figures of a comparison, each as null if `found` is NULL. */
bool mv_json_add_comparison(cJSON *object, const mv_comparison *found);

/* Writes the tree to the file of --stats, or to standard output for "-", and deletes the tree. Pass
 * false for `is_whole` if an allocation failed while the tree was built; this then fails. */
bool mv_write_json(mv_file_guard *guard, const char *path, cJSON *root, bool is_whole,
                   mv_error *error);

/* As mv_write_json, but on one line of standard output. */
bool mv_print_json_line(cJSON *root, bool is_whole, mv_error *error);

#endif
