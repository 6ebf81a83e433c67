/* The request source for a command's arguments. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "batch/request_source.h"
#include "renderer/quick_look.h"
#include "json/text.h"

typedef struct {
    mv_request_source base;
    mv_file_guard *guard;
    mv_arguments given;
    size_t scene_count; /* how many of the paths are scenes; those come first */
    cJSON **trees;      /* for each scene, its JSON if that is read only once; else NULL */
    size_t done;        /* how many paths have become requests, without the scene of --each */
} argument_source;

static bool next(mv_request_source *source, mv_request *request, mv_error *error) {
    (void)error;
    argument_source *state = (argument_source *)source;
    const mv_arguments *given = &state->given;
    size_t at = state->done + (given->is_each ? state->scene_count : 0);
    *request = (mv_request){.output = given->output, .frames_output = given->frames_output};
    if (at >= given->count)
        return true;
    if (state->scene_count) {
        size_t scene = given->is_each ? 0 : at;
        request->path = given->paths[scene];
        request->tree = state->trees[scene];
        request->subject = given->is_each ? given->paths[at] : NULL;
    } else {
        request->path = given->paths[at];
        request->volumes = &given->paths[at];
        request->volume_count = given->is_each ? 1 : given->count;
    }
    request->output_origin = given->is_output_beside_scene ? request->path : "";
    state->done += request->volumes ? request->volume_count : 1;
    return true;
}

static void rewind_source(mv_request_source *source) {
    ((argument_source *)source)->done = 0;
}

static void destroy(mv_request_source *source) {
    argument_source *state = (argument_source *)source;
    for (size_t i = 0; state->trees && i < state->scene_count; i++)
        cJSON_Delete(state->trees[i]);
    free(state->trees);
    free(state);
}

static bool count_scenes(argument_source *state, mv_error *error) {
    const mv_arguments *given = &state->given;
    bool starts_with_scene = mv_is_scene(state->guard, given->paths[0]);
    state->scene_count = !starts_with_scene ? 0 : given->is_each ? 1 : given->count;
    if (given->is_each && state->scene_count == given->count)
        return mv_fail(error, "--each needs volumes after the scene");
    for (size_t i = 1; i < given->count; i++) {
        const char *path = given->paths[i];
        /* With --each there may be thousands of volumes, so only their names are checked. */
        if (given->is_each && mv_ends_with(path, ".json"))
            return mv_fail(error, "%s: --each takes one scene, and then only volumes", path);
        if (!given->is_each && mv_is_scene(state->guard, path) != starts_with_scene)
            return mv_fail(error,
                           "%s: give only scenes, or only volumes; to put each volume into a "
                           "scene, add --each",
                           path);
    }
    return true;
}

/* Reads and keeps the scenes that come through a pipe, which cannot be read twice. The scene of
 * --each is kept too, since every request uses it. */
static bool keep_trees(argument_source *state, mv_error *error) {
    state->trees = mv_alloc(state->scene_count, sizeof(cJSON *), error);
    for (size_t i = 0; state->trees && i < state->scene_count; i++) {
        const char *path = state->given.paths[i];
        bool is_input = strcmp(path, "-") == 0;
        struct stat status;
        bool is_pipe =
            stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
        if (!is_input && !is_pipe && !state->given.is_each)
            continue;
        state->trees[i] = mv_json_read_file(state->guard, path, error);
        if (!state->trees[i])
            return mv_error_context(error, "%s", is_input ? "standard input" : path);
    }
    return state->trees != NULL;
}

mv_request_source *mv_source_from_arguments(mv_file_guard *guard, const mv_arguments *arguments,
                                            mv_error *error) {
    argument_source *state = mv_alloc(1, sizeof *state, error);
    if (!state)
        return NULL;
    *state = (argument_source){
        {next, rewind_source, .destroy = destroy}, .guard = guard, .given = *arguments};
    if (count_scenes(state, error) && keep_trees(state, error))
        return &state->base;
    destroy(&state->base);
    return NULL;
}
