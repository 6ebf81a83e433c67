/* A volume's `transform`. */
#include "scene/keys.h"

typedef struct {
    mv_vec axis;
    double degrees;
} rotation;

typedef struct {
    mv_vec scale, translate;
    rotation rotate;
    mv_affine matrix;
} transform_parts;

static MV_KEY_READER(read_scale) {
    if (cJSON_IsArray(node->item))
        return mv_read_vec(node, key, field, error);
    double factor;
    if (!mv_json_number(node, -MV_HUGE, MV_HUGE, &factor, error))
        return false;
    *(mv_vec *)field = mv_vec_of(factor, factor, factor);
    return true;
}

static MV_KEY_READER(read_rotation) {
    static const mv_key keys[] = {
        {"axis", mv_read_vec, .offset = offsetof(rotation, axis)},
        {"degrees", mv_read_double, offsetof(rotation, degrees), -MV_HUGE, MV_HUGE,
         .is_required = true},
    };
    rotation *turn = field;
    return mv_json_object(node, MV_NAMES(keys), turn, error) &&
           (isnormal(mv_length(turn->axis)) || mv_json_fail(node, error, "the axis has no length"));
}

static MV_KEY_READER(read_matrix) {
    mv_affine *matrix = field;
    if (!mv_json_list_of(node, 4, "four rows of four numbers", error))
        return false;
    for (mv_json row = mv_json_first(node); row.item; row = mv_json_next(row)) {
        double n[4];
        if (!mv_json_numbers(&row, 4, n, error))
            return false;
        if (row.index == 3)
            return fabs(n[0]) + fabs(n[1]) + fabs(n[2]) + fabs(n[3] - 1) < 1e-9 ||
                   mv_json_fail(&row, error,
                                "the last row must be [0, 0, 0, 1]; a translation goes in the "
                                "last column");
        for (int a = 0; a < 3; a++)
            matrix->axis[a].at[row.index] = n[a];
        matrix->origin.at[row.index] = n[3];
    }
    return true;
}

#define FIELD(member) .offset = offsetof(transform_parts, member)

static const mv_key keys[] = {
    {"scale", read_scale, FIELD(scale)},
    {"rotate", read_rotation, FIELD(rotate)},
    {"translate", mv_read_vec, FIELD(translate)},
    {"matrix", read_matrix, FIELD(matrix)},
};

MV_KEY_READER(mv_read_transform) {
    mv_affine *map = field;
    transform_parts parts = {.scale = {{1, 1, 1}}, .rotate.axis = {{0, 0, 1}}};
    if (!mv_json_object(node, MV_NAMES(keys), &parts, error))
        return false;
    *map = mv_scaling(parts.scale);
    for (int a = 0; a < 3; a++)
        map->axis[a] = mv_rotate(map->axis[a], mv_unit(parts.rotate.axis), parts.rotate.degrees);
    map->origin = parts.translate;
    if (mv_json_member(node, "matrix").item) {
        if (mv_json_member(node, "scale").item || mv_json_member(node, "rotate").item ||
            mv_json_member(node, "translate").item)
            return mv_json_fail(node, error, "give either matrix or scale, rotate and translate");
        *map = parts.matrix;
    }
    return mv_is_invertible(map) ||
           mv_json_fail(node, error, "this is singular: it flattens the volume to nothing");
}
