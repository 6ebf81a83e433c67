/* A session answers the page's requests about one scene. It keeps nothing of a page, since each
 * request brings all of that page's changes. Several threads may make requests at once. */
#ifndef MV_VIEWER_SESSION_H
#define MV_VIEWER_SESSION_H

#include "batch/sequence.h"
#include "library/mvrender.h"

typedef struct mv_session mv_session;

typedef struct {
    char *const *paths; /* one scene, or the files of a quick look */
    size_t path_count;
    const char *output;        /* where a quick look is to be saved, or NULL */
    const mv_job_options *job; /* for the options that change the scene */
    mvrender_options renderer;
} mv_session_options;

/* What `options` points to must outlive the session. */
mv_session *mv_session_create(const mv_session_options *options, mv_error *error);
void mv_session_destroy(mv_session *session); /* takes NULL too */

/* A JSON object, and after a NUL byte the PNG if a picture was drawn. The object has `error` if
 * the request failed. The caller frees the bytes, which are NULL if memory ran out. */
typedef struct {
    char *bytes;
    size_t size;
} mv_reply;

/* `request` is JSON, followed by a NUL, and may be overwritten. docs/architecture.md lists the
 * actions. */
mv_reply mv_session_answer(mv_session *session, const char *action, char *request, size_t size);

#endif
