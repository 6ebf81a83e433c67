#include "scene/complete.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "scene/keys.h"
#include "scene/overrides.h"

cJSON *mv_color_to_json(const double color[4]) {
    int count = color[3] < 1 ? 4 : 3;
    char hex[16] = "#";
    for (int c = 0; c < count; c++) {
        if (round(color[c] * 255) / 255 != color[c])
            return cJSON_CreateDoubleArray(color, count);
        snprintf(hex + strlen(hex), 3, "%02x", (unsigned char)round(color[c] * 255));
    }
    return cJSON_CreateString(hex);
}

/* Returns a list of labels, or with `has_colors` an object that maps labels to their colours. */
static cJSON *labels_to_json(const mv_label_keys *labels, bool has_colors) {
    cJSON *all = has_colors ? cJSON_CreateObject() : cJSON_CreateArray();
    for (size_t i = 0; all && i < labels->count; i++) {
        const mv_label_key *label = &labels->keys[i];
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, label->number);
        cJSON *item = has_colors    ? mv_color_to_json(label->color)
                      : label->name ? cJSON_CreateString(label->name)
                                    : cJSON_CreateNumber((double)label->number);
        if (has_colors ? cJSON_AddItemToObject(all, label->name ? label->name : digits, item)
                       : cJSON_AddItemToArray(all, item))
            continue;
        cJSON_Delete(item);
        cJSON_Delete(all);
        return NULL;
    }
    return all;
}

/* Writes a field's value back into its object. The key's reader identifies the field's type; keys
 * with other readers are left unchanged. */
static bool complete_key(const cJSON *object, const mv_key *key, const void *field,
                         mv_error *error) {
    cJSON *value;
    if (key->has_no_default && !cJSON_GetObjectItemCaseSensitive(object, key->name))
        return true;
    if (key->read == mv_read_bool)
        value = cJSON_CreateBool(*(const bool *)field);
    else if (key->read == mv_read_int)
        value = cJSON_CreateNumber(*(const int *)field);
    else if (key->read == mv_read_double)
        value = cJSON_CreateNumber(*(const double *)field);
    else if (key->read == mv_read_choice)
        value = cJSON_CreateString(key->choices->names[*(const int *)field]);
    else if (key->read == mv_read_either)
        value = cJSON_CreateString(key->choices->names[*(const bool *)field]);
    else if (key->read == mv_read_direction || key->read == mv_read_slice_normal)
        value = cJSON_CreateDoubleArray(((const mv_vec *)field)->at, 3);
    else if (key->read == mv_read_label_keys || key->read == mv_read_label_colors)
        value = ((const mv_label_keys *)field)->count
                    ? labels_to_json(field, key->read == mv_read_label_colors)
                    : cJSON_CreateNull();
    else if (key->read == mv_read_label_opacity &&
             !((const mv_scene_labels *)field)->opacities.is_given)
        value = cJSON_CreateNumber(((const mv_scene_labels *)field)->opacity);
    else if (key->read == mv_read_color)
        value = mv_color_to_json(field);
    else
        return true;
    return mv_override((cJSON *)object, key->name, value, error);
}

/* Overlays are left as they are given, since their defaults depend on the picture. */
bool mv_scene_complete(mv_file_guard *guard, cJSON *tree, mv_error *error) {
    cJSON *overlays = cJSON_DetachItemFromObjectCaseSensitive(tree, "overlays");
    mv_scene scene;
    bool ok = mv_scene_from_json(&scene, tree, &(mv_json_source){guard, "", .visit = complete_key},
                                 error);
    mv_scene_release(&scene);
    if (overlays)
        cJSON_AddItemToArray(tree, overlays); /* the detached item has kept its key */
    return ok;
}
