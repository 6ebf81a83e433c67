/* A scene's `slices`. */
#include <stdlib.h>

#include "scene/keys.h"

MV_KEY_READER(mv_read_image_transfer) {
    mv_import read;
    bool ok = mv_read_transfer(node, MV_FOR_IMAGE, &read, error);
    *(mv_transfer *)field = read.transfer;
    return ok;
}

#define FIELD(member) .offset = offsetof(mv_scene_slice, member)

static const mv_key keys[] = {
    {"volume", mv_read_reference, FIELD(volume)},
    {"normal", mv_read_slice_normal, FIELD(plane.normal), .is_required = true},
    {"point", mv_read_optional_vec, FIELD(plane.point)},
    {"transfer", mv_read_image_transfer, FIELD(transfer)},
    {"opacity", mv_read_double, FIELD(opacity), 0, 1},
    {"crop", mv_read_crop, FIELD(clipping.crop)},
    {"clip", mv_read_clip, FIELD(clipping.clip)},
    {"mask", mv_read_mask, FIELD(clipping.mask)},
};

static MV_KEY_READER(read_slice) {
    mv_scene_slice *slice = field;
    slice->opacity = 1;
    return mv_json_object(node, MV_NAMES(keys), slice, error);
}

MV_KEY_READER(mv_read_slices) {
    static const mv_key slice = {.read = read_slice};
    mv_scene *scene = field;
    size_t bytes = sizeof *scene->slices;
    scene->slices =
        mv_json_new_array(node, 0, MV_MAX_SLICES, "slices", bytes, &scene->slice_count, error);
    return scene->slices && mv_json_items(node, &slice, scene->slices, bytes, error);
}

void mv_slice_release(mv_scene_slice *slice) {
    free(slice->volume.name);
    mv_transfer_release(&slice->transfer);
    mv_clipping_release(&slice->clipping);
}
