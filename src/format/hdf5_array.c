/* HDF5: an array's type and size, and the other files in which it may lie. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "format/array.h"
#include "format/hdf5_file.h"

static bool is_ieee(const mv_hdf5_library *h5, hid_t type, size_t bytes) {
    return h5->H5Tget_precision(type) == 8 * bytes &&
           h5->H5Tget_ebias(type) == (bytes == 2   ? 15U
                                      : bytes == 4 ? 127U
                                                   : 1023U);
}

/* h5py stores bool as an enumeration, and PyTables as a bit field. */
static bool read_type(const mv_hdf5_library *h5, hid_t type, mv_chunked_array *array,
                      mv_error *error) {
    H5T_class_t class = h5->H5Tget_class(type);
    size_t bytes = array->value_bytes = h5->H5Tget_size(type);
    char kind = 0;
    if (class == H5T_INTEGER || class == H5T_ENUM)
        kind = h5->H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
    else if (class == H5T_BITFIELD)
        kind = 'u';
    else if (class == H5T_FLOAT && is_ieee(h5, type, bytes))
        kind = 'f';
    if (class == H5T_ENUM && bytes == 1 && h5->H5Tget_nmembers(type) == 2)
        kind = 'b';
    array->big_endian = h5->H5Tget_order(type) == H5T_ORDER_BE;
    return mv_find_numpy_type(kind, bytes, &array->type) ||
           mv_fail(error, "it holds %s, not integers or floats of up to 64 bits",
                   class == H5T_COMPOUND ? "records or complex numbers"
                   : class == H5T_STRING ? "text"
                                         : "another type");
}

static bool read_size(const mv_hdf5_library *h5, hid_t id, mv_chunked_array *array,
                      mv_error *error) {
    hsize_t sizes[H5S_MAX_RANK];
    hid_t space = h5->H5Dget_space(id);
    int count = space < 0 ? -1 : h5->H5Sget_simple_extent_dims(space, sizes, NULL);
    bool ok = count >= 0 ? mv_check_axis_count(count, error) : mv_hdf5_fail(h5, error);
    mv_hdf5_close_id(h5, space);
    array->axis_count = ok ? count : 0;
    for (int a = 0; a < array->axis_count; a++) {
        array->size[a] = sizes[a];
        array->shard_chunks[a] = 1;
    }
    return ok;
}

bool mv_hdf5_open_array(mv_hdf5_file *file, const char *name, mv_hdf5_array *array,
                        mv_error *error) {
    const mv_hdf5_library *h5 = file->h5;
    *array = (mv_hdf5_array){file, name, .id = h5->H5Dopen2(file->id, name, file->access)};
    if (array->id < 0 || (array->type = h5->H5Dget_type(array->id)) < 0 ||
        (array->properties = h5->H5Dget_create_plist(array->id)) < 0)
        return mv_hdf5_fail(h5, error);
    /* This comes first, because asking for the size of a virtual dataset may open its sources. */
    if (file->is_confined && (h5->H5Pget_layout(array->properties) == H5D_VIRTUAL ||
                              h5->H5Pget_external_count(array->properties) != 0)) {
        file->has_refused_link = true;
        return mv_fail(error, "its values lie in other files");
    }
    return read_type(h5, array->type, &array->chunks, error) &&
           read_size(h5, array->id, &array->chunks, error);
}

void mv_hdf5_close_array(mv_hdf5_array *array) {
    mv_hdf5_close_id(array->file->h5, array->properties);
    mv_hdf5_close_id(array->file->h5, array->type);
    mv_hdf5_close_id(array->file->h5, array->id);
}

/* The library reads a missing source as the fill value, and says nothing. A source named "." is
 * the file itself, and a name with "%" is a pattern. */
static bool add_source(mv_header *header, const char *home, const char *name, mv_error *error) {
    const mv_payload *payload = &header->payload;
    if (strcmp(name, ".") == 0 || strchr(name, '%'))
        return true;
    if (!mv_header_add_file(header, home, name, error))
        return false;
    return access(payload->files[payload->file_count - 1], F_OK) == 0 ||
           mv_fail(error, "a part of it lies in %s, which is missing",
                   payload->files[payload->file_count - 1]);
}

bool mv_hdf5_add_files(const mv_hdf5_array *array, mv_header *header, mv_error *error) {
    const mv_hdf5_library *h5 = array->file->h5;
    char home[PATH_MAX] = "", name[PATH_MAX] = "";
    size_t sources = 0;
    if (h5->H5Fget_name(array->id, home, sizeof home) < 0 ||
        (h5->H5Pget_layout(array->properties) == H5D_VIRTUAL &&
         h5->H5Pget_virtual_count(array->properties, &sources) < 0))
        return mv_hdf5_fail(h5, error);
    bool ok = strcmp(home, array->file->path) == 0 || mv_header_add_file(header, "", home, error);
    for (size_t i = 0; ok && i < sources; i++)
        ok = h5->H5Pget_virtual_filename(array->properties, i, name, sizeof name) < 0
                 ? mv_hdf5_fail(h5, error)
                 : add_source(header, home, name, error);
    for (int i = 0; ok && i < h5->H5Pget_external_count(array->properties); i++)
        ok = h5->H5Pget_external(array->properties, (unsigned)i, sizeof name - 1, name, NULL,
                                 NULL) < 0
                 ? mv_hdf5_fail(h5, error)
                 : add_source(header, home, name, error);
    return ok;
}
