/* The arrays of a file that holds several, among which the key `dataset` chooses. */
#ifndef MV_FORMAT_ARRAY_LIST_H
#define MV_FORMAT_ARRAY_LIST_H

#include "base/path_list.h"
#include "base/text.h"
#include "format/header.h"

/* Start from zeros. */
typedef struct {
    mv_path_list names;
    size_t largest; /* the index of the one with the most values; among equals, the first by name */
    double most_values;
} mv_array_list;

/* The name is copied. */
bool mv_array_list_add(mv_array_list *list, const char *name, double values, mv_error *error);

/* Returns the name of the largest array, and adds a warning if there are others. Fails if there is
 * none. */
const char *mv_array_list_choose(const mv_array_list *list, mv_header *header, mv_error *error);

/* Warns that the file has several arrays, of which `chosen` is drawn. */
bool mv_warn_of_arrays(mv_header *header, mv_names names, const char *chosen, mv_error *error);

/* Fails because the file has no array of this name, and lists those that it has. */
bool mv_array_list_fail(const mv_array_list *list, const char *name, mv_error *error);

void mv_array_list_release(mv_array_list *list);

#endif
