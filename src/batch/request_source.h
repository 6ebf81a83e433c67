/* Where scenes are asked for: among the command's arguments, or on the lines of a job list. */
#ifndef MV_BATCH_REQUEST_SOURCE_H
#define MV_BATCH_REQUEST_SOURCE_H

#include "batch/sequence.h"

/* Of one command, and the lines of a job list; a pipe may bring any number. */
enum { MV_MOST_JOBS = 10000000 };

/* A kind of source starts its own state with this. */
typedef struct mv_request_source {
    /* The order is valid until the next call, and has no path after the last. One that fails does
     * not end the source. */
    bool (*next)(struct mv_request_source *source, mv_request *request, mv_error *error);
    /* NULL for a pipe, whose orders are known only as they arrive. */
    void (*rewind)(struct mv_request_source *source);
    void (*destroy)(struct mv_request_source *source);
} mv_request_source;

typedef struct {
    char *const *paths; /* scenes, or else volumes for one quick look; at least one */
    size_t count;
    bool is_each; /* a job for each volume: in the scene that comes first, or else alone */
    const char *output, *frames_output; /* as in an order */
    bool is_output_beside_scene;
} mv_arguments;

/* Both borrow all that they are given. */
mv_request_source *mv_source_from_arguments(mv_file_guard *guard, const mv_arguments *arguments,
                                            mv_error *error);

/* `path` may be "-". `output` is for the lines that name none, and may be NULL. */
mv_request_source *mv_source_from_list(mv_file_guard *guard, const char *path, const char *output,
                                       mv_error *error);

#endif
