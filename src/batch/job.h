/* One scene, from its file to its pictures. */
#ifndef MV_BATCH_JOB_H
#define MV_BATCH_JOB_H

#include "batch/engine.h"

typedef struct {
    char *const *inputs; /* one scene ("-" is standard input), or volumes for a quick look */
    int input_count;
    const char *output; /* a template (batch/template.h), or "-" */
    int size[2];        /* 0: the scene's */
    int frames;         /* of a turntable; at least 1 */
    bool is_exact;
    bool skips;
    mv_backend_choice backend;
    mv_backend_options options;
    mv_note_fn *note;
} mv_job;

typedef struct {
    const char *backend;
    mv_backend_report report;
    size_t volumes;
    double load_ms, prepare_ms, encode_ms;
    double *render_ms; /* one for each frame; for free() */
} mv_job_stats;

bool mv_job_render(const mv_job *job, mv_job_stats *stats, mv_error *error);

/* Writes the scene to standard output, with all that was automatic worked out. */
bool mv_job_print_scene(const mv_job *job, mv_error *error);

/* Writes the CUDA source for the job's scene to `path`, or PTX if that ends in .ptx. */
bool mv_job_emit_kernel(const mv_job *job, const char *path, mv_error *error);

#endif
