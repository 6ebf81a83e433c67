/* The interface of the file formats. To add a format, write a file with an mv_format_reader, and
 * add it to `readers` in dataset.c. */
#ifndef MV_FORMAT_FORMAT_H
#define MV_FORMAT_FORMAT_H

#include "format/payload.h"

enum { MV_FILE_START_BYTES = 1024 };

/* A mapped file, with a copy of its first bytes, by which its format is recognised. A
 * folder has no bytes. */
typedef struct {
    const char *path;
    const mv_read_options *options;
    const mv_context *context;
    const mv_header *grid; /* that of the options' `grid`; or NULL */
    mv_bytes whole;        /* the file as it is stored */
    bool is_gzip;
    uint8_t start[MV_FILE_START_BYTES + 1]; /* inflated if the file is gzip; padded with zeros */
    size_t start_size;
} mv_file_start;

/* Fills in the fields from `whole` on. */
void mv_read_file_start(mv_file_start *file, const mv_buffer *stored);

/* The first bytes as text, without a byte order mark or white space before it. */
const char *mv_start_text(const mv_file_start *file);

bool mv_check_not_empty(const mv_file_start *file, mv_error *error);

/* The field that a format's files mostly come from. */
typedef enum { MV_FROM_ANYWHERE, MV_FROM_MEDICINE, MV_FROM_ELECTRON_MICROSCOPY } mv_format_origin;

typedef struct {
    const char *name;
    bool (*recognises)(const mv_file_start *file);
    bool (*read_header)(const mv_file_start *file, mv_header *header, mv_error *error);
    /* Loads all the voxels, in this machine's byte order. NULL if there is a `read_box`. */
    bool (*load)(const mv_header *header, const char *path, const mv_context *context,
                 mv_voxels *voxels, mv_error *error);
    /* NULL, unless the format can be a folder of files. The function adds the files of its format
     * to the header's payload. If the folder has none, it succeeds and leaves the header as it was.
     */
    bool (*read_folder)(const mv_file_start *folder, mv_header *header, mv_error *error);
    /* NULL, unless the format is chunked. The function reads a box that lies within its level into
     * zeroed memory, x fastest, and touches only the chunks that the box does. Several threads may
     * call it at once. */
    bool (*read_box)(const mv_header *header, const char *path, const mv_box *box,
                     const mv_context *context, uint8_t *voxels, mv_error *error);
    /* NULL, unless chunks lie in files of their own. The function hashes the versions of those that
     * a box touches, and returns 0 if none of them is stored. */
    uint64_t (*version_of_box)(const mv_header *header, const mv_box *box);
    mv_format_origin origin;
    bool names_arrays; /* the key `dataset` applies */
} mv_format_reader;

extern const mv_format_reader mv_dicom_reader, mv_nrrd_reader, mv_nifti_reader, mv_metaimage_reader,
    mv_tiff_reader, mv_mgh_reader, mv_mrc_reader, mv_npy_reader, mv_zarr_reader, mv_hdf5_reader,
    mv_vtk_blocks_reader, mv_vti_reader, mv_vtk_legacy_reader, mv_png_reader;

/* Whether the file is one of those in which a Zarr store describes itself, such as zarr.json. */
bool mv_is_zarr_metadata(mv_file_guard *guard, const char *path);

/* Builds the header of a headerless file from the options' raw layout. */
bool mv_raw_header(const mv_file_start *file, mv_header *header, mv_error *error);

/* Fails if the file is in a format that is recognised but not read. The message gives a command or
 * a program that converts it. */
bool mv_check_not_foreign(const mv_file_start *file, mv_error *error);

/* Returns the path of the other half of a NIfTI pair: `path` with the extension `own` replaced by
 * `other`, plus .gz if the file exists that way. The caller frees it. */
char *mv_nifti_partner(const char *path, const char *own, const char *other, mv_error *error);

#endif
