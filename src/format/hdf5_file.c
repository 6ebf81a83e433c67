/* HDF5: opening a file, and reading its attributes. */
#include "format/hdf5_file.h"

#include <unistd.h>

#include "base/input.h"
#include "base/words.h"

enum { READ_ONLY = 0 };

static herr_t check_external_link(const char *parent_file, const char *parent_group,
                                  const char *child_file, const char *child_object, unsigned *flags,
                                  hid_t file_access, void *user) {
    (void)parent_file, (void)parent_group, (void)child_file, (void)child_object;
    (void)flags, (void)file_access;
    mv_hdf5_file *file = user;
    file->has_refused_link = file->is_confined;
    return file->is_confined ? -1 : 0;
}

bool mv_hdf5_open(mv_file_guard *guard, mv_hdf5_file *file, const char *path, mv_error *error) {
    *file = (mv_hdf5_file){.path = path, .is_confined = mv_guard_has_root(guard)};
    size_t size;
    int descriptor = mv_input_file(guard, path, &size, error);
    if (descriptor < 0)
        return false;
    close(descriptor);
    const mv_hdf5_library *h5 = file->h5 = mv_hdf5_lock(error);
    if (!h5)
        return false;
    hid_t file_access = h5->H5Pcreate(*h5->file_access_class);
    file->access = h5->H5Pcreate(*h5->dataset_access_class);
    bool ok = (h5->H5Pset_file_locking(file_access, false, true) >= 0 &&
               h5->H5Pset_elink_cb(file->access, check_external_link, file) >= 0 &&
               h5->H5Pset_efile_prefix(file->access, "${ORIGIN}") >= 0 &&
               (file->id = h5->H5Fopen(path, READ_ONLY, file_access)) >= 0) ||
              mv_hdf5_fail(h5, error);
    mv_hdf5_close_id(h5, file_access);
    return ok;
}

void mv_hdf5_close(mv_hdf5_file *file) {
    if (!file->h5)
        return;
    mv_hdf5_close_id(file->h5, file->access);
    mv_hdf5_close_id(file->h5, file->id);
    mv_hdf5_unlock();
    *file = (mv_hdf5_file){0};
}

long mv_hdf5_count_members(const mv_hdf5_file *file, const char *group) {
    H5G_info_t info;
    return file->h5->H5Gget_info_by_name(file->id, group, &info, file->access) < 0
               ? -1
               : (long)info.nlinks;
}

typedef struct {
    hid_t id, type;
    size_t count; /* of its elements; 0 if there is no such attribute */
} attribute;

static attribute open_attribute(const mv_hdf5_file *file, const char *object, const char *name) {
    const mv_hdf5_library *h5 = file->h5;
    attribute found = {.id =
                           h5->H5Aopen_by_name(file->id, object, name, H5P_DEFAULT, file->access)};
    if (found.id < 0)
        return found;
    hid_t space = h5->H5Aget_space(found.id);
    hssize_t count = h5->H5Sget_simple_extent_npoints(space);
    mv_hdf5_close_id(h5, space);
    found.type = h5->H5Aget_type(found.id);
    found.count = count > 0 ? (size_t)count : 0;
    return found;
}

static void close_attribute(const mv_hdf5_library *h5, attribute found) {
    mv_hdf5_close_id(h5, found.type);
    mv_hdf5_close_id(h5, found.id);
}

static bool read_strings(const mv_hdf5_library *h5, attribute found, char *text) {
    char *strings[MV_MAX_AXES];
    if (found.count > MV_COUNT(strings) || h5->H5Aread(found.id, found.type, (void *)strings) < 0)
        return false;
    size_t used = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (used < MV_HDF5_TEXT_BYTES)
            used += (size_t)snprintf(text + used, MV_HDF5_TEXT_BYTES - used, "%s%s", i ? "\n" : "",
                                     strings[i] ? strings[i] : "");
        h5->H5free_memory(strings[i]);
    }
    return used < MV_HDF5_TEXT_BYTES;
}

static bool read_characters(const mv_hdf5_library *h5, attribute found, char *text) {
    size_t width = h5->H5Tget_size(found.type);
    if (width > (MV_HDF5_TEXT_BYTES - 1) / found.count)
        return false;
    text[width * found.count] = '\0';
    return h5->H5Aread(found.id, found.type, text) >= 0;
}

bool mv_hdf5_text(const mv_hdf5_file *file, const char *object, const char *name,
                  char text[MV_HDF5_TEXT_BYTES]) {
    const mv_hdf5_library *h5 = file->h5;
    attribute found = open_attribute(file, object, name);
    bool ok =
        found.count && h5->H5Tget_class(found.type) == H5T_STRING &&
        (h5->H5Tis_variable_str(found.type) ? read_strings : read_characters)(h5, found, text);
    close_attribute(h5, found);
    return ok;
}

int mv_hdf5_numbers(const mv_hdf5_file *file, const char *object, const char *name, double *numbers,
                    int most) {
    char text[MV_HDF5_TEXT_BYTES];
    if (mv_hdf5_text(file, object, name, text))
        return mv_parse_numbers(text, numbers, most);
    const mv_hdf5_library *h5 = file->h5;
    attribute found = open_attribute(file, object, name);
    bool ok = found.count && found.count <= (size_t)most &&
              h5->H5Aread(found.id, *h5->native_double, numbers) >= 0;
    close_attribute(h5, found);
    return ok ? (int)found.count : 0;
}
