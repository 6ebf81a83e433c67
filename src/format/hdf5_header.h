/* The functions of the HDF5 reader that need libhdf5. A build without its headers lacks them. */
#ifndef MV_FORMAT_HDF5_HEADER_H
#define MV_FORMAT_HDF5_HEADER_H

#include "format/format.h"

bool mv_hdf5_read_header(const mv_file_start *start, mv_header *header, mv_error *error);
bool mv_hdf5_read_box(const mv_header *header, const char *path, const mv_box *box,
                      const mv_context *context, uint8_t *voxels, mv_error *error);

#endif
