#include "format/array_axes.h"

#include "format/array.h"
#include "format/field.h"

#define MAX_CHUNKED_SIDE ((size_t)1 << 40)

/* A capital Z stands for a name that means z unless another axis is z. */
static const mv_spelling names[] = {
    {"x", 'x'}, {"y", 'y'},     {"z", 'z'},       {"depth", 'Z'},    {"level", 'Z'}, {"plane", 'Z'},
    {"c", 'c'}, {"slice", 'Z'}, {"channel", 'c'}, {"channels", 'c'}, {"t", 't'},     {"time", 't'},
};

char mv_axis_letter(const char *name) {
    int row = name ? mv_names_find(MV_NAMES(names), name) : -1;
    return (char)(row < 0 ? 0 : names[row].meaning);
}

static bool has_letter(const mv_array_axes *axes, char letter) {
    return memchr(axes->letters, letter, sizeof axes->letters) != NULL;
}

/* Unless x and y are both named, the last unknown axes are x, y and z, as in a NumPy array. Of the
 * rest, the last holds the channels and the others are time. */
static void guess_letters(const mv_chunked_array *array, mv_array_axes *axes) {
    int last = array->axis_count - 1, may_be_space = 0;
    for (int i = last; i >= 0; i--) {
        if (axes->letters[i] == 'Z')
            axes->letters[i] = has_letter(axes, 'z') ? 0 : 'z';
        may_be_space += axes->letters[i] != 'c' && axes->letters[i] != 't';
    }
    if (may_be_space >= 4 && !axes->letters[last] && !has_letter(axes, 'c') &&
        array->size[last] <= MV_MAX_INTERLEAVED_CHANNELS)
        axes->letters[last] = 'c';
    const char *unused = has_letter(axes, 'x') && has_letter(axes, 'y') ? "c" : "xyzc";
    for (int i = last; i >= 0; i--) {
        while (*unused && has_letter(axes, *unused))
            unused++;
        if (!axes->letters[i])
            axes->letters[i] = (char)(*unused ? *unused : 't');
    }
}

/* Adds the array's axes that have this letter, fastest first. */
static bool add_axes(mv_header *header, const mv_chunked_array *array, mv_array_axes *axes,
                     char letter, mv_error *error) {
    mv_axis_role role = letter == 'c'   ? MV_AXIS_CHANNEL
                        : letter == 't' ? MV_AXIS_TIME
                                        : MV_AXIS_SPACE;
    int before = header->axis_count;
    for (int i = array->axis_count; i--;) {
        if (axes->letters[i] != letter)
            continue;
        if (role == MV_AXIS_SPACE && header->axis_count > before)
            return mv_fail(error, "two of its axes are named as %c", letter);
        axes->header_axes[i] = header->axis_count;
        /* A chunked array may be read in parts, so the limit on a side applies only to those. */
        bool is_long =
            role == MV_AXIS_SPACE && array->size[i] <= MAX_CHUNKED_SIDE && array->size[i];
        if (!mv_header_add_axis(header, is_long ? 1 : (int64_t)array->size[i], role, error))
            return false;
        header->axes[header->axis_count - 1].size = array->size[i];
    }
    return role != MV_AXIS_SPACE || header->axis_count > before ||
           mv_header_add_axis(header, 1, role, error);
}

bool mv_header_describe_array(mv_header *header, const mv_chunked_array *array, mv_array_axes *axes,
                              mv_error *error) {
    header->type = array->type;
    guess_letters(array, axes);
    for (const char *letter = "xyzct"; *letter; letter++)
        if (!add_axes(header, array, axes, *letter, error))
            return false;
    return true;
}

void mv_measure_level(const mv_chunked_array *array, const int *header_axes, mv_level *level) {
    for (int a = 0; a < 3; a++)
        level->size[a] = level->chunk_size[a] = 1;
    for (int i = 0; i < array->axis_count; i++) {
        if (header_axes[i] < 3) {
            level->size[header_axes[i]] = array->size[i];
            level->chunk_size[header_axes[i]] = array->chunk_size[i];
        }
    }
}

bool mv_header_describe_plain_array(mv_header *header, const mv_chunked_array *array,
                                    mv_array_axes *axes, mv_error *error) {
    if (!mv_header_describe_array(header, array, axes, error))
        return false;
    if (array->type == MV_UINT8 && axes->letters[array->axis_count - 1] == 'c')
        mv_header_mark_color(header, array->size[array->axis_count - 1]);
    mv_level level = {.placement = header->placement};
    mv_measure_level(array, axes->header_axes, &level);
    return mv_header_add_level(header, level, error);
}
