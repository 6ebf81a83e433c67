/* mvrender check */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "batch/production.h"
#include "cli/commands.h"
#include "scene/json.h"
#include "scene/json_text.h"

typedef struct {
    const mv_job_options *job;
    const char *scene; /* the one at hand, as messages name it */
    size_t count;
    /* Each error is held back until the next, since the command must return the last. Its fault is
     * the worst so far. */
    mv_error *last;
} findings;

static void report(void *context, const mv_error *error) {
    findings *found = context;
    mv_fault worst = error->fault;
    if (found->count++) {
        mv_say(found->last->message);
        worst = found->last->fault > worst ? found->last->fault : worst;
    }
    mv_error_set(found->last, worst, "%s", error->message);
    mv_error_prefix(found->last, "%s", found->scene);
}

static void say_nothing(const char *message) {
    (void)message;
}

/* The scene stays the caller's. */
static bool load(const mv_job_options *job, const mv_scene *scene, mv_note_fn *note,
                 mv_error *error) {
    mv_production work = {.scene = *scene, .threads = job->options.threads, .note = note};
    bool ok = mv_production_load(&work, error);
    work.scene = (mv_scene){0};
    mv_production_release(&work);
    return ok;
}

/* Loads a volume as a scene of its own, so that no other's error hides its own. */
static bool load_alone(const mv_job_options *job, const mv_scene *scene, size_t index,
                       mv_error *error) {
    mv_scene_volume volume = scene->volumes[index];
    if (volume.is_unsound)
        return !volume.file || access(volume.file, R_OK) == 0 ||
               mv_fail_errno(error, errno, "volumes[%zu]: %s: cannot open", index, volume.file);
    volume.is_visible = true;
    volume.cuts.mask = (mv_scene_mask){0};
    volume.color_by = (mv_scene_color_by){0};
    mv_scene alone = mv_default_scene;
    alone.unit_mm = scene->unit_mm > 0 ? scene->unit_mm : 1;
    alone.volumes = &volume;
    alone.volume_count = 1;
    mv_error own;
    if (load(job, &alone, say_nothing, &own))
        return true;
    static const char place[] = "volumes[0]";
    bool has_place = strncmp(own.message, place, strlen(place)) == 0;
    mv_error_set(error, own.fault, "volumes[%zu]%s%s", index, has_place ? "" : ": ",
                 own.message + (has_place ? strlen(place) : 0));
    return false;
}

static void check_volumes(findings *found, const mv_scene *scene) {
    mv_error error;
    for (size_t v = 0; v < scene->volume_count; v++)
        if (!load_alone(found->job, scene, v, &error))
            report(found, &error);
}

static void check_tree(findings *found, const cJSON *tree, const char *path) {
    mv_scene scene;
    mv_error error;
    size_t before = found->count;
    if (!mv_scene_from_source(&scene, tree, &(mv_json_source){path, report, found}, &error)) {
        if (*error.message)
            report(found, &error);
        check_volumes(found, &scene);
    } else if (!load(found->job, &scene, mv_say, &error)) {
        check_volumes(found, &scene);
        if (found->count == before) /* it is about the scene as a whole */
            report(found, &error);
    }
    mv_scene_release(&scene);
}

static void check_scene(findings *found, const char *path) {
    size_t before = found->count;
    found->scene = strcmp(path, "-") == 0 ? "standard input" : path;
    mv_error error;
    cJSON *tree = mv_json_read_file(path, &error);
    if (tree)
        check_tree(found, tree, path);
    else
        report(found, &error);
    cJSON_Delete(tree);
    if (found->count == before)
        printf("%s: ok\n", found->scene);
}

bool mv_command_check(mv_options *options, mv_error *error) {
    if (!options->argument_count)
        return mv_fail(error, "check needs a scene: mvrender check SCENE.json");
    findings found = {.job = &options->job, .last = error};
    for (int i = 0; i < options->argument_count; i++)
        check_scene(&found, options->arguments[i]);
    return found.count == 0;
}
