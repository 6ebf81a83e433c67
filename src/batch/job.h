/* One picture: a frame of a series, and the name that it goes to. */
#ifndef MV_BATCH_JOB_H
#define MV_BATCH_JOB_H

#include "batch/sequence.h"

typedef enum { MV_JOB_DUE, MV_JOB_DONE, MV_JOB_SKIPPED, MV_JOB_FAILED } mv_job_status;

extern const char *const mv_job_status_names[];

typedef struct {
    int index, frame;
    char *input, *output; /* either may be NULL in a job that failed */
    bool is_to_stream;    /* which takes pictures one after another */
    mv_job_status status;
    mv_error error;

    mv_sequence *sequence; /* a reference, until it is drawn */
    mv_figure *figure;     /* once it is loaded, until it is drawn */

    const char *backend; /* NULL if it was not drawn */
    int device;          /* the place of its device in the list */
    mv_backend_report report;
    size_t volumes;
    mv_load_times times;
    double render_ms, encode_ms;
} mv_job;

/* Makes its figure, or fills in its error. Any thread may load. */
bool mv_job_load(mv_job *job, int threads);

/* Lets go of the volumes, and then of all else. */
void mv_job_unload(mv_job *job);
void mv_job_release(mv_job *job);

/* In place of drawing a loaded job. The first writes its CUDA source to `path`, or PTX if that ends
 * in .ptx. The second writes its scene to standard output, with all that was automatic worked out,
 * and leaves it fit only for release. */
bool mv_job_emit_kernel(mv_job *job, const char *path, mv_error *error);
bool mv_job_print_scene(mv_job *job, mv_error *error);

#endif
