/* Zarr: the search of a group for its arrays and OME images. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/input.h"
#include "format/zarr.h"

enum { DEEPEST_GROUP = 32 };

/* The number of values in an array of numbers with two or more axes; 0 for any other node. */
static double count_values(const mv_zarr_node *node) {
    const cJSON *shape = mv_zarr_member(node->metadata, "shape");
    mv_chunked_array array;
    if (!node->is_array || cJSON_GetArraySize(shape) < 2 || !mv_zarr_find_type(node, &array))
        return 0;
    double values = 1;
    for (const cJSON *side = shape->child; side; side = side->next)
        values *= side->valuedouble;
    return values;
}

typedef struct {
    mv_array_list *list;
    size_t root_length;  /* of the path of the folder in which the search began */
    mv_hash_set visited; /* links may lead to a folder again */
} node_search;

/* An image counts as many values as its first level. One that lies within another image holds its
 * labels, and counts none, so that it is listed but not chosen. An image's levels are left out. */
static bool list_node(node_search *search, const mv_zarr_node *node, bool is_in_image,
                      mv_error *error) {
    const cJSON *multiscale = mv_zarr_multiscale(node);
    const char *first =
        mv_zarr_text(cJSON_GetArrayItem(mv_zarr_member(multiscale, "datasets"), 0), "path");
    mv_zarr_node level = {0};
    bool ok = !first || mv_zarr_open(node->guard, &level, node->folder, first, error) ||
              error->fault == MV_BAD_INPUT;
    double values = count_values(first ? &level : node);
    mv_zarr_release(&level);
    if (!ok || !(multiscale || (values > 0 && !is_in_image)))
        return ok;
    const char *below = node->folder + search->root_length;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)strlen(below) - 1, below);
    return mv_array_list_add(search->list, name, is_in_image ? 0 : values, error);
}

static int may_be_node(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static int byte_order(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_GROUP bounds the depth
static bool search_group(node_search *search, const mv_zarr_node *group, int depth,
                         bool is_in_image, mv_error *error) {
    struct stat status;
    if (depth == DEEPEST_GROUP || stat(group->folder, &status) != 0 ||
        mv_hash_set_has(&search->visited, mv_hash_file(&status)))
        return true;
    struct dirent **entries;
    int count =
        mv_input_folder(group->guard, group->folder, &entries, may_be_node, byte_order, error);
    if (count < 0)
        return mv_error_context(error, "%s", group->folder);
    bool ok = mv_hash_set_add(&search->visited, mv_hash_file(&status), error);
    is_in_image |= mv_zarr_multiscale(group) != NULL;
    for (int i = 0; i < count; i++) {
        mv_zarr_node node = {0};
        ok = ok && mv_zarr_open(group->guard, &node, group->folder, entries[i]->d_name, error) &&
             list_node(search, &node, is_in_image, error) &&
             (!node.version || node.is_array ||
              search_group(search, &node, depth + 1, is_in_image, error));
        mv_zarr_release(&node);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool mv_zarr_list(const mv_zarr_node *group, mv_array_list *list, mv_error *error) {
    node_search search = {list, .root_length = strlen(group->folder)};
    bool ok = search_group(&search, group, 0, false, error);
    mv_hash_set_release(&search.visited);
    return ok;
}
