#include "format/array_list.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

#define NO_ARRAYS "it holds no array of numbers with two or more axes"

enum { LISTED_BYTES = 800, NAME_BYTES = 200 };

bool mv_array_list_add(mv_array_list *list, const char *name, double values, mv_error *error) {
    if (!mv_reserve((void *)&list->names, &list->capacity, list->count + 1, sizeof *list->names,
                    error) ||
        !(list->names[list->count] = mv_format(error, "%s", name)))
        return false;
    if (!list->count || values > list->most_values ||
        (values == list->most_values && strcmp(name, list->names[list->largest]) < 0)) {
        list->largest = list->count;
        list->most_values = values;
    }
    list->count++;
    return true;
}

typedef struct {
    char text[LISTED_BYTES + 2 * NAME_BYTES];
} listing;

static listing list_names(const mv_array_list *list, size_t most_bytes) {
    listing names = {""};
    size_t i = 0, used = 0;
    for (; i < list->count && used < most_bytes; i++)
        used += (size_t)snprintf(names.text + used, sizeof names.text - used, "%s%.*s",
                                 i ? ", " : "", NAME_BYTES, list->names[i]);
    if (i < list->count)
        snprintf(names.text + used, sizeof names.text - used, " and %zu more", list->count - i);
    return names;
}

const char *mv_array_list_choose(const mv_array_list *list, mv_header *header, mv_error *error) {
    if (!list->count) {
        mv_error_set(error, MV_BAD_INPUT, NO_ARRAYS);
        return NULL;
    }
    const char *name = list->names[list->largest];
    bool ok =
        list->count == 1 ||
        mv_header_add_warning(header, error,
                              "holds %zu arrays (%s); where a scene gives no \"dataset\", "
                              "%.*s is drawn",
                              list->count, list_names(list, NAME_BYTES).text, NAME_BYTES, name);
    return ok ? name : NULL;
}

bool mv_array_list_fail(const mv_array_list *list, const char *name, mv_error *error) {
    return mv_fail(error, "unknown dataset '%.*s'; %s%s", NAME_BYTES, name,
                   list->count ? "use one of: " : NO_ARRAYS, list_names(list, LISTED_BYTES).text);
}

void mv_array_list_release(mv_array_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free((void *)list->names);
    *list = (mv_array_list){0};
}
