#include "base/path_list.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"

bool mv_path_list_add(mv_path_list *list, const char *folder, const char *name, mv_error *error) {
    char *path = mv_reserve(&list->paths, &list->capacity, list->count + 1, sizeof path, error)
                     ? mv_path_in(folder, name, error)
                     : NULL;
    if (path)
        list->paths[list->count++] = path;
    return path != NULL;
}

bool mv_path_list_add_folder(mv_path_list *list, mv_file_guard *guard, const char *folder,
                             int (*is_wanted)(const struct dirent *entry),
                             int (*order)(const struct dirent **a, const struct dirent **b),
                             mv_error *error) {
    struct dirent **entries;
    int count = mv_input_folder(guard, folder, &entries, is_wanted, order, error);
    if (count < 0)
        return false;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && mv_path_list_add(list, folder, entries[i]->d_name, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

void mv_path_list_release(mv_path_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free((void *)list->paths);
    *list = (mv_path_list){0};
}
