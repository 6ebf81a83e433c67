/* A scene's `frames`, which make it an animation. Each frame's scene is the JSON with the keyframes
 * interpolated and {frame} expanded in file names. */
#ifndef MV_SCENE_FRAMES_H
#define MV_SCENE_FRAMES_H

#include "base/guard.h"
#include "scene/overrides.h"
#include "scene/scene.h"

enum { MV_MAX_FRAMES = 1000000 };

typedef struct {
    cJSON *tree;          /* the scene's JSON, without its `frames` key */
    const char *path;     /* the scene's file; not owned */
    cJSON *frames;        /* the `frames` object; if NULL, there is one frame, number 0 */
    int start, count;     /* the first frame's number, and the number of frames */
    bool has_frame_field; /* some string in the scene contains "{frame" */
} mv_frames;

/* Takes ownership of the tree, which was read from the file `path`, and applies the overrides in
 * order. An override also removes the keyframes that have the same path. Release the frames even if
 * this fails. Messages omit the path. */
bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error);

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
