/* One picture: a frame of a series, and the name that it goes to. */
#ifndef MV_BATCH_JOB_H
#define MV_BATCH_JOB_H

#include "batch/series.h"

typedef enum { MV_JOB_DUE, MV_JOB_DONE, MV_JOB_SKIPPED, MV_JOB_FAILED } mv_job_status;

extern const char *const mv_job_status_names[];

typedef struct {
    int index, frame;
    char *input, *output; /* either may be NULL in a job that failed */
    bool is_to_stream;    /* which takes pictures one after another */
    mv_job_status status;
    mv_error error;

    mv_series *series;  /* a reference, until it is drawn */
    mv_production *own; /* NULL if it draws one of the series' */

    const char *backend; /* NULL if it was not drawn */
    int engine;          /* the place of its device in the list */
    mv_backend_report report;
    size_t volumes;
    mv_load_times times;
    double render_ms, encode_ms;
} mv_job;

/* These two fill in the job's error if they fail. Any thread may load. */
bool mv_job_load(mv_job *job, int threads);

/* An engine, and which of the command's devices it is. One thread draws on it. */
typedef struct {
    mv_engine engine;
    int number;
    int prepared_for; /* the index of the first job of the turntable that it holds; else -1 */
} mv_device;

/* Readies the device, and gives what to draw on it. */
mv_production *mv_job_prepare(mv_job *job, mv_device *device);
double mv_job_azimuth(const mv_job *job);

/* Lets go of the volumes, and then of all else. */
void mv_job_unload(mv_job *job);
void mv_job_release(mv_job *job);

/* In place of drawing a loaded job. The first writes its CUDA source to `path`, or PTX if that ends
 * in .ptx. The second writes its scene to standard output, with all that was automatic worked out,
 * and leaves it fit only for release. */
bool mv_job_emit_kernel(mv_job *job, const char *path, mv_error *error);
bool mv_job_print_scene(mv_job *job, mv_error *error);

#endif
