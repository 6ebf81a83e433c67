/* The defaults that depend on a scene's version. */
#include "scene/keys.h"

mv_version_defaults mv_defaults_for(const mv_json *node) {
    static const mv_version_defaults by_version[MV_SCENE_VERSION] = {
        {false, false, MV_MODE_COMPOSITE}, {true, true, MV_MODE_AUTO}};
    while (node->parent)
        node = node->parent;
    double version = cJSON_GetNumberValue(mv_json_member(node, "version").item);
    return by_version[version >= 1 && version <= MV_SCENE_VERSION ? (int)version - 1 : 0];
}
