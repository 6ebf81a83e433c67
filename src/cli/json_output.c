#include "cli/json_output.h"

#include <stdlib.h>
#include <string.h>

#include "base/output.h"

bool mv_json_add_text(cJSON *object, const char *key, const char *text) {
    return text ? cJSON_AddStringToObject(object, key, text) : cJSON_AddNullToObject(object, key);
}

bool mv_json_add_numbers(cJSON *object, const mv_json_number_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!cJSON_AddNumberToObject(object, fields[i].key, fields[i].value))
            return false;
    return true;
}

bool mv_json_add_list(cJSON *object, const char *key, const double *numbers, int count) {
    return cJSON_AddItemToObjectCS(object, key, cJSON_CreateDoubleArray(numbers, count));
}

bool mv_write_json(const char *path, cJSON *root, bool is_whole, mv_error *error) {
    char *text = is_whole ? cJSON_Print(root) : NULL;
    cJSON_Delete(root);
    if (!text)
        return mv_fail_machine(error, "out of memory while writing JSON");
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = mv_write_file(path, text, length + 1, error);
    free(text);
    return ok;
}
