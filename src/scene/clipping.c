/* `crop`, `clip` and `mask`. */
#include <stdlib.h>

#include "base/memory.h"
#include "scene/keys.h"

static MV_KEY_READER(read_corner) {
    return mv_json_three_wholes(node, "[i, j, k] in voxels", 0, MV_LARGEST_WHOLE, field, error);
}

/* Keyframes may shrink a crop to nothing. */
static bool is_keyframed(const cJSON *corner, int axis) {
    return cJSON_GetArrayItem(corner, axis)->type & MV_JSON_INTERPOLATED;
}

MV_KEY_READER(mv_read_crop) {
    mv_crop *crop = field;
    crop->is_given = true;
    if (!mv_json_list_of(node, 2, "[[i0, j0, k0], [i1, j1, k1]]", error))
        return false;
    mv_json first = mv_json_first(node), end = mv_json_next(first);
    if (!read_corner(&first, key, crop->first, error) || !read_corner(&end, key, crop->end, error))
        return false;
    for (int a = 0; a < 3; a++)
        if (crop->first[a] >= crop->end[a] && !is_keyframed(first.item, a) &&
            !is_keyframed(end.item, a))
            return mv_json_fail(node, error,
                                "no voxel has %zu <= %c < %zu; the second corner must lie beyond "
                                "the first along every axis",
                                crop->first[a], "ijk"[a], crop -> end[a]);
    return true;
}

/* Appends a plane to the mv_clip. */
static MV_KEY_READER(read_plane) {
    static const mv_key keys[] = {
        {"point", mv_read_optional_vec, .offset = offsetof(mv_plane, point)},
        {"normal", mv_read_direction, offsetof(mv_plane, normal), .is_required = true},
    };
    mv_clip *clip = field;
    mv_plane plane = {0};
    size_t capacity = clip->count;
    if (!mv_json_object(node, MV_NAMES(keys), &plane, error) ||
        !mv_reserve(&clip->planes, &capacity, clip->count + 1, sizeof plane, error))
        return false;
    clip->planes[clip->count++] = plane;
    return true;
}

static MV_KEY_READER(read_wedge) {
    static const mv_key plane = {.read = read_plane};
    mv_clip *clip = field;
    size_t first = clip->count, count;
    if (!mv_json_count(node, 1, MV_MAX_CLIP_PLANES, "planes", &count, error) ||
        !mv_json_items(node, &plane, clip, 0, error))
        return false;
    for (size_t i = first; i + 1 < clip->count; i++)
        clip->planes[i].joins_next = true;
    return true;
}

/* Reads one item of `clip`: a plane, or a wedge written as {"all": [planes]}. */
static MV_KEY_READER(read_entry) {
    static const mv_key keys[] = {{"all", read_wedge, .is_required = true}};
    if (mv_json_member(node, "all").item)
        return mv_json_object(node, MV_NAMES(keys), field, error);
    return read_plane(node, key, field, error);
}

MV_KEY_READER(mv_read_clip) {
    static const mv_key entry = {.read = read_entry};
    mv_clip *clip = field;
    size_t count;
    bool ok = cJSON_IsObject(node->item)
                  ? read_entry(node, key, clip, error)
                  : mv_json_count(node, 0, MV_MAX_CLIP_PLANES, "planes", &count, error) &&
                        mv_json_items(node, &entry, clip, 0, error);
    return ok && (clip->count <= MV_MAX_CLIP_PLANES ||
                  mv_json_fail(node, error, "this has %zu planes in all, and the most is %d",
                               clip->count, MV_MAX_CLIP_PLANES));
}

MV_KEY_READER(mv_read_mask) {
    static const mv_key keys[] = {
        {"volume", mv_read_reference, offsetof(mv_scene_mask, volume), .is_required = true},
        {"labels", mv_read_label_keys, .offset = offsetof(mv_scene_mask, labels)},
        {"invert", mv_read_bool, .offset = offsetof(mv_scene_mask, is_inverted)},
    };
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

void mv_clipping_release(mv_scene_clipping *clipping) {
    free(clipping->clip.planes);
    free(clipping->mask.volume.name);
    mv_label_keys_release(&clipping->mask.labels);
}
