/* A scene's first and last frame, read as for drawing and as for `check`, and written again. The
 * input's second part has a --set on each line, and the third is a file that the scene may name. */
#include <stdlib.h>
#include <string.h>

#include "sandbox.h"
#include "scene/complete.h"
#include "scene/frames.h"
#include "json/print.h"
#include "json/text.h"

static void go_on(void *user, const mv_error *error) {
    (void)user;
    expect(*error->message, "an error has a message", "");
}

static void read_frame(const mv_frames *frames, int frame) {
    mv_error error = {0};
    mv_scene scene;
    if (checked(mv_frames_scene(guard, frames, frame, &scene, &error), &error)) {
        mv_view_params view;
        expect(mv_frames_view(frames, frame, NULL, &view, &error),
               "a sound scene's view reads alone", error.message);
        cJSON *tree = mv_frames_tree(frames, frame, &error);
        char *text =
            tree && mv_scene_complete(guard, tree, &error) ? mv_json_print(tree, &error) : NULL;
        checked(text != NULL, &error);
        cJSON_Delete(tree);
        free(text);
    } else {
        mv_scene_release(&scene);
        mv_scene_from_json(&scene, frames->tree,
                           &(mv_json_source){guard, frames->path, .report = go_on}, &error);
    }
    mv_scene_release(&scene);
}

static cJSON *read_assignments(mv_bytes lines) {
    char *text = strndup((const char *)lines.bytes, lines.size), *rest = text;
    cJSON *values = NULL;
    mv_error error = {0};
    for (char *line; (line = strtok_r(rest, "\n", &rest));)
        checked(mv_overrides_add(&values, line, &error), &error);
    free(text);
    return values;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("scene.json", take_part(&input));
    cJSON *values = read_assignments(take_part(&input));
    put_file("a.vp", input);
    mv_error error = {0};
    mv_frames frames = {0};
    cJSON *tree = mv_json_read_file(guard, "scene.json", &error);
    if (checked(tree && mv_frames_create(&frames, tree, "./scene.json",
                                         &(mv_overrides){values, "", "--set"}, 1, &error),
                &error)) {
        read_frame(&frames, frames.start);
        if (frames.count > 1)
            read_frame(&frames, frames.start + frames.count - 1);
    }
    mv_frames_release(&frames);
    cJSON_Delete(values);
    return 0;
}
