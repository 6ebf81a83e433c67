#include "batch/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "batch/animation.h"
#include "renderer/quick_look.h"
#include "scene/panels.h"
#include "json/text.h"

static char *title_of(const mv_request *request, mv_error *error) {
    const char *name = request->volumes || request->is_inline ? ""
                       : strcmp(request->path, "-") == 0      ? "standard input"
                                                              : request->path;
    return mv_format(error, "%s%s%s%s%s", request->place ? request->place : "",
                     request->place && *name ? ": " : "", name, request->subject ? " with " : "",
                     request->subject ? request->subject : "");
}

bool mv_sequence_error_context(const mv_sequence *sequence, int frame, mv_error *error) {
    if (sequence->frames.frames && frame >= 0)
        mv_error_prefix(error, "frame %d", frame);
    if (*sequence->title)
        mv_error_prefix(error, "%s", sequence->title);
    return false;
}

static cJSON *read_tree(const mv_request *request, const mv_job_options *options, mv_error *error) {
    /* Only the first request keeps its headers in the volume cache. The preflight reads the later
     * requests too, and the cache would take a header that is acquired twice for one that jobs
     * share, and keep it. */
    if (request->volumes)
        return mv_quick_look(&(mv_quick_look_request){request->volumes, request->volume_count,
                                                      options->set, options->kinds, NULL},
                             &options->options.context, request->index == 0, error);
    if (options->kinds.count) {
        mv_error_set(error, MV_BAD_INPUT,
                     "--as is for a quick look at volumes; in a scene, give the volume a key such "
                     "as \"as\": \"ct\"");
        return NULL;
    }
    if (!request->tree)
        return mv_json_read_file(options->options.context.shared.guard, request->path, error);
    cJSON *tree = cJSON_Duplicate(request->tree, true);
    if (!tree)
        mv_fail_memory(error, sizeof *tree);
    return tree;
}

static bool read_frames(mv_sequence *sequence, const mv_request *request, mv_error *error) {
    cJSON *subject = request->subject ? cJSON_CreateObject() : NULL;
    const mv_overrides overrides[] = {
        request->set, {sequence->options->set, "", "--set"}, {subject, "", "--each"}};
    bool ok =
        !request->subject || mv_add_file_name(subject, "volumes.0.file", request->subject, error);
    cJSON *tree = ok ? read_tree(request, sequence->options, error) : NULL;
    if (tree && sequence->options->is_sheet && !mv_make_sheet(tree, error)) {
        cJSON_Delete(tree);
        tree = NULL;
    }
    ok = tree && mv_frames_create(&sequence->frames, tree, request->volumes ? "" : sequence->path,
                                  overrides, MV_COUNT(overrides), error);
    cJSON_Delete(subject);
    sequence->frames.variables = request->row;
    sequence->frames.variables.input = sequence->input;
    sequence->frames.variables.index = request->index;
    int turns = sequence->options->turntable;
    sequence->start = sequence->frames.start;
    sequence->count = turns ? turns : sequence->frames.count;
    return ok && (!turns || !sequence->frames.frames ||
                  mv_fail(error, "a scene with frames cannot take --turntable; give the frames a "
                                 "key such as \"camera.azimuth\": [[0, 0], [100, 360]]"));
}

mv_sequence *mv_sequence_create(const mv_request *request, const mv_job_options *options,
                                mv_error *error) {
    mv_sequence *sequence = mv_alloc(1, sizeof *sequence, error);
    if (!sequence)
        return NULL;
    sequence->options = options;
    sequence->is_quick_look = request->volumes != NULL;
    sequence->list = request->list;
    sequence->has_subject = request->subject != NULL;
    atomic_init(&sequence->references, 1);
    pthread_mutex_init(&sequence->lock, NULL);
    sequence->path = mv_format(error, "%s", request->path);
    sequence->input = mv_format(error, "%s", request->subject ? request->subject : request->path);
    sequence->title = title_of(request, error);
    if (sequence->path && sequence->input && sequence->title &&
        (read_frames(sequence, request, error) || mv_sequence_error_context(sequence, -1, error)))
        return sequence;
    mv_sequence_release(sequence);
    return NULL;
}

mv_sequence *mv_sequence_retain(mv_sequence *sequence) {
    atomic_fetch_add(&sequence->references, 1);
    return sequence;
}

void mv_sequence_release(mv_sequence *sequence) {
    if (!sequence || atomic_fetch_sub(&sequence->references, 1) > 1)
        return;
    for (size_t i = 0; i < sequence->first_count; i++)
        mv_world_release(sequence->first[i].world);
    free(sequence->first);
    mv_world_release(sequence->recent);
    mv_frames_release(&sequence->frames);
    mv_remarks_release(&sequence->remarks);
    pthread_mutex_destroy(&sequence->lock);
    free(sequence->path);
    free(sequence->input);
    free(sequence->title);
    free(sequence);
}

bool mv_sequence_read_scene(const mv_sequence *sequence, int frame, mv_scene *scene,
                            mv_error *error) {
    const mv_job_options *options = sequence->options;
    if (!mv_frames_scene(options->options.context.shared.guard, &sequence->frames, frame, scene,
                         error))
        return false;
    scene->is_quick_look = sequence->is_quick_look;
    mv_apply_size(options, &scene->view);
    scene->render.is_exact |= options->is_exact;
    return true;
}

bool mv_sequence_read_subfigure(const mv_sequence *sequence, int frame, size_t index,
                                mv_scene *scene, mv_error *error) {
    mv_scene whole;
    *scene = (mv_scene){0};
    bool ok =
        mv_sequence_read_scene(sequence, frame, &whole, error) &&
        (index < mv_subfigure_count(&whole) || mv_fail(error, "panels: their number changes")) &&
        mv_subfigure_scene(scene, &whole, index, sequence->options->options.context.shared.guard,
                           error);
    mv_scene_release(&whole);
    return ok;
}

bool mv_sequence_shares_first_world(const mv_sequence *sequence, int frame) {
    return mv_frames_differ_only_in_view(&sequence->frames, sequence->start, frame);
}
