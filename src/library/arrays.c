/* The arrays that a caller lends to a context. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "library/state.h"

_Static_assert((int)MVRENDER_MAX_AXES == (int)MV_MAX_ARRAY_AXES, "the two limits are one");

/* No address space is larger, so sums over all axes cannot overflow. */
#define LARGEST_ARRAY_BYTES 0x1p56

static bool read_shape(mv_named_array *array, const mvrender_array *given, mv_error *error) {
    if (given->axis_count < 0 || given->axis_count > MVRENDER_MAX_AXES)
        return mv_fail(error, "it has %d axes, and the limit is %d", given->axis_count,
                       MVRENDER_MAX_AXES);
    array->axis_count = given->axis_count;
    double bytes = (double)mv_types[array->type].bytes;
    for (int a = 0; a < given->axis_count; a++) {
        double size = (double)(array->shape[a] = given->shape[a]);
        if (size == 0)
            return mv_fail(error, "it is empty, since its axis %d has no length", a);
        array->strides[a] = given->strides ? given->strides[a] : 0;
        bytes *= size;
        if (bytes > LARGEST_ARRAY_BYTES ||
            fabs(size * (double)array->strides[a]) > LARGEST_ARRAY_BYTES)
            return mv_fail(error, "its shape or its strides are larger than any memory");
    }
    if (!given->strides)
        mv_array_pack_strides(array);
    return true;
}

static bool read_array(mv_named_array *array, const mvrender_array *given, mv_error *error) {
    int type;
    if (!mv_names_choose(MV_NAMES(mv_types), "type", given->type ? given->type : "", &type, error))
        return false;
    *array = (mv_named_array){given->values, (mv_type)type, .is_scan = given->affine != NULL};
    for (size_t row = 0; given->affine && row < 3; row++) {
        for (size_t a = 0; a < 3; a++)
            array->placement.axis[a].at[row] = given->affine[4 * row + a];
        array->placement.origin.at[row] = given->affine[4 * row + 3];
    }
    return read_shape(array, given, error) &&
           (given->values || mv_fail(error, "its values are NULL"));
}

/* Takes the array's mirror off the list, and returns it. NULL if it has none. */
static mv_mirror *take_mirror(mvrender_context *context, const char *name) {
    for (size_t i = 0; i < context->mirror_count; i++) {
        mv_named_mirror found = context->mirrors[i];
        if (strcmp(found.name, name) != 0)
            continue;
        context->mirrors[i] = context->mirrors[--context->mirror_count];
        free(found.name);
        return found.mirror;
    }
    return NULL;
}

static void keep_as_spare(mvrender_context *context, mv_mirror *mirror) {
    if (!mirror)
        return;
    mv_mirror_destroy(context->spare_mirror);
    context->spare_mirror = mirror;
}

static bool put_on_host(mvrender_context *context, const char *name, const mv_named_array *array,
                        mv_error *error) {
    if (!mv_array_table_put(mv_context_of(context)->shared.arrays, name, array, error))
        return false;
    keep_as_spare(context, take_mirror(context, name));
    return true;
}

static bool put_on_device(mvrender_context *context, const char *name, mv_named_array *array,
                          void *stream, mv_error *error) {
    char *copy = mv_format(error, "%s", name);
    if (!copy ||
        !mv_reserve(&context->mirrors, &context->mirror_capacity, context->mirror_count + 1,
                    sizeof *context->mirrors, error) ||
        !mv_mirror_fill(&context->spare_mirror, array, stream, error) ||
        !mv_array_table_put(mv_context_of(context)->shared.arrays, name, array, error)) {
        free(copy);
        return false;
    }
    mv_mirror *filled = context->spare_mirror;
    context->spare_mirror = take_mirror(context, name);
    context->mirrors[context->mirror_count++] = (mv_named_mirror){copy, filled};
    mv_device_prefer_gpu(&context->renderer.device, "an array lies on it");
    return true;
}

static bool put(mvrender_context *context, const char *name, const mvrender_array *given,
                mv_error *error) {
    mv_named_array array;
    return (read_array(&array, given, error) &&
            (given->is_on_device ? put_on_device(context, name, &array, given->stream, error)
                                 : put_on_host(context, name, &array, error))) ||
           mv_error_context(error, "%s", name);
}

bool mvrender_set_array(mvrender_context *context, const char *name, const mvrender_array *array,
                        mvrender_error *reported) {
    MV_ENTER_LIBRARY(&context->cuda);
    if (mvrender_names_array(context, name))
        context->change = MV_CHANGED_SCENE;
    mv_error error;
    if (array)
        return mv_report(put(context, name, array, &error), &error, reported);
    mv_array_table_remove(mv_context_of(context)->shared.arrays, name);
    keep_as_spare(context, take_mirror(context, name));
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool has_string(const cJSON *tree, const char *text) {
    bool has_it = cJSON_IsString(tree) && strcmp(tree->valuestring, text) == 0;
    for (const cJSON *item = tree->child; item && !has_it; item = item->next)
        has_it = has_string(item, text);
    return has_it;
}

bool mvrender_names_array(const mvrender_context *context, const char *name) {
    return context->tree && has_string(context->tree, name);
}
