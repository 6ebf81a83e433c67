/* Adding members to a JSON object. The functions are false if memory ran out. */
#ifndef MV_JSON_BUILD_H
#define MV_JSON_BUILD_H

#include <cjson/cJSON.h>

#include "base/remarks.h"
#include "base/text.h"

typedef struct {
    const char *key;
    double value; /* NaN and infinity are written as null */
} mv_json_number_field;

/* A NULL text is written as null. */
bool mv_json_add_text(cJSON *object, const char *key, const char *text);
bool mv_json_add_numbers(cJSON *object, const mv_json_number_field *fields, size_t count);
bool mv_json_add_list(cJSON *object, const char *key, const double *numbers, int count);
bool mv_json_add_names(cJSON *object, const char *key, mv_names names);

/* Appends to the object's list `remarks`, which is made if need be. The texts are not copied. */
bool mv_json_add_remarks(cJSON *object, const mv_remarks *remarks);

/* Appends a new object to a list, and returns it; NULL on failure. */
cJSON *mv_json_append_object(cJSON *list);

#endif
