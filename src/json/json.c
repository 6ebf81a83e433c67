#include "json/json.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include <stdint.h>

mv_json mv_json_first(const mv_json *parent) {
    return (mv_json){.item = parent->item->child, .parent = parent};
}

mv_json mv_json_next(mv_json node) {
    return (mv_json){.item = node.item->next, .parent = node.parent, .index = node.index + 1};
}

mv_json mv_json_member(const mv_json *object, const char *key) {
    return (mv_json){.item = cJSON_GetObjectItemCaseSensitive(object->item, key), .parent = object};
}

void mv_json_locate(const mv_json *node, mv_error *error) {
    char path[256] = "", tail[sizeof path];
    for (; node->parent; node = node->parent) {
        memcpy(tail, path, sizeof tail);
        if (node->item->string)
            snprintf(path, sizeof path, "%s%.40s%.200s", node->parent->parent ? "." : "",
                     node->item->string, tail);
        else
            snprintf(path, sizeof path, "[%zu]%.200s", node->index, tail);
    }
    if (*path)
        mv_error_prefix(error, "%s", path);
}

bool mv_json_expected(const mv_json *node, const char *what, mv_error *error) {
    const cJSON *item = node->item;
    char found[96];
    if (cJSON_IsString(item))
        snprintf(found, sizeof found, "the string \"%.60s\"", item->valuestring);
    else if (cJSON_IsNumber(item))
        snprintf(found, sizeof found, "%.15g", item->valuedouble);
    else if (cJSON_IsArray(item))
        snprintf(found, sizeof found, "a list of %d", cJSON_GetArraySize(item));
    else
        snprintf(found, sizeof found, "%s",
                 cJSON_IsObject(item)  ? "an object"
                 : cJSON_IsNull(item)  ? "null"
                 : cJSON_IsFalse(item) ? "false"
                                       : "true");
    return mv_json_fail(node, error, "expected %s, found %s", what, found);
}

const mv_json_source *mv_json_source_of(const mv_json *node) {
    static const mv_json_source none = {.path = ""};
    while (node->parent)
        node = node->parent;
    return node->source ? node->source : &none;
}

bool mv_json_should_continue(const mv_json *node, bool ok, bool *all_ok, mv_error *error) {
    if (ok)
        return true;
    *all_ok = false;
    const mv_json_source *source = mv_json_source_of(node);
    if (!source->report || error->fault != MV_BAD_INPUT)
        return false;
    if (*error->message)
        source->report(source->user, error);
    *error->message = '\0';
    return true;
}

/* Bit masks over the rows of a key table. A required key that seems to be misspelt is not also
 * reported as missing. */
typedef struct {
    uint64_t given, misspelt;
} key_masks;

static bool read_member(const mv_json *member, mv_names keys, key_masks *masks, void *target,
                        mv_error *error) {
    const mv_key *rows = keys.rows;
    const char *name = member->item->string;
    if (strcmp(name, "//") == 0)
        return true;
    int row = mv_names_find(keys, name);
    if (row < 0 || strcmp(rows[row].name, name) != 0) {
        const char *meant = mv_names_nearest(keys, name);
        if (meant)
            masks->misspelt |= (uint64_t)1 << mv_names_find(keys, meant);
        mv_fail_unknown(error, "key", name, keys);
        mv_json_locate(member->parent, error);
        return false;
    }
    if (masks->given >> row & 1)
        return mv_json_fail(member, error, "this key is given twice; remove one");
    masks->given |= (uint64_t)1 << row;
    return rows[row].read(member, &rows[row], (char *)target + rows[row].offset, error);
}

bool mv_json_object(const mv_json *node, mv_names keys, void *target, mv_error *error) {
    if (!cJSON_IsObject(node->item))
        return mv_json_expected(node, "an object in { }", error);
    const mv_key *rows = keys.rows;
    key_masks masks = {0};
    bool ok = true;
    for (mv_json member = mv_json_first(node); member.item; member = mv_json_next(member))
        if (!mv_json_should_continue(node, read_member(&member, keys, &masks, target, error), &ok,
                                     error))
            return false;
    for (size_t row = 0; row < keys.count; row++) {
        bool is_met = !rows[row].is_required || (masks.given | masks.misspelt) >> row & 1 ||
                      (rows[row].alternative && mv_json_member(node, rows[row].alternative).item) ||
                      mv_json_fail(node, error, "the key '%s' is missing", rows[row].name);
        if (!mv_json_should_continue(node, is_met, &ok, error))
            return false;
    }
    const mv_json_source *source = mv_json_source_of(node);
    for (size_t row = 0; ok && source->visit && row < keys.count; row++)
        ok = source->visit(node->item, &rows[row], (char *)target + rows[row].offset, error);
    return ok;
}

bool mv_json_count(const mv_json *node, size_t fewest, size_t most, const char *what, size_t *count,
                   mv_error *error) {
    size_t found = (size_t)cJSON_GetArraySize(node->item);
    if (cJSON_IsArray(node->item) && found >= fewest && found <= most) {
        *count = found;
        return true;
    }
    char list[96];
    snprintf(list, sizeof list, "a list of %zu to %zu %s", fewest, most, what);
    mv_json_expected(node, list, error);
    return false;
}

bool mv_json_items(const mv_json *node, const mv_key *key, void *array, size_t item_bytes,
                   mv_error *error) {
    bool ok = true;
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item)) {
        void *element = (char *)array + item.index * item_bytes;
        if (!mv_json_should_continue(node, key->read(&item, key, element, error), &ok, error))
            return false;
    }
    return ok;
}

