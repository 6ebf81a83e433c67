/* A source of requests, each of which asks for one scene. The source is the command's arguments, or
 * the lines of a job list. */
#ifndef MV_BATCH_REQUEST_SOURCE_H
#define MV_BATCH_REQUEST_SOURCE_H

#include "batch/sequence.h"
#include "batch/table.h"

/* The most jobs of one command, and the most lines of a job list. A pipe may bring any number. */
enum { MV_MAX_JOBS = 10000000 };

/* The interface of a source. Each kind of source has this as the first member of its own state. */
typedef struct mv_request_source {
    /* Gives the next request, which is valid until the next call. After the last request, its
     * `path` is NULL. A failure concerns only one request, and does not end the source,
     * unless it sets `is_cut_off`. */
    bool (*next)(struct mv_request_source *source, mv_request *request, mv_error *error);
    /* Goes back to the first request. NULL for a pipe, whose requests are known only as they
     * arrive. */
    void (*rewind)(struct mv_request_source *source);
    void (*destroy)(struct mv_request_source *source);
    /* The last failure has ended the source, so it concerns the later requests of every shard. */
    bool is_cut_off;
} mv_request_source;

typedef struct {
    char *const *paths; /* scenes, or else volumes for one quick look; at least one */
    size_t count;
    /* --each: each volume is a request of its own. If the first path is a scene, each volume is put
     * into that scene; otherwise each is a quick look. */
    bool is_each;
    const char *output, *frames_output; /* as in mv_request */
    bool is_output_beside_scene;        /* outputs are relative to each scene's folder */
    /* --table: each row is a request, for which the paths' variables are expanded; or NULL. */
    const mv_table *table;
} mv_arguments;

/* Neither kind of source copies the strings that it is given, so they must outlive the source. */
mv_request_source *mv_source_from_arguments(mv_file_guard *guard, const mv_arguments *arguments,
                                            mv_error *error);

/* `path` may be "-". `output` is for the lines that name none, and may be NULL. */
mv_request_source *mv_source_from_list(mv_file_guard *guard, const char *path, const char *output,
                                       mv_error *error);

#endif
