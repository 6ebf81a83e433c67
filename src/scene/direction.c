/* Directions in the world, and their names. */
#include "scene/keys.h"

enum { PLANE_NAMES = 3 };

static const struct {
    const char *name;
    mv_vec side;
} directions[] = {
    /* The normals of the anatomical planes, which do not tell one side from the other. */
    {"axial", {{0, 0, 1}}},
    {"coronal", {{0, 1, 0}}},
    {"sagittal", {{1, 0, 0}}},
    /* The views. */
    {"anterior", {{0, 1, 0}}},
    {"posterior", {{0, -1, 0}}},
    {"right", {{1, 0, 0}}},
    {"left", {{-1, 0, 0}}},
    {"superior", {{0, 0, 1}}},
    {"inferior", {{0, 0, -1}}},
    {"+x", {{1, 0, 0}}},
    {"-x", {{-1, 0, 0}}},
    {"+y", {{0, 1, 0}}},
    {"-y", {{0, -1, 0}}},
    {"+z", {{0, 0, 1}}},
    {"-z", {{0, 0, -1}}},
};

const char *mv_view_name(mv_vec side) {
    size_t row = PLANE_NAMES;
    while (row + 1 < MV_COUNT(directions) && mv_dot(directions[row].side, side) < 0.5)
        row++;
    return directions[row].name;
}

/* Reads a direction's name, accepting only the rows of `directions` from `first` on. */
static bool read_name(const mv_json *node, const char *kind, size_t first, mv_vec *side,
                      mv_error *error) {
    mv_names names = {directions + first, MV_COUNT(directions) - first, sizeof *directions};
    int row;
    if (!mv_json_choice(node, kind, names, &row, error))
        return false;
    *side = directions[first + (size_t)row].side;
    return true;
}

MV_KEY_READER(mv_read_view) {
    return read_name(node, "view", PLANE_NAMES, field, error);
}

MV_KEY_READER(mv_read_direction) {
    if (cJSON_IsString(node->item))
        return mv_read_view(node, key, field, error);
    mv_vec *direction = field;
    if (!mv_json_list_of(node, 3, "[x, y, z] or a view's name", error) ||
        !mv_read_vec(node, key, direction, error))
        return false;
    double square = mv_dot(*direction, *direction);
    if (!isnormal(square))
        return mv_json_fail(node, error,
                            "this has no length; give a direction such as [0, 0, 1] or \"left\"");
    /* Normalising twice could change the last bit of what --print-scene wrote. */
    if (fabs(square - 1) > 1e-14)
        *direction = mv_unit(*direction);
    return true;
}

MV_KEY_READER(mv_read_slice_normal) {
    if (cJSON_IsString(node->item))
        return read_name(node, "plane or view", 0, field, error);
    return mv_read_direction(node, key, field, error);
}
