#include "batch/regress_suite.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"
#include "json/text.h"

enum { PICTURES_DIFFER = 1 };

static int is_json(const struct dirent *entry) {
    return entry->d_name[0] != '.' && mv_ends_with(entry->d_name, ".json");
}

/* Transfer functions and the like are JSON too. A file that cannot be parsed counts as a scene, so
 * that a broken scene fails its test and is not silently left out. */
static bool find_if_scene(const mv_suite *suite, const char *path, bool *is_scene,
                          mv_error *error) {
    static const char *const keys[] = {"volumes", "image", "camera", "render", "frames", "slices"};
    char reference[PATH_MAX];
    snprintf(reference, sizeof reference, "%.*s.png", (int)(strrchr(path, '.') - path), path);
    *is_scene = access(reference, F_OK) == 0;
    if (*is_scene || mv_ends_with(path, ".vp.json"))
        return true;
    cJSON *tree = mv_json_read_file(suite->options->options.context.shared.guard, path, error);
    if (!tree && error->fault != MV_BAD_INPUT)
        return mv_error_context(error, "%s", path);
    *is_scene = !tree;
    for (size_t i = 0; i < MV_COUNT(keys); i++)
        *is_scene |= cJSON_HasObjectItem(tree, keys[i]);
    cJSON_Delete(tree);
    return true;
}

static bool add_scene(mv_suite *suite, const char *name, mv_error *error) {
    char *path = mv_format(error, "%s%s%s", suite->folder,
                           mv_ends_with(suite->folder, "/") ? "" : "/", name);
    bool is_scene, ok = path && find_if_scene(suite, path, &is_scene, error);
    if (ok && is_scene) {
        suite->scenes[suite->scene_count++] = path;
        return true;
    }
    if (ok)
        mv_warn(&suite->options->options.context, "%s is not a scene, and is left out", path);
    free(path);
    return ok;
}

