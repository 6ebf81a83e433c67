/* A scene's `frames`: its JSON with keyframes and {frame} worked in gives a scene for each. */
#ifndef MV_SCENE_FRAMES_H
#define MV_SCENE_FRAMES_H

#include "base/guard.h"
#include "scene/overrides.h"
#include "scene/scene.h"

enum { MV_MAX_FRAMES = 1000000 };

typedef struct {
    cJSON *tree;      /* without `frames` */
    const char *path; /* borrowed */
    cJSON *frames;    /* NULL if the scene has none; then there is one frame, number 0 */
    int start, count;
    bool has_frame_field; /* some text in it holds "{frame" */
} mv_frames;

/* Takes over the tree, which is from the file `path`, and applies the overrides in order; a key
 * gives way to one with its path. Release the frames whether or not that worked. Messages omit the
 * path. */
bool mv_frames_create(mv_frames *frames, cJSON *tree, const char *path,
                      const mv_overrides *overrides, size_t override_count, mv_error *error);

/* The JSON of the frame with this number, for cJSON_Delete. */
cJSON *mv_frames_tree(const mv_frames *frames, int frame, mv_error *error);

/* Its checked scene. Release it whether or not that worked. Several
 * threads may ask at once. */
bool mv_frames_scene(mv_file_guard *guard, const mv_frames *frames, int frame, mv_scene *scene,
                     mv_error *error);

/* Whether two frames can be drawn from one plan. In doubt, this says no. */
bool mv_frames_differ_only_in_view(const mv_frames *frames, int a, int b);

/* A frame's camera and image alone, for a scene that has been read without an error. */
bool mv_frames_view(const mv_frames *frames, int frame, mv_view_params *view, mv_error *error);

void mv_frames_release(mv_frames *frames);

#endif
