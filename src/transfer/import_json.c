/* Lenient reading of other programs' JSON, which has many keys that mvrender ignores. */
#include <ctype.h>
#include <string.h>

#include "transfer/import_kinds.h"
#include "json/text.h"

bool mv_is_json(const mv_import_file *file) {
    return file->text && strchr("[{/", file->text[strspn(file->text, " \t\r\n")]);
}

static char *visible_before(const char *text, char *at) {
    while (at > text && isspace((unsigned char)*--at))
        continue;
    return at;
}

cJSON *mv_import_parse_json(const mv_import_file *file, mv_error *error) {
    /* ParaView's own ColorMaps.json has a comma before its last bracket. */
    char *last = visible_before(file->text, file->text + strlen(file->text));
    char *before = visible_before(file->text, last);
    if (*last == ']' && *before == ',')
        *before = ' ';
    return mv_json_parse(file->text, strlen(file->text), error);
}

mv_json mv_import_member(const mv_json *object, const char *key) {
    const cJSON *item =
        cJSON_IsObject(object->item) ? cJSON_GetObjectItem(object->item, key) : NULL;
    return (mv_json){.item = cJSON_IsNull(item) ? NULL : item, .parent = object};
}

bool mv_import_number(const mv_json *object, const char *key, double low, double high,
                      double *number, mv_error *error) {
    mv_json node = mv_import_member(object, key);
    return !node.item || mv_json_number(&node, low, high, number, error);
}

bool mv_import_flag(const mv_json *object, const char *key, bool *flag, mv_error *error) {
    mv_json node = mv_import_member(object, key);
    if (!node.item)
        return true;
    if (!cJSON_IsNumber(node.item))
        return mv_read_bool(&node, NULL, flag, error);
    *flag = node.item->valuedouble != 0;
    return true;
}