static bool list_scenes(mv_suite *suite, mv_error *error) {
    struct dirent **entries;
    int count = mv_input_folder(suite->options->options.context.shared.guard, suite->folder,
                                &entries, is_json, versionsort, error);
    if (count < 0)
        return mv_error_context(error, "%s", suite->folder);
    suite->scenes = mv_alloc((size_t)count, sizeof *suite->scenes, error);
    bool ok = suite->scenes != NULL;
    for (int i = 0; i < count; i++) {
        ok = ok && add_scene(suite, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return ok && (suite->scene_count ||
                  mv_fail(error, "%s: there is no scene (*.json) in this folder", suite->folder));
}

static mv_test_case *case_of(mv_suite *suite, const mv_job *job) {
    return &suite->pending[job->index / (suite->shard.count ? suite->shard.count : 1) %
                           MV_JOBS_AT_ONCE];
}

static bool keep_picture(mv_test_case *test, int shown, const mv_picture *picture,
                         mv_error *error) {
    test->pngs[shown] =
        mv_png_encode(&picture->format, picture->rows, &test->png_sizes[shown], error);
    return test->pngs[shown] != NULL;
}

static bool keep_pictures(mv_test_case *test, const mv_picture *reference, const mv_picture *result,
                          const mv_comparison *found, mv_error *error) {
    mv_picture difference;
    bool ok = mv_difference_picture(reference, result, found, &difference, error) &&
              keep_picture(test, MV_SHOWN_DIFFERENCE, &difference, error) &&
              keep_picture(test, MV_SHOWN_REFERENCE, reference, error) &&
              keep_picture(test, MV_SHOWN_RESULT, result, error);
    mv_picture_release(&difference);
    return ok;
}

static bool compare_with_reference(const mv_suite *suite, mv_test_case *test,
                                   const mv_picture *reference, const mv_picture *result,
                                   mv_error *error) {
    mv_comparison found;
    if (!mv_compare(reference, result, &suite->tolerance,
                    MV_WITH_THREADS(&suite->options->options.context, 1), &found, error))
        return false;
    int made_with = reference->format.pixel_revision, ours = result->format.pixel_revision;
    bool is_other = made_with && made_with != ours, is_equal = found.pixels == 0;
    if (suite->updates)
        test->verdict = is_equal && made_with == ours ? MV_TEST_PASSED : MV_TEST_UPDATED;
    else if (!found.passes)
        test->verdict = is_other ? MV_TEST_OTHER_REVISION : MV_TEST_DIFFERS;
    if (is_equal && !is_other)
        return true;
    char summary[MV_COMPARISON_TEXT_BYTES] = "the pixels are the same";
    if (!is_equal)
        mv_comparison_describe(&found, summary);
    test->message = is_other ? mv_format(error,
                                         "the reference is of pixel revision %d, and this mvrender "
                                         "draws revision %d; %s",
                                         made_with, ours, summary)
                             : mv_format(error, "%s", summary);
    return test->message && (is_equal || !suite->keeps_pictures ||
                             keep_pictures(test, reference, result, &found, error));
}

static bool record_missing_reference(const mv_suite *suite, mv_test_case *test, const char *path,
                                     const mv_picture *result, mv_error *error) {
    test->verdict = suite->updates ? MV_TEST_UPDATED : MV_TEST_MISSING;
    test->message = suite->updates
                        ? mv_format(error, "the reference is new")
                        : mv_format(error, "there is no reference %s; --update writes it", path);
    return test->message &&
           (!suite->keeps_pictures || keep_picture(test, MV_SHOWN_RESULT, result, error));
}

static bool inspect(void *user, const mv_job *job, const mv_png_format *format, const uint8_t *rows,
                    mv_error *error) {
    mv_suite *suite = user;
    mv_test_case *test = case_of(suite, job);
    mv_picture result = {*format, .rows = rows}, reference = {0};
    bool is_there = access(job->output, F_OK) == 0;
    bool ok = is_there && mv_picture_read(suite->options->options.context.shared.guard, &reference,
                                          job->output, error)
                  ? compare_with_reference(suite, test, &reference, &result, error)
                  : (!is_there || (suite->updates && error->fault == MV_BAD_INPUT)) &&
                        record_missing_reference(suite, test, job->output, &result, error);
    mv_picture_release(&reference);
    return ok && (test->verdict != MV_TEST_UPDATED ||
                  mv_png_write(job->output, format, rows,
                               MV_WITH_THREADS(&suite->options->options.context, 1), error));
}

/* Completes the job's case, and moves it to the report. */
static bool add_case(mv_suite *suite, const mv_job *job, mv_error *error) {
    mv_test_report *report = &suite->report;
    mv_test_case *test = case_of(suite, job);
    if (job->status == MV_JOB_FAILED) {
        free(test->message);
        test->verdict = MV_TEST_ERROR;
        if (!(test->message = mv_format(error, "%s", job->error.message)))
            return false;
    }
    test->name = mv_path_stem(job->output ? job->output : job->input ? job->input : "", error);
    test->seconds =
        (job->times.load_ms + job->times.prepare_ms + job->render_ms + job->encode_ms) / 1000;
    if (!test->name ||
        !mv_reserve(&report->cases, &suite->case_capacity, report->count + 1, sizeof *test, error))
        return false;
    report->cases[report->count++] = *test;
    *test = (mv_test_case){0};
    return true;
}

static bool finish(void *user, const mv_job *job) {
    mv_suite *suite = user;
    suite->is_cut_short = !add_case(suite, job, &suite->error);
    if (suite->is_cut_short)
        return false;
    const mv_test_case *test = &suite->report.cases[suite->report.count - 1];
    int code = job->status == MV_JOB_FAILED      ? (int)job->error.fault
               : mv_verdict_fails(test->verdict) ? PICTURES_DIFFER
                                                 : 0;
    suite->exit_code = code > suite->exit_code ? code : suite->exit_code;
    suite->announce(test);
    return true;
}

bool mv_suite_run(mv_suite *suite, mv_error *error) {
    if (!list_scenes(suite, error))
        return false;
    mv_arguments arguments = {suite->scenes, suite->scene_count, .output = "{name}.png",
                              .frames_output = "{name}-{frame}.png",
                              .is_output_beside_scene = true};
    if (suite->options->turntable)
        arguments.output = arguments.frames_output;
    mv_job_queue queue = {
        mv_source_from_arguments(suite->options->options.context.shared.guard, &arguments, error),
        suite->options, .shard = suite->shard, .sides = suite->reports,
        .use = suite->updates ? MV_OUTPUTS_UPDATED : MV_OUTPUTS_COMPARED};
    suite->report.title = suite->folder;
    bool ok = queue.source && mv_job_queue_preflight(&queue, error) &&
              mv_pipeline_run(&queue, &(mv_job_callbacks){finish, inspect, suite}, error);
    mv_job_queue_release(&queue);
    if (suite->is_cut_short)
        *error = suite->error;
    return ok && !suite->is_cut_short;
}

static void release_cases(mv_test_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(cases[i].name);
        free(cases[i].message);
        for (int shown = 0; shown < MV_SHOWN_COUNT; shown++)
            free(cases[i].pngs[shown]);
    }
}

void mv_suite_release(mv_suite *suite) {
    release_cases(suite->report.cases, suite->report.count);
    release_cases(suite->pending, MV_COUNT(suite->pending));
    for (size_t i = 0; i < suite->scene_count; i++)
        free(suite->scenes[i]);
    free(suite->scenes);
    free(suite->report.cases);
    *suite = (mv_suite){0};
}