void *mv_json_new_array(const mv_json *node, size_t fewest, size_t most, const char *what,
                        size_t item_bytes, size_t *count, mv_error *error) {
    size_t found;
    if (!mv_json_count(node, fewest, most, what, &found, error))
        return NULL;
    void *array = mv_alloc(found, item_bytes, error);
    *count = array ? found : 0;
    return array;
}

static bool read_number(const mv_json *node, double low, double high, bool is_whole, double *number,
                        mv_error *error) {
    *number = node->item->valuedouble;
    if (cJSON_IsNumber(node->item) && *number >= low && *number <= high &&
        (!is_whole || *number == floor(*number)))
        return true;
    char what[96];
    if (low == -high && (high == DBL_MAX || !cJSON_IsNumber(node->item)))
        snprintf(what, sizeof what, "a number");
    else
        snprintf(what, sizeof what, "a %snumber from %.15g to %.15g", is_whole ? "whole " : "", low,
                 high);
    return mv_json_expected(node, what, error);
}

bool mv_json_number(const mv_json *node, double low, double high, double *number, mv_error *error) {
    return read_number(node, low, high, false, number, error);
}

void mv_json_round_if_interpolated(const mv_json *node) {
    if (node->item->type & MV_JSON_INTERPOLATED)
        cJSON_SetNumberHelper((cJSON *)node->item, floor(node->item->valuedouble + 0.5));
}

bool mv_json_whole(const mv_json *node, double low, double high, size_t *number, mv_error *error) {
    mv_json_round_if_interpolated(node);
    double value;
    if (!read_number(node, low, high, true, &value, error))
        return false;
    *number = (size_t)value;
    return true;
}

bool mv_json_list_of(const mv_json *node, int count, const char *what, mv_error *error) {
    return (cJSON_IsArray(node->item) && cJSON_GetArraySize(node->item) == count) ||
           mv_json_expected(node, what, error);
}

bool mv_json_numbers(const mv_json *node, int count, double *numbers, mv_error *error) {
    char what[32];
    snprintf(what, sizeof what, "a list of %d numbers", count);
    if (!mv_json_list_of(node, count, what, error))
        return false;
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item))
        if (!mv_json_number(&item, -MV_HUGE, MV_HUGE, &numbers[item.index], error))
            return false;
    return true;
}

bool mv_json_three_wholes(const mv_json *node, const char *what, double low, double high,
                          size_t numbers[3], mv_error *error) {
    if (!mv_json_list_of(node, 3, what, error))
        return false;
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item))
        if (!mv_json_whole(&item, low, high, &numbers[item.index], error))
            return false;
    return true;
}

bool mv_json_choice(const mv_json *node, const char *kind, mv_names names, int *row,
                    mv_error *error) {
    if (!cJSON_IsString(node->item)) {
        mv_json_expected(node, "a name in double quotes", error);
        return false;
    }
    if (mv_names_choose(names, kind, node->item->valuestring, row, error))
        return true;
    mv_json_locate(node, error);
    return false;
}

mv_names mv_choice_names(const mv_choices *choices) {
    size_t count = 0;
    while (choices->names[count])
        count++;
    return (mv_names){choices->names, count, sizeof *choices->names};
}

MV_KEY_READER(mv_read_choice) {
    return mv_json_choice(node, key->choices->kind, mv_choice_names(key->choices), field, error);
}

MV_KEY_READER(mv_read_either) {
    int row = 0;
    bool ok = mv_read_choice(node, key, &row, error);
    *(bool *)field = row == 1;
    return ok;
}

MV_KEY_READER(mv_read_nothing) {
    return true;
}

MV_KEY_READER(mv_read_bool) {
    *(bool *)field = cJSON_IsTrue(node->item);
    return cJSON_IsBool(node->item) || mv_json_expected(node, "true or false", error);
}

MV_KEY_READER(mv_read_int) {
    size_t number;
    if (!mv_json_whole(node, key->low, key->high, &number, error))
        return false;
    *(int *)field = (int)number;
    return true;
}

MV_KEY_READER(mv_read_double) {
    return mv_json_number(node, key->low, key->high, field, error);
}

MV_KEY_READER(mv_read_positive) {
    if (!cJSON_IsNumber(node->item) || node->item->valuedouble <= 0)
        return mv_json_expected(node, "a number above 0", error);
    return mv_json_number(node, 1e-30, MV_HUGE, field, error);
}

MV_KEY_READER(mv_read_string) {
    if (!cJSON_IsString(node->item) || !*node->item->valuestring)
        return mv_json_expected(node, "some text in double quotes", error);
    *(char **)field = mv_format(error, "%s", node->item->valuestring);
    return *(char **)field != NULL;
}

MV_KEY_READER(mv_read_path) {
    if (!cJSON_IsString(node->item) || !*node->item->valuestring)
        return mv_json_expected(node, "a file's name in double quotes", error);
    *(char **)field = mv_path_beside(mv_json_source_of(node)->path, node->item->valuestring, error);
    return *(char **)field != NULL;
}

MV_KEY_READER(mv_read_vec) {
    return mv_json_numbers(node, 3, ((mv_vec *)field)->at, error);
}

MV_KEY_READER(mv_read_optional_vec) {
    mv_optional_vec *vec = field;
    vec->is_given = true;
    return mv_json_numbers(node, 3, vec->value.at, error);
}
