/* The file formats. Adding one is a file with an mv_format_reader, and a row in dataset.c. */
#ifndef MV_FORMAT_FORMAT_H
#define MV_FORMAT_FORMAT_H

#include "format/payload.h"

enum { MV_FILE_START_BYTES = 1024 };

/* A file to be recognised. */
typedef struct {
    const char *path;
    const mv_read_options *options;
    mv_bytes whole;
    bool is_gzip;
    uint8_t start[MV_FILE_START_BYTES + 1]; /* inflated if it is gzip; padded with zeros */
    size_t start_size;
} mv_file_start;

typedef struct {
    const char *name;
    bool (*recognises)(const mv_file_start *file);
    bool (*read_header)(const mv_file_start *file, mv_header *header, mv_error *error);
    bool (*load)(const mv_header *header, const char *path, const mv_context *context,
                 mv_voxels *voxels, mv_error *error);
    /* NULL, unless the format can be a folder of files. It adds its own to the header's payload.
     * *other, for free(), is the first of the folder's other files, unless it is set already. */
    bool (*read_folder)(const char *folder, const mv_read_options *options, mv_header *header,
                        char **other, mv_error *error);
} mv_format_reader;

extern const mv_format_reader mv_nrrd_reader, mv_nifti_reader, mv_metaimage_reader, mv_tiff_reader;

/* The header of a file that has none. */
bool mv_raw_header(const mv_file_start *file, mv_header *header, mv_error *error);

/* The same for voxels in the caller's memory. Loading copies them only if they lack the slack that
 * base/buffer.h asks for after them. */
bool mv_memory_header(const mv_read_options *options, mv_header *header, mv_error *error);
bool mv_memory_load(const mv_header *header, mv_bytes memory, mv_voxels *voxels, mv_error *error);

/* Fails, with a command that converts it, for a file of a format that is known but not read. */
bool mv_check_not_foreign(const mv_file_start *file, mv_error *error);

/* The name of the other half of a NIfTI pair: `path` with the ending `other` for `own`, and .gz if
 * that is how it is there. */
char *mv_nifti_partner(const char *path, const char *own, const char *other, mv_error *error);

#endif
