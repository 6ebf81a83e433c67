/* A sequence is the pictures of one scene: the frames of a film, those of a turntable, or just one.
 * Its jobs share the scene's JSON and, where they can, a world. */
#ifndef MV_BATCH_SEQUENCE_H
#define MV_BATCH_SEQUENCE_H

#include <stdatomic.h>
#include <string.h>

#include "renderer/quick_look.h"
#include "renderer/renderer.h"
#include "scene/frames.h"

enum { MV_MAX_DEVICES = 64 };

/* The options that apply to all of a command's jobs. */
typedef struct {
    cJSON *set;            /* the values of --set, as mv_overrides has them; or NULL */
    int size[2];           /* --size, in pixels; 0 keeps the scene's size */
    int turntable;         /* the number of frames in a turntable; 0 for no turntable */
    mv_stated_kinds kinds; /* --as */
    bool is_sheet;         /* --sheet */
    bool is_exact;
    bool never_skips; /* --no-skip: march through empty space too */
    mv_backend_choice backend;
    mv_backend_options options;                /* its `device` is replaced by each of `devices` */
    int devices[MV_MAX_DEVICES], device_count; /* the GPUs' numbers */
    bool names_devices;                        /* --device was given */
} mv_job_options;

/* A request for one scene, from the command line or a job list. It owns nothing that it points
 * to. */
typedef struct {
    const char *path;     /* the scene's file ("-" is standard input), or the first volume */
    const cJSON *tree;    /* the scene's JSON, or NULL to read it from `path` */
    char *const *volumes; /* for a quick look, or NULL */
    size_t volume_count;
    const char *subject; /* for --each, the file that replaces the first volume's; or NULL */
    mv_variables row;    /* for --table, its columns and this row's cells; or zeros */
    const char *list;    /* the file of the job list or the table; or NULL */
    mv_overrides set;    /* the `set` of a job list's line */
    const char *place;   /* that file's name and the line, to go before messages; or NULL */
    bool is_inline;      /* the scene's JSON is written out in the job list */
    int index;           /* that of its first job */

    const char *output;        /* a template (batch/template.h) */
    const char *frames_output; /* replaces `output` if the scene has frames; or NULL */
    /* The file whose folder the output is relative to; "" for the working directory. */
    const char *output_origin;
    bool is_output_listed; /* a job list names the output, so --root restricts it */
} mv_request;

typedef struct {
    const mv_job_options *options;
    char *path;       /* as in the request */
    char *input;      /* the path that {name} and {dir} are taken from */
    const char *list; /* as in the request */
    bool has_subject;
    char *title;      /* goes before messages; may be empty */
    int start, count; /* the first frame's number, and how many frames there are */
    mv_frames frames;
    bool is_quick_look;

    atomic_int references;
    pthread_mutex_t lock;     /* guards the fields below */
    bool is_tried, is_loaded; /* loading the first frame has been tried; has worked */
    mv_error error;           /* why the first frame did not load */
    mv_remarks remarks;       /* what loading the first frame has logged */
    /* The first frame's subfigures, for their worlds and fits; they have no panels. They do not
     * change once `is_loaded` is set. */
    mv_subfigure *first;
    size_t first_count;
    /* The world of frame `recent_frame`, kept only if the frame after it can share it; or NULL. */
    mv_world *recent;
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

/* As mv_sequence_read_scene, for the scene of one subfigure. */
bool mv_sequence_read_subfigure(const mv_sequence *sequence, int frame, size_t index,
                                mv_scene *scene, mv_error *error);

typedef struct {
    double load_ms;    /* reading the data */
    double prepare_ms; /* building the plan and the figure, and loading the plan on a device */
} mv_load_times;

/* Whether the frame can be drawn from the first frame's world. */
bool mv_sequence_shares_first_world(const mv_sequence *sequence, int frame);

/* Makes a frame's figure, and adds the time taken to *times. The frame's remarks go to the
 * context's log, also those of a world that an earlier call made. The first call also loads the
 * first frame. Several threads may call this at once. */
mv_figure *mv_sequence_figure(mv_sequence *sequence, int frame, const mv_context *context,
                              mv_load_times *times, mv_error *error);

/* What was chosen automatically when a subfigure was drawn. */
typedef struct {
    const cJSON *guess; /* or NULL; not owned */
    mv_animation_appearances appearances;
    mv_vec centre;
    mv_fit fit;
} mv_auto_choices;

/* As mv_sequence_figure, but with these choices in place of new ones, an item for each subfigure.
 * No other frame is loaded. */
mv_figure *mv_sequence_figure_with(const mv_sequence *sequence, int frame,
                                   const mv_auto_choices *choices, const mv_context *context,
                                   mv_load_times *times, mv_error *error);

/* Puts the scene's title before the error's message, and also the frame's number if the scene has
 * frames and `frame` is not negative. Returns false. */
bool mv_sequence_error_context(const mv_sequence *sequence, int frame, mv_error *error);

#endif
