/* libhdf5, which is loaded when the first HDF5 file is opened because it takes longer to load than
 * all the other libraries together. It is not thread-safe in general, so one lock guards every
 * call. Its macros that call it or name its variables, such as H5F_ACC_RDONLY, cannot be used. */
#ifndef MV_FORMAT_HDF5_LIBRARY_H
#define MV_FORMAT_HDF5_LIBRARY_H

#define H5_USE_110_API
#include <hdf5.h>

#include "base/library.h"

// clang-format off
#define MV_HDF5_FUNCTIONS(X) \
    X(H5dont_atexit) X(H5open) X(H5free_memory) X(H5Eset_auto2) X(H5Ewalk2) X(H5Idec_ref) \
    X(H5Aget_space) X(H5Aget_type) X(H5Aopen_by_name) X(H5Aread) \
    X(H5Dget_chunk_storage_size) X(H5Dget_create_plist) X(H5Dget_space) X(H5Dget_type) \
    X(H5Dopen2) X(H5Dread) X(H5Dread_chunk) \
    X(H5Fget_name) X(H5Fopen) X(H5Gget_info_by_name) X(H5Lvisit) \
    X(H5Pcreate) X(H5Pget_chunk) X(H5Pget_chunk_opts) X(H5Pget_external) X(H5Pget_external_count) \
    X(H5Pget_filter2) X(H5Pget_layout) X(H5Pget_nfilters) X(H5Pget_virtual_count) \
    X(H5Pget_virtual_filename) X(H5Pset_efile_prefix) X(H5Pset_elink_cb) X(H5Pset_file_locking) \
    X(H5Screate_simple) X(H5Sget_simple_extent_dims) \
    X(H5Sget_simple_extent_npoints) X(H5Sselect_hyperslab) \
    X(H5Tcopy) X(H5Tget_class) X(H5Tget_ebias) X(H5Tget_order) X(H5Tget_precision) X(H5Tget_sign) \
    X(H5Tget_nmembers) X(H5Tget_size) X(H5Tis_variable_str) X(H5Tset_offset) X(H5Tset_precision) \
    X(H5Zfilter_avail)
// clang-format on

typedef struct {
    MV_HDF5_FUNCTIONS(MV_FUNCTION_POINTER)
    const hid_t *native_double, *file_access_class, *dataset_access_class;
} mv_hdf5_library;

/* Takes the lock, and loads the library if need be. On failure this returns NULL without the lock,
 * and names the package to install. It cannot fail once it has succeeded. */
const mv_hdf5_library *mv_hdf5_lock(mv_error *error);
void mv_hdf5_unlock(void);

/* Fails with the library's reason for the failure of the last call. */
bool mv_hdf5_fail(const mv_hdf5_library *h5, mv_error *error);

/* Closes an identifier of any kind. Takes one that is not above 0 too. */
void mv_hdf5_close_id(const mv_hdf5_library *h5, hid_t id);

#endif
