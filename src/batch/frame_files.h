/* The files that a frame is drawn from. Only headers are read to find them, and no voxels. */
#ifndef MV_BATCH_FRAME_FILES_H
#define MV_BATCH_FRAME_FILES_H

#include "batch/sequence.h"

typedef struct {
    /* Is called for each file that the scene names, whether or not it exists, and for those that
     * come with them. Returning false ends the walk. */
    bool (*file)(void *user, const char *path, mv_error *error);
    void *user;
    /* Where headers are kept, apart from the context's cache, whose evictions they would disturb.
     * It is created at need. With NULL, no file is opened, and only the named ones are visited. */
    mv_volume_cache **headers;
    /* These may be NULL. They are called for each volume, and first of all for the frame's JSON. */
    bool (*chunks)(void *user, const mv_payload *payload, mv_error *error);
    void (*tree)(void *user, const cJSON *tree);
} mv_file_visitor;

/* A frame or a header that cannot be read leads to no files, since its job reports the error. */
bool mv_visit_frame_files(const mv_sequence *sequence, int frame, const mv_file_visitor *visitor,
                          mv_error *error);

#endif
