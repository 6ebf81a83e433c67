/* Lists of paths, such as those of the files in a folder. */
#ifndef MV_BASE_PATH_LIST_H
#define MV_BASE_PATH_LIST_H

#include "base/guard.h"

struct dirent;

/* Start from zeros. The list owns its paths. */
typedef struct {
    char **paths;
    size_t count, capacity;
} mv_path_list;

/* Appends the path of `name` within `folder`, which may be empty. */
bool mv_path_list_add(mv_path_list *list, const char *folder, const char *name, mv_error *error);

/* Appends the paths of the entries that mv_input_folder gives. The message omits the folder. */
bool mv_path_list_add_folder(mv_path_list *list, mv_file_guard *guard, const char *folder,
                             int (*is_wanted)(const struct dirent *entry),
                             int (*order)(const struct dirent **a, const struct dirent **b),
                             mv_error *error);

void mv_path_list_release(mv_path_list *list);

#endif
