/* A scene's `frames`, which make it an animation. Each frame's scene is the JSON with the keyframes
 * interpolated and the variables expanded. */
#ifndef MV_SCENE_FRAMES_H
#define MV_SCENE_FRAMES_H

#include "base/guard.h"
#include "scene/overrides.h"
#include "scene/scene.h"
#include "scene/variables.h"

enum { MV_MAX_FRAMES = 1000000 };

typedef struct {
    cJSON *tree;            /* the scene's JSON, without its `frames` key */
    const char *path;       /* the scene's file; not owned */
    cJSON *frames;          /* the `frames` object; if NULL, there is one frame, number 0 */
    int start, step, count; /* the first frame's number, that of the next less it, and how many */
    bool is_smooth;         /* "ease": "smooth" */
    struct {
        bool is_given;
        double start, step;
        char *unit; /* or NULL */
    } time;
    mv_variables
        variables;   /* those of the first frame; the caller may set `input`, `index` and a row */
    bool has_braces; /* some string may hold a variable */
    bool has_own_worlds; /* no two frames can be drawn from one plan */
} mv_frames;

/* The number of the frame at a position in the animation, counted from 0, and the reverse. */
static inline int mv_frame_at(const mv_frames *frames, int position) {
    return frames->start + position * frames->step;
}

static inline int mv_position_of_frame(const mv_frames *frames, int frame) {
    return (frame - frames->start) / frames->step;
}

/* Applies overrides, in order, to a tree that was read from the file `path`. Each also removes the
 * keyframes that have the same path. */
bool mv_override_film(cJSON *tree, const char *path, const mv_overrides *overrides, size_t count,
                      mv_error *error);

/* Takes ownership of the tree, and overrides it so. Release the frames even if this fails. Messages
 * omit the path. */
bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error);

enum { MV_TIME_BYTES = 128 };

/* The variables of one frame. Its {time} is written to `time`. */
mv_variables mv_frames_variables(const mv_frames *frames, int frame, char time[MV_TIME_BYTES]);

/* How the keyframes move a camera around its target. */
mv_orbit mv_frames_orbit(const mv_frames *frames);

/* Returns the JSON of the frame with this number. Free it with cJSON_Delete. */
cJSON *mv_frames_tree(const mv_frames *frames, int frame, mv_error *error);

/* Reads and checks the scene of one frame. Release the scene even if this fails. Several threads
 * may call this at once. */
bool mv_frames_scene(mv_file_guard *guard, const mv_frames *frames, int frame, mv_scene *scene,
                     mv_error *error);

/* Whether two frames can be drawn from one plan. The test is conservative: in doubt it says no. */
bool mv_frames_differ_only_in_view(const mv_frames *frames, int a, int b);

/* Reads only a frame's `camera` and `image`. The scene must already have been read without an
 * error. Absent keys of the camera are taken from `guess`, which may be NULL. */
bool mv_frames_view(const mv_frames *frames, int frame, const cJSON *guess, mv_view_params *view,
                    mv_error *error);

void mv_frames_release(mv_frames *frames);

#endif
