#include "json/build.h"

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
    cJSON *list = count ? cJSON_CreateDoubleArray(numbers, count) : cJSON_CreateArray();
    bool is_added = cJSON_AddItemToObject(object, key, list);
    if (!is_added)
        cJSON_Delete(list);
    return is_added;
}

bool mv_json_add_names(cJSON *object, const char *key, mv_names names) {
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < names.count; i++)
        if (!cJSON_AddItemToArray(list, cJSON_CreateString(mv_name_at(names, i))))
            return false;
    return true;
}

bool mv_json_add_remarks(cJSON *object, const mv_remarks *remarks) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(object, "remarks");
    list = list ? list : cJSON_AddArrayToObject(object, "remarks");
    for (size_t i = 0; list && i < remarks->count; i++)
        if (!cJSON_AddItemToArray(list, cJSON_CreateStringReference(remarks->texts[i])))
            return false;
    return list != NULL;
}

cJSON *mv_json_append_object(cJSON *list) {
    cJSON *object = list ? cJSON_CreateObject() : NULL;
    cJSON_AddItemToArray(list, object);
    return object;
}
