/* What the jobs of one scene share: its frames, or the turns of a turntable, or the one picture. */
#ifndef MV_BATCH_SEQUENCE_H
#define MV_BATCH_SEQUENCE_H

#include <stdatomic.h>

#include "renderer/renderer.h"
#include "scene/frames.h"
#include <string.h>

enum { MV_MAX_DEVICES = 64 };

/* What holds for all of a command's jobs. */
typedef struct {
    cJSON *set;    /* as mv_overrides has them, or NULL */
    int size[2];   /* 0: the scene's */
    int turntable; /* its frames; 0: none */
    bool is_exact;
    bool never_skips;
    mv_backend_choice backend;
    mv_backend_options options; /* but for the device */
    int devices[MV_MAX_DEVICES], device_count;

} mv_job_options;

/* A scene as it was asked for. All is borrowed. */
typedef struct {
    const char *path;     /* the scene's file ("-" is standard input), or the first volume */
    const cJSON *tree;    /* the scene, if it is not to be read from there */
    char *const *volumes; /* for a quick look, or NULL */
    size_t volume_count;
    const char *subject; /* replaces the first volume's file; or NULL */
    mv_overrides set;
    const char *place; /* where it was asked for, to go before messages; or NULL */
    bool is_inline;    /* the scene itself stands there */
    bool is_first;     /* of its command */

    const char *output;        /* a template (batch/template.h) */
    const char *frames_output; /* in its place for a scene with frames; or NULL */
    const char *output_origin; /* the file that it is relative to; "" for the working directory */
    bool is_output_listed;     /* a job list names it, not the user */
} mv_request;

typedef struct {
    const mv_job_options *options;
    char *path, *input; /* as the order has it; what {name} and {dir} speak of */
    char *title;        /* goes before messages; may be empty */
    int start, count;   /* of its frames */
    mv_frames frames;
    bool is_quick_look;

    atomic_int references;
    pthread_mutex_t lock; /* guards the rest */
    bool is_tried, is_loaded;
    mv_error error;  /* why it is not */
    mv_world *first; /* the first frame's; it and the fit do not change once it is loaded */
    mv_fit fit;
    mv_world *recent; /* a later frame's, kept while the next frame can share it; or NULL */
    int recent_frame;
} mv_sequence;

/* Reads the scene, but none of its volumes. The caller holds the one reference. */
mv_sequence *mv_sequence_create(const mv_request *request, const mv_job_options *options,
                                mv_error *error);
mv_sequence *mv_sequence_retain(mv_sequence *sequence);
void mv_sequence_release(mv_sequence *sequence); /* takes NULL too */

/* Applies --size. */
static inline void mv_apply_size(const mv_job_options *options, mv_view_params *view) {
    if (options->size[0])
        memcpy(view->image.size, options->size, sizeof options->size);
}

/* A frame's scene, with the command's options applied. Release it whether or not this worked. */
bool mv_sequence_read_scene(const mv_sequence *sequence, int frame, mv_scene *scene,
                            mv_error *error);

typedef struct {
    double load_ms, prepare_ms;
} mv_load_times;

/* Whether the frame can be drawn from the first frame's world. */
bool mv_sequence_shares_first_world(const mv_sequence *sequence, int frame);

/* A frame's figure. The times that it took are added to the two sums. Several threads may ask at
 * once. */
mv_figure *mv_sequence_figure(mv_sequence *sequence, int frame, int threads, mv_load_times *times,
                              mv_error *error);

/* Puts the scene's name, and the frame's number if it has frames, before the message. False. */
bool mv_sequence_error_context(const mv_sequence *sequence, int frame, mv_error *error);

#endif
