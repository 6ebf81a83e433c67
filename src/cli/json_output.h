/* JSON for other programs to read. */
#ifndef MV_CLI_JSON_OUTPUT_H
#define MV_CLI_JSON_OUTPUT_H

#include <cjson/cJSON.h>

#include "base/error.h"
#include "base/guard.h"
#include "base/remarks.h"
#include "image/compare.h"

typedef struct {
    const char *key;
    double value; /* NaN and infinity are written as null */
} mv_json_number_field;

/* These are false if memory ran out. Keys must be static strings, and a NULL text is written as
 * null. */
bool mv_json_add_text(cJSON *object, const char *key, const char *text);
bool mv_json_add_numbers(cJSON *object, const mv_json_number_field *fields, size_t count);
bool mv_json_add_list(cJSON *object, const char *key, const double *numbers, int count);

/* Adds the four figures of a comparison, each as null if `found` is NULL. */
bool mv_json_add_comparison(cJSON *object, const mv_comparison *found);

/* Appends to the object's list `remarks`, which is made if need be. The texts are not copied. */
bool mv_json_add_remarks(cJSON *object, const mv_remarks *remarks);

/* Writes the tree to the file of --stats, or to standard output for "-", and deletes the tree. Pass
 * false for `is_whole` if an allocation failed while the tree was built; this then fails. */
bool mv_write_json(mv_file_guard *guard, const char *path, cJSON *root, bool is_whole,
                   mv_error *error);

/* As mv_write_json, but on one line of standard output. */
bool mv_print_json_line(cJSON *root, bool is_whole, mv_error *error);

#endif
