/* A job is one picture: a frame of a sequence, and the output that the picture is written to. */
#ifndef MV_BATCH_JOB_H
#define MV_BATCH_JOB_H

#include "batch/sequence.h"

/* A job is due from when it is made until it has been drawn or has failed. */
typedef enum { MV_JOB_DUE, MV_JOB_DONE, MV_JOB_SKIPPED, MV_JOB_FAILED } mv_job_status;

extern const char *const mv_job_status_names[];

typedef struct {
    int index, frame;     /* its number among the jobs of all shards; its frame of the sequence */
    char *input, *output; /* either may be NULL in a job that failed */
    bool is_to_stream;    /* the output is a pipe or the like, which takes pictures in order */
    bool is_rewrite;      /* an earlier job has the same output, and must have ended first */
    char *rule;           /* for --depfile; or NULL */
    uint64_t recipe;      /* for its PNG's stamp (batch/recipe.h); 0 for none */
    mv_job_status status;
    mv_error error;
    mv_remarks remarks; /* the warnings about its files and its picture, without its name */
    bool is_empty;      /* its picture shows nothing but the background and overlays */
    int first_index;    /* the `index` of its sequence's first frame; set when it is loaded */

    mv_sequence *sequence; /* a reference, held until the job is drawn */
    mv_figure *figure;     /* exists from when the job is loaded until it is drawn */

    const char *backend; /* the back end's name; NULL if the job was not drawn */
    int device;          /* the index of its device in mv_job_options.devices */
    mv_backend_report report;
    int size[2];    /* of its picture, once that is drawn */
    size_t volumes; /* how many its scene has */
    size_t buckets; /* how many it was drawn in; 0 if it was not divided */
    mv_load_times times;
    double render_ms, encode_ms;
} mv_job;

/* Makes the job's figure with up to `threads` threads, or fills in the job's error. Any thread may
 * load a job. `choices` replace the automatic ones, and may be NULL. */
bool mv_job_load(mv_job *job, const mv_auto_choices *choices, int threads);

/* Records that the job's picture has proved empty, and adds the reason to its remarks. Call this
 * before the job is unloaded. It fills in the job's error if memory runs out. */
bool mv_job_mark_empty(mv_job *job);

/* Unloading releases the figure and the sequence, and with them the volumes. Releasing also frees
 * the job's names and remarks. */
void mv_job_unload(mv_job *job);
void mv_job_release(mv_job *job);

/* Two alternatives to drawing a loaded job. mv_job_emit_kernel writes the job's CUDA source to
 * `path`, or its PTX if the path ends in .ptx. mv_job_print_scene writes its scene to standard
 * output, with all automatic values worked out, and with paths that start from the output's folder
 * if it is a regular file. */
bool mv_job_emit_kernel(mv_job *job, const char *path, mv_error *error);
bool mv_job_print_scene(mv_job *job, mv_error *error);

#endif
