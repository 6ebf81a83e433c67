/* The request source for a command's arguments. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/path_list.h"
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
    size_t done;        /* how many requests have been made */
    /* For the last row of a table: the paths with their variables expanded, and its place. */
    mv_path_list expanded;
    char *place;
} argument_source;

static bool is_study(const mv_arguments *given) {
    return given->is_each || given->table;
}

/* A study has a row for each job: those of its table, or the volumes of --each. */
static size_t request_count(const argument_source *state) {
    const mv_arguments *given = &state->given;
    if (is_study(given))
        return given->table ? given->table->row_count - 1 : given->count - state->scene_count;
    return state->scene_count ? state->scene_count : 1;
}

static bool take_row(argument_source *state, size_t row, mv_request *request, mv_error *error) {
    const mv_arguments *given = &state->given;
    mv_path_list_release(&state->expanded);
    free(state->place);
    request->list = given->table->path;
    request->place = state->place =
        mv_format(error, "%s: line %d", request->list, given->table->rows[row].line);
    request->row.input = given->paths[0];
    bool ok = state->place && mv_table_fill(given->table, row, &request->row, error);
    for (size_t i = 0; ok && i < given->count; i++) {
        char *path = mv_expand_input(given->paths[i], &request->row, error);
        bool is_dash = path && strcmp(path, "-") == 0 && strcmp(given->paths[i], "-") != 0;
        ok = path && mv_path_list_add(&state->expanded, is_dash ? "." : "", path, error);
        free(path);
    }
    return ok || (state->place && mv_error_context(error, "%s", state->place));
}

static bool next(mv_request_source *source, mv_request *request, mv_error *error) {
    argument_source *state = (argument_source *)source;
    const mv_arguments *given = &state->given;
    *request = (mv_request){.output = given->output, .frames_output = given->frames_output};
    if (state->done == request_count(state))
        return true;
    size_t at = state->done++;
    if (given->table && !take_row(state, at + 1, request, error))
        return false;
    char *const *paths = given->table ? state->expanded.paths : given->paths;
    if (state->scene_count) {
        size_t scene = is_study(given) ? 0 : at;
        request->path = paths[scene];
        request->tree = state->trees[scene];
        request->subject = given->is_each ? paths[at + 1] : NULL;
    } else {
        request->volumes = given->is_each ? &paths[at] : paths;
        request->volume_count = given->is_each ? 1 : given->count;
        request->path = request->volumes[0];
    }
    request->output_origin = given->is_output_beside_scene ? request->path : "";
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
    mv_path_list_release(&state->expanded);
    free(state->place);
    free(state);
}

static bool count_scenes(argument_source *state, mv_error *error) {
    const mv_arguments *given = &state->given;
    bool starts_with_scene = mv_is_scene(state->guard, given->paths[0]);
    state->scene_count = !starts_with_scene ? 0 : given->is_each ? 1 : given->count;
    if (given->is_each && state->scene_count == given->count)
        return mv_fail(error, "--each needs volumes after the scene");
    if (given->table && (given->is_each || state->scene_count > 1))
        return mv_fail(error, "--table takes one scene, or the volumes of one quick look%s",
                       given->is_each ? ", and no --each" : "");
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
 * a study is kept too, since every request uses it. */
static bool keep_trees(argument_source *state, mv_error *error) {
    state->trees = mv_alloc(state->scene_count, sizeof(cJSON *), error);
    for (size_t i = 0; state->trees && i < state->scene_count; i++) {
        const char *path = state->given.paths[i];
        bool is_input = strcmp(path, "-") == 0;
        struct stat status;
        bool is_pipe =
            stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
        bool is_shared = state->given.is_each || (state->given.table && !strchr(path, '{'));
        if (!is_input && !is_pipe && !is_shared)
            continue;
        state->trees[i] = mv_json_read_file(state->guard, path, error);
        if (!state->trees[i])
            return mv_error_context(error, "%s", is_input ? "standard input" : path);
    }
    return state->trees != NULL;
}

/* Braces that name no variable would fail every row alike, so they are reported once. */
static bool check_variables(const argument_source *state, mv_error *error) {
    const mv_arguments *given = &state->given;
    mv_variables row;
    if (!given->table || !mv_table_fill(given->table, 0, &row, error))
        return !given->table;
    row = mv_variables_for_checks(&row);
    for (size_t i = 0; i < given->count; i++) {
        char *path = mv_expand_input(given->paths[i], &row, error);
        if (!path)
            return mv_error_context(error, "%s", given->paths[i]);
        free(path);
    }
    if (!state->scene_count || !state->trees[0])
        return true;
    cJSON *tree = cJSON_Duplicate(state->trees[0], true);
    bool ok = tree ? mv_expand_variables(tree, given->paths[0], &row, error)
                   : mv_fail_memory(error, sizeof *tree);
    cJSON_Delete(tree);
    return ok || mv_error_context(error, "%s", given->paths[0]);
}

mv_request_source *mv_source_from_arguments(mv_file_guard *guard, const mv_arguments *arguments,
                                            mv_error *error) {
    argument_source *state = mv_alloc(1, sizeof *state, error);
    if (!state)
        return NULL;
    *state = (argument_source){
        {next, rewind_source, .destroy = destroy}, .guard = guard, .given = *arguments};
    if (count_scenes(state, error) && keep_trees(state, error) && check_variables(state, error))
        return &state->base;
    destroy(&state->base);
    return NULL;
}
