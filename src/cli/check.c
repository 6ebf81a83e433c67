/* mvrender check */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/memory.h"
#include "base/output.h"
#include "cli/commands.h"
#include "renderer/figure.h"
#include "scene/frames.h"
#include "json/json.h"
#include "json/text.h"

/* The errors found in one scene. */
typedef struct {
    mv_options *options;
    const char *title;
    int frame;     /* the frame being checked; -1 in a scene without frames */
    size_t count;  /* of errors, including repeated ones */
    void *printed; /* the messages printed so far, as a tsearch tree */
} findings;

static int compare_messages(const void *a, const void *b) {
    return strcmp(a, b);
}

/* Prints an error once, however many frames have it. */
static void report(void *user, const mv_error *error) {
    findings *found = user;
    found->count++;
    if (tfind(error->message, &found->printed, compare_messages))
        return;
    char *copy = strdup(error->message);
    if (copy && !tsearch(copy, &found->printed, compare_messages))
        free(copy);
    mv_error placed = *error;
    if (found->frame >= 0)
        mv_error_prefix(&placed, "frame %d", found->frame);
    mv_error_prefix(&placed, "%s", found->title);
    mv_print_message(placed.message);
    if ((int)error->fault > found->options->exit_code)
        found->options->exit_code = (int)error->fault;
}

/* Makes the scene's world and figure, which finds every error that drawing would. This takes the
 * scene over, leaving zeros. */
static bool load(const mv_context *context, mv_scene *scene, mv_error *error) {
    mv_figure *figure = mv_figure_load(context, scene, NULL, error);
    bool ok = figure != NULL;
    if (ok && context->log_fn)
        mv_figure_explain_emptiness(figure, false, context);
    mv_figure_destroy(figure);
    return ok;
}

/* Moves a volume into a scene of its own, without its mask and `color_by`, which refer to other
 * volumes. */
static bool isolate(mv_scene *alone, mv_scene *scene, size_t index, mv_error *error) {
    if (!mv_scene_create(alone, 1, error))
        return false;
    alone->unit_mm = scene->unit_mm > 0 ? scene->unit_mm : 1;
    mv_scene_volume *from = &scene->volumes[index], *to = &alone->volumes[alone->volume_count++];
    *to = *from;
    *from = (mv_scene_volume){.clipping.mask = to->clipping.mask, .color_by = to->color_by};
    to->clipping.mask = (mv_scene_mask){0};
    to->color_by = (mv_scene_color_by){0};
    to->is_visible = true;
    /* Nothing is guessed for a scene without JSON, so what is left open gets plain defaults. */
    if (to->mode == MV_MODE_AUTO || (to->mode == MV_MODE_ISOSURFACE && !to->isovalues.count))
        to->mode = to->labels.is_given ? MV_MODE_LABELS : MV_MODE_COMPOSITE;
    return true;
}

static bool is_readable(const mv_file_guard *guard, const char *path, mv_error *error) {
    return mv_guard_lets_read(guard, path, error) &&
           (access(path, R_OK) == 0 || mv_fail_errno(error, errno, "cannot open"));
}

/* Gives the error of an item that was loaded by itself that item's place in its list. */
static void renumber(mv_error *error, const char *list, size_t index) {
    mv_error own = *error;
    char place[16];
    size_t length = (size_t)snprintf(place, sizeof place, "%s[0]", list);
    bool has_place = strncmp(own.message, place, length) == 0;
    mv_error_set(error, own.fault, "%s[%zu]%s%s", list, index, has_place ? "" : ": ",
                 own.message + (has_place ? length : 0));
}

/* Loads one volume by itself, so that no other volume's error hides this one's. */
static bool check_volume_alone(const mv_job_options *job, mv_scene *scene, size_t index,
                               mv_error *error) {
    const mv_scene_volume *volume = &scene->volumes[index];
    if (volume->has_error)
        return !volume->file ||
               is_readable(job->options.context.shared.guard, volume->file, error) ||
               mv_error_context(error, "volumes[%zu]: %s", index, volume->file);
    mv_scene alone;
    mv_context silent = job->options.context;
    silent.log_fn = NULL;
    if (isolate(&alone, scene, index, error) && load(&silent, &alone, error))
        return true;
    renumber(error, "volumes", index);
    return false;
}

/* As check_volume_alone. */
static bool check_geometry_alone(const mv_job_options *job, mv_scene *scene, size_t index,
                                 mv_error *error) {
    mv_scene alone = {0};
    mv_scene_geometry *item = &scene->geometry[index];
    mv_context silent = job->options.context;
    silent.log_fn = NULL;
    if (item->has_error)
        return true;
    bool ok =
        mv_scene_create(&alone, 0, error) && (alone.geometry = mv_alloc(1, sizeof *item, error));
    if (ok) {
        alone.geometry[alone.geometry_count++] = *item;
        *item = (mv_scene_geometry){.color_by = item->color_by};
        alone.geometry->color_by = (mv_scene_color_by){0};
        ok = load(&silent, &alone, error);
    }
    mv_scene_release(&alone);
    if (!ok)
        renumber(error, "geometry", index);
    return ok;
}

