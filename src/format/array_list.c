#include "format/array_list.h"

#define NO_ARRAYS "it holds no array of numbers with two or more axes"

enum { NAME_BYTES = 200 };

static mv_names names_of(const mv_array_list *list) {
    return (mv_names){list->names.paths, list->names.count, sizeof *list->names.paths};
}

bool mv_array_list_add(mv_array_list *list, const char *name, double values, mv_error *error) {
    if (!list->names.count || values > list->most_values ||
        (values == list->most_values && strcmp(name, list->names.paths[list->largest]) < 0)) {
        list->largest = list->names.count;
        list->most_values = values;
    }
    return mv_path_list_add(&list->names, "", name, error);
}

bool mv_warn_of_arrays(mv_header *header, mv_names names, const char *chosen, mv_error *error) {
    return names.count == 1 ||
           mv_header_add_warning(
               header, error,
               "holds %zu arrays (%s); where a scene gives no \"dataset\", %.*s is drawn",
               names.count, mv_list_names(names, NAME_BYTES).text, NAME_BYTES, chosen);
}

const char *mv_array_list_choose(const mv_array_list *list, mv_header *header, mv_error *error) {
    if (!list->names.count) {
        mv_error_set(error, MV_BAD_INPUT, NO_ARRAYS);
        return NULL;
    }
    const char *name = list->names.paths[list->largest];
    return mv_warn_of_arrays(header, names_of(list), name, error) ? name : NULL;
}

bool mv_array_list_fail(const mv_array_list *list, const char *name, mv_error *error) {
    return mv_fail(error, "unknown dataset '%.*s'; %s%s", NAME_BYTES, name,
                   list->names.count ? "use one of: " : NO_ARRAYS,
                   mv_list_names(names_of(list), MV_LISTED_BYTES).text);
}

void mv_array_list_release(mv_array_list *list) {
    mv_path_list_release(&list->names);
}
