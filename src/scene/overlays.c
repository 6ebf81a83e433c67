#include "scene/keys.h"

MV_KEY_READER(mv_read_overlays) {
    return mv_json_fail(node, error, "this is not supported by mvrender " MV_VERSION);
}

void mv_overlays_write(FILE *out, const mv_scene_overlays *overlays) {
    (void)out;
    (void)overlays;
}

void mv_overlays_release(mv_scene_overlays *overlays) {
    *overlays = (mv_scene_overlays){0};
}
