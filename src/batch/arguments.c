/* The scenes that a command's arguments ask for. */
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
    size_t scene_count; /* they come first */
    cJSON **trees;      /* of those that are read only once; else NULL */
    size_t done;
} argument_source;

static bool next(mv_request_source *source, mv_request *request, mv_error *error) {
    (void)error;
    argument_source *it = (argument_source *)source;
    const mv_arguments *given = &it->given;
    size_t at = it->done + (given->is_each ? it->scene_count : 0);
    *request = (mv_request){.output = given->output, .frames_output = given->frames_output};
    if (at >= given->count)
        return true;
    if (it->scene_count) {
        size_t scene = given->is_each ? 0 : at;
        request->path = given->paths[scene];
        request->tree = it->trees[scene];
        request->subject = given->is_each ? given->paths[at] : NULL;
    } else {
        request->path = given->paths[at];
        request->volumes = &given->paths[at];
        request->volume_count = given->is_each ? 1 : given->count;
    }
    request->output_origin = given->is_output_beside_scene ? request->path : "";
    it->done += request->volumes ? request->volume_count : 1;
    return true;
}

static void start_over(mv_request_source *source) {
    ((argument_source *)source)->done = 0;
}

static void destroy(mv_request_source *source) {
    argument_source *it = (argument_source *)source;
    for (size_t i = 0; it->trees && i < it->scene_count; i++)
        cJSON_Delete(it->trees[i]);
    free(it->trees);
    free(it);
}

static bool count_scenes(argument_source *it, mv_error *error) {
    const mv_arguments *given = &it->given;
    bool starts_with_scene = mv_is_scene(it->guard, given->paths[0]);
    it->scene_count = !starts_with_scene ? 0 : given->is_each ? 1 : given->count;
    if (given->is_each && it->scene_count == given->count)
        return mv_fail(error, "--each needs volumes after the scene");
    for (size_t i = 1; i < given->count; i++) {
        const char *path = given->paths[i];
        /* Thousands of subjects are not opened just to see what they are. */
        if (given->is_each && mv_ends_with(path, ".json"))
            return mv_fail(error, "%s: --each takes one scene, and then only volumes", path);
        if (!given->is_each && mv_is_scene(it->guard, path) != starts_with_scene)
            return mv_fail(error,
                           "%s: give only scenes, or only volumes; to put each volume into a "
                           "scene, add --each",
                           path);
    }
    return true;
}

/* A pipe cannot be read twice, and the scene of --each need not be. */
static bool keep_trees(argument_source *it, mv_error *error) {
    it->trees = mv_alloc(it->scene_count, sizeof(cJSON *), error);
    for (size_t i = 0; it->trees && i < it->scene_count; i++) {
        const char *path = it->given.paths[i];
        bool is_input = strcmp(path, "-") == 0;
        struct stat status;
        bool is_pipe =
            stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
        if (!is_input && !is_pipe && !it->given.is_each)
            continue;
        it->trees[i] = mv_json_read_file(it->guard, path, error);
        if (!it->trees[i])
            return mv_error_context(error, "%s", is_input ? "standard input" : path);
    }
    return it->trees != NULL;
}

mv_request_source *mv_source_from_arguments(mv_file_guard *guard, const mv_arguments *arguments,
                                            mv_error *error) {
    argument_source *it = mv_alloc(1, sizeof *it, error);
    if (!it)
        return NULL;
    *it = (argument_source){{next, start_over, destroy}, .guard = guard, .given = *arguments};
    if (count_scenes(it, error) && keep_trees(it, error))
        return &it->base;
    destroy(&it->base);
    return NULL;
}
