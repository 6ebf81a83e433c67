#include "format/hdf5_library.h"

#include <pthread.h>

#define MV_FUNCTION_TABLE mv_hdf5_library

static const mv_symbol symbols[] = {
    {"H5T_NATIVE_DOUBLE_g", offsetof(mv_hdf5_library, native_double)},
    {"H5P_CLS_FILE_ACCESS_ID_g", offsetof(mv_hdf5_library, file_access_class)},
    {"H5P_CLS_DATASET_ACCESS_ID_g", offsetof(mv_hdf5_library, dataset_access_class)},
    MV_HDF5_FUNCTIONS(MV_SYMBOL)};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static mv_hdf5_library library;

/* The library's own clean-up at exit is switched off, since it prints to standard error after a
 * damaged file. */
static bool load(mv_error *error) {
    mv_hdf5_library h5;
    void *handle = mv_library_open("", MV_HDF5_SONAME, error);
    if (!handle || !mv_library_bind(handle, symbols, MV_COUNT(symbols), &h5, error))
        return mv_error_context(error, "this is HDF5, which needs libhdf5; install the package "
                                       "libhdf5-dev, or another that has " MV_HDF5_SONAME);
    h5.H5dont_atexit();
    if (h5.H5open() < 0)
        return mv_fail_machine(error, "libhdf5 cannot start");
    library = h5;
    return true;
}

const mv_hdf5_library *mv_hdf5_lock(mv_error *error) {
    pthread_mutex_lock(&library_lock);
    if (!library.H5open && !load(error)) {
        mv_hdf5_unlock();
        return NULL;
    }
    /* A thread-safe build keeps this setting for each thread. */
    library.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return &library;
}

void mv_hdf5_unlock(void) {
    pthread_mutex_unlock(&library_lock);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *error) {
    if (!depth && entry->desc)
        mv_error_set(error, MV_BAD_INPUT, "libhdf5 cannot read it: %.300s", entry->desc);
    return 0;
}

bool mv_hdf5_fail(const mv_hdf5_library *h5, mv_error *error) {
    mv_error_set(error, MV_BAD_INPUT, "libhdf5 cannot read it");
    h5->H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, error);
    return false;
}

void mv_hdf5_close_id(const mv_hdf5_library *h5, hid_t id) {
    if (id > 0)
        h5->H5Idec_ref(id);
}
