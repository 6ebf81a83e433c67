/* A scene's first and last frame, read as for drawing and as for `check`, and written again. The
 * input's second part has a --set on each line, and the third is a file that the scene may name. */
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "scene/frames.h"
#include "scene/json.h"
#include "scene/json_text.h"

static void go_on(void *context, const mv_error *error) {
    (void)context;
    expect(*error->message, "an error has a message", "");
}

static void read_frame(const mv_frames *frames, int frame) {
    mv_error error = {0};
    mv_scene scene;
    if (checked(mv_frames_scene(frames, frame, &scene, &error), &error)) {
        char *text = mv_scene_write(&scene, &error);
        checked(text != NULL, &error);
        free(text);
    } else {
        mv_scene_release(&scene);
        mv_scene_from_source(&scene, frames->tree, &(mv_json_source){frames->path, go_on, NULL},
                             &error);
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
    cJSON *tree = mv_json_read_file("scene.json", &error);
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
