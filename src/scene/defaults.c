#include "scene/defaults.h"

#include <string.h>

#include "scene/keys.h"
#include "scene/overrides.h"

static bool fill_volume(cJSON *volume, const cJSON *defaults, mv_error *error) {
    static const char *const data_keys[] = {"file", "files", "data"};
    bool has_data = false, ok = true;
    for (size_t i = 0; i < MV_COUNT(data_keys); i++)
        has_data |= mv_member(volume, data_keys[i]) != NULL;
    const char *mode = cJSON_GetStringValue(mv_member(volume, "mode"));
    bool has_contour =
        cJSON_IsTrue(mv_member(mv_member(volume, "contour") ? volume : defaults, "contour"));
    for (const cJSON *item = defaults->child; ok && item; item = item->next)
        ok = mv_member(volume, item->string) ||
             (has_data && mv_names_find(MV_NAMES(data_keys), item->string) >= 0) ||
             (mode && !mv_key_suits_mode(item, mode, has_contour)) ||
             mv_fill_absent_key(volume, item, error);
    return ok;
}

bool mv_apply_defaults(cJSON *tree, mv_error *error) {
    cJSON *defaults = cJSON_DetachItemFromObjectCaseSensitive(tree, "defaults"), *volume;
    bool ok = true;
    cJSON_ArrayForEach(volume, mv_member(tree, "volumes")) {
        if (cJSON_IsObject(defaults) && cJSON_IsObject(volume))
            ok = ok && fill_volume(volume, defaults, error);
    }
    cJSON_Delete(defaults);
    return ok;
}
