/* A volume file, of any format: its header, and on request the voxels of all its channels.
 * Messages omit the file's path. */
#ifndef MV_FORMAT_DATASET_H
#define MV_FORMAT_DATASET_H

#include "format/format.h"

typedef struct {
    char *path; /* of the file that holds the header */
    mv_header header;
    const mv_format_reader *reader;   /* NULL for raw data */
    mv_voxels voxels;                 /* once loaded */
    bool is_in_memory;                /* it is an array of the caller's, and there is no file */
    struct mv_multiblock *multiblock; /* NULL unless it has blocks, which then hold the voxels */
} mv_dataset;

/* Reads the header. The format is recognised by content, unless the options say that the data is
 * raw. If the options name an array in memory, `path` is only a name for messages. Release the
 * dataset even if this fails. */
bool mv_dataset_open(const mv_context *context, mv_dataset *dataset, const char *path,
                     const mv_read_options *options, mv_error *error);
/* Loads the voxels of all channels into `voxels`, of the dataset or of each of its blocks. */
bool mv_dataset_load(mv_dataset *dataset, const mv_context *context, mv_error *error);
void mv_dataset_unload(mv_dataset *dataset);
size_t mv_dataset_bytes(const mv_dataset *dataset); /* of those voxels */

/* Fails if they lie in a mapped file that has been rewritten in place. */
bool mv_dataset_check_files(const mv_dataset *dataset, mv_error *error);

/* Fails unless a box of a chunked file fits in memory, and says what else the user can do. */
bool mv_dataset_check_box(const mv_dataset *dataset, const mv_box *box, mv_error *error);

/* A number that changes with the chunks that a box touches. It is 0 if none of them is stored. */
uint64_t mv_dataset_version_of_box(const mv_dataset *dataset, const mv_box *box);

/* Loads a box of any level of a dataset whose header has levels. The caller releases `voxels`, even
 * if this fails. */
bool mv_dataset_load_box(const mv_dataset *dataset, const mv_box *box, const mv_context *context,
                         mv_voxels *voxels, mv_error *error);

/* Sends the warnings that the reader left in the header to the context's log. `path` is the
 * caller's name for the file, since a cached dataset may have been opened under another. */
void mv_dataset_warn(const mv_dataset *dataset, const char *path, const mv_context *context);

void mv_dataset_release(mv_dataset *dataset);

#endif
