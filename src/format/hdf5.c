/* HDF5, which includes Imaris and MATLAB 7.3. This is the only file of the reader that a build
 * without libhdf5 has. */
#include "format/hdf5_header.h"

#define SIGNATURE "\x89HDF\r\n\x1a\n"

enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1, SMALLEST_USER_BLOCK = 512 };

/* A block of the user's own may come first. Its size is a power of two. */
static bool recognises(const mv_file_start *file) {
    for (size_t at = 0; at + SIGNATURE_BYTES <= file->whole.size;
         at = at ? 2 * at : SMALLEST_USER_BLOCK)
        if (memcmp(file->whole.bytes + at, SIGNATURE, SIGNATURE_BYTES) == 0)
            return true;
    return memcmp(file->start, SIGNATURE, SIGNATURE_BYTES) == 0;
}

/* MINC 2 and NetCDF-4 are HDF5 too, but their arrays alone would be misplaced. */
static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    if (!mv_check_not_foreign(file, error))
        return false;
    if (file->is_gzip)
        return mv_fail(error, "this is HDF5 within gzip; unpack it with: gunzip -k IN");
#ifdef MV_WITH_HDF5
    return mv_hdf5_read_header(file, header, error);
#else
    (void)header;
    return mv_fail_machine(error, "this is HDF5, and mvrender was built without libhdf5; install "
                                  "the package libhdf5-dev and build it again");
#endif
}

const mv_format_reader mv_hdf5_reader = {
    "HDF5",
    recognises,
    .read_header = read_header,
    .names_arrays = true,
#ifdef MV_WITH_HDF5
    .read_box = mv_hdf5_read_box,
#endif
};