/* Reports each volume's and each geometry's own error. Afterwards the scene can only be released.
 */
static void check_volumes(findings *found, mv_scene *scene) {
    mv_error error;
    for (size_t v = 0; v < scene->volume_count; v++)
        if (!check_volume_alone(&found->options->job, scene, v, &error))
            report(found, &error);
    for (size_t g = 0; g < scene->geometry_count; g++)
        if (!check_geometry_alone(&found->options->job, scene, g, &error))
            report(found, &error);
}

/* Reads the scene, and reports every error in its keys. Release the scene whether or not this
 * worked. It has no volumes if the reading was cut short, as by a lack of memory. */
static bool check_keys(findings *found, mv_scene *scene, const cJSON *tree, const char *path) {
    mv_error error;
    if (mv_scene_from_json(scene, tree,
                           &(mv_json_source){found->options->job.options.context.shared.guard, path,
                                             report, .user = found},
                           &error))
        return true;
    if (*error.message)
        report(found, &error);
    if (error.fault != MV_BAD_INPUT) {
        mv_scene_release(scene);
        *scene = (mv_scene){0};
    }
    return false;
}

static void check_tree(findings *found, const cJSON *tree, const char *path) {
    const mv_job_options *job = &found->options->job;
    mv_scene scene;
    mv_error error;
    bool has_valid_keys = check_keys(found, &scene, tree, path);
    if (job->size[0])
        memcpy(scene.view.image.size, job->size, sizeof job->size);
    if (!has_valid_keys) {
        check_volumes(found, &scene);
    } else if (!load(&job->options.context, &scene, &error)) {
        size_t before = found->count;
        if (error.fault == MV_BAD_INPUT && check_keys(found, &scene, tree, path))
            check_volumes(found, &scene);
        if (found->count == before) /* the error is about the scene as a whole */
            report(found, &error);
    }
    mv_scene_release(&scene);
}

/* A frame with the same JSON as the frame before is passed over. Frames are compared as text, since
 * cJSON_Compare would take exponential time. */
static void check_frames(findings *found, const mv_frames *frames) {
    char *last = NULL;
    for (int position = 0; position < frames->count; position++) {
        int frame = mv_frame_at(frames, position);
        found->frame = frames->frames ? frame : -1;
        mv_error error;
        cJSON *tree = mv_frames_tree(frames, frame, &error);
        char *text = tree ? cJSON_PrintUnformatted(tree) : NULL;
        if (tree && !text)
            mv_fail_memory(&error, 0);
        if (!text)
            report(found, &error);
        else if (!last || strcmp(text, last) != 0)
            check_tree(found, tree, frames->path);
        cJSON_Delete(tree);
        free(last);
        if (!(last = text))
            break;
    }
    free(last);
}

/* `row` has the cells of a table's row, or is zeros. */
static void check_scene(mv_options *options, const char *path, const char *title,
                        mv_variables row) {
    findings found = {options, title, .frame = -1};
    const mv_overrides set = {options->job.set, "", "--set"};
    mv_frames frames = {0};
    mv_error error;
    cJSON *tree = mv_json_read_file(options->job.options.context.shared.guard, path, &error);
    if (tree && mv_frames_create(&frames, tree, path, &set, 1, &error)) {
        frames.variables = row;
        frames.variables.input = path;
        check_frames(&found, &frames);
    } else {
        report(&found, &error);
        mv_scene scene = {0};
        if (frames.frames) /* the error is in `frames`, so the files' names are not known */
            check_keys(&found, &scene, frames.tree, path);
        mv_scene_release(&scene);
    }
    if (!found.count)
        mv_print_line(stdout, "%s: ok", found.title);
    mv_frames_release(&frames);
    tdestroy(found.printed, free);
}

static bool check_rows(mv_options *options, const char *path, const mv_table *table,
                       mv_error *error) {
    for (size_t r = 1; r < table->row_count; r++) {
        char title[MV_MESSAGE_BYTES];
        snprintf(title, sizeof title, "%s: line %d: %s", table->path, table->rows[r].line, path);
        mv_variables row = {.index = (int)r - 1};
        if (!mv_table_fill(table, r, &row, error))
            return mv_error_context(error, "%s: line %d", table->path, table->rows[r].line);
        check_scene(options, path, title, row);
    }
    return true;
}

bool mv_command_check(mv_options *options, mv_error *error) {
    if (!options->argument_count)
        return mv_fail(error, "check needs a scene: mvrender check SCENE.json");
    mv_table table = {0};
    bool ok = !options->table || mv_table_read(&table, options->job.options.context.shared.guard,
                                               options->table, error);
    for (int i = 0; ok && i < options->argument_count; i++) {
        const char *path = options->arguments[i];
        if (!options->table)
            check_scene(options, path, strcmp(path, "-") == 0 ? "standard input" : path,
                        (mv_variables){0});
        ok = check_rows(options, path, &table, error) && mv_flush_standard_output(error);
    }
    mv_table_release(&table);
    return ok;
}
