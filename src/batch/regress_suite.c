#include "batch/regress_suite.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum { PICTURES_DIFFER = 1 };

static mv_file_guard *guard_of(const mv_suite *suite) {
    return suite->rules.options->options.context.shared.guard;
}

static mv_pending_case *case_of(mv_suite *suite, const mv_job *job) {
    return &suite->pending[job->index / (suite->shard.count ? suite->shard.count : 1) %
                           MV_JOBS_AT_ONCE];
}

static bool load(void *user, mv_job *job, int threads) {
    mv_suite *suite = user;
    return mv_case_load(case_of(suite, job), &suite->rules, job, threads);
}

static bool inspect(void *user, const mv_job *job, const mv_png_format *format, const uint8_t *rows,
                    mv_error *error) {
    mv_suite *suite = user;
    return mv_case_judge(case_of(suite, job), &suite->rules, job,
                         &(mv_picture){*format, .rows = rows}, error);
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* The name of the test whose reference or scene has this path. */
static char *name_of(const mv_suite *suite, const char *path, mv_error *error) {
    char *stem = mv_path_stem(path, error);
    char *name = stem ? mv_path_beside(suite->has_one_folder ? "" : path, stem, error) : NULL;
    free(stem);
    return name;
}

/* A file in the folder of results. Each ".." in the test's name becomes "__", so that the path
 * cannot lead out of that folder. */
static char *result_path(const mv_suite *suite, const char *name, const char *ending,
                         mv_error *error) {
    char *path = mv_format(error, "%s/%s%s", suite->results, name, ending);
    for (char *up = path ? path + strlen(suite->results) : NULL; up && (up = strstr(up, "/../"));)
        up[1] = up[2] = '_';
    return path;
}

/* Writes the result and the difference of a test that failed, and removes any others that an
 * earlier run has left of the test. */
static bool write_results(const mv_suite *suite, const mv_test_case *test, mv_error *error) {
    static const char *const endings[] = {
        [MV_SHOWN_RESULT] = ".result.png", [MV_SHOWN_DIFFERENCE] = ".diff.png"};
    bool ok = true;
    for (int shown = MV_SHOWN_RESULT; ok && shown <= MV_SHOWN_DIFFERENCE; shown++) {
        char *path = result_path(suite, test->name, endings[shown], error);
        if (!path)
            return false;
        if (mv_verdict_fails(test->verdict) && test->pngs[shown])
            ok = mv_write_file(guard_of(suite), path, &mv_png_output, test->pngs[shown],
                               test->png_sizes[shown], error);
        else if (access(path, F_OK) == 0)
            ok = mv_output_check(guard_of(suite), path, &mv_png_output, error) &&
                 (unlink(path) == 0 || mv_fail_errno(error, errno, "cannot remove %s", path));
        free(path);
    }
    return ok;
}

/* Announces a finished case, and moves it to the report. */
static bool add_case(mv_suite *suite, mv_test_case *test, mv_ended_test ended, mv_error *error) {
    mv_test_report *report = &suite->report;
    ended.test = test;
    if (!mv_reserve(&report->cases, &suite->case_capacity, report->count + 1, sizeof *test,
                    error) ||
        !suite->announce(suite->user, &ended, error))
        return false;
    report->cases[report->count++] = *test;
    *test = (mv_test_case){0};
    return true;
}

static bool end_case(mv_suite *suite, mv_pending_case *pending, const mv_job *job,
                     mv_error *error) {
    mv_test_case *test = &pending->test;
    if (job->status == MV_JOB_FAILED) {
        free(test->message);
        test->verdict = MV_TEST_ERROR;
        if (!(test->message = mv_format(error, "%s", job->error.message)))
            return false;
    }
    int code = job->status == MV_JOB_FAILED      ? (int)job->error.fault
               : mv_verdict_fails(test->verdict) ? PICTURES_DIFFER
                                                 : 0;
    suite->exit_code = code > suite->exit_code ? code : suite->exit_code;
    suite->has_unread_scene |= !job->output;
    test->name = name_of(suite, job->output ? job->output : job->input ? job->input : "", error);
    test->seconds =
        (job->times.load_ms + job->times.prepare_ms + job->render_ms + job->encode_ms) / 1000;
    const char *changes = pending->changes.text;
    mv_ended_test ended = {.scene = job->input,
                           .reference = job->output,
                           .comparison = pending->is_compared ? &pending->comparison : NULL,
                           .data_changes = changes && *changes ? changes : NULL,
                           .remarks = &job->remarks};
    return test->name &&
           (!job->remarks.count || (test->remarks = mv_remarks_text(&job->remarks, error))) &&
           (!suite->results || write_results(suite, test, error)) &&
           add_case(suite, test, ended, error);
}

static bool finish(void *user, const mv_job *job) {
    mv_suite *suite = user;
    mv_pending_case *pending = case_of(suite, job);
    suite->is_cut_short = !end_case(suite, pending, job, &suite->error);
    mv_pending_case_release(pending);
    return !suite->is_cut_short;
}

/* The queue has named the references of all shards, so only the first reports the others. Nobody
 * knows those of a scene that could not be read. */
static bool add_orphans(mv_suite *suite, mv_job_queue *queue, mv_error *error) {
    if (suite->shard.index || suite->has_unread_scene || suite->exit_code == MV_MACHINE_FAILED)
        return true;
    mv_path_list orphans = {0};
    bool ok = mv_list_orphans(guard_of(suite), suite->targets, suite->target_count,
                              &queue->output_set, &orphans, error);
    for (size_t i = 0; ok && i < orphans.count; i++) {
        mv_test_case test = {.verdict = MV_TEST_ORPHAN};
        ok = (test.name = name_of(suite, orphans.paths[i], error)) &&
             (test.message =
                  mv_format(error, "no scene has the reference %s; remove it", orphans.paths[i])) &&
             add_case(suite, &test,
                      (mv_ended_test){.reference = orphans.paths[i], .remarks = &(mv_remarks){0}},
                      error);
        mv_test_case_release(&test);
    }
    mv_path_list_release(&orphans);
    return ok;
}

/* Sets `has_one_folder`, and refuses a folder of results that holds scenes, where the results would
 * be taken for references. */
static bool check_folders(mv_suite *suite, mv_error *error) {
    const char *first = suite->scenes.paths[0];
    suite->has_one_folder = true;
    for (size_t i = 0; i < suite->scenes.count; i++) {
        const char *path = suite->scenes.paths[i];
        bool is_same = folder_length(path) == folder_length(first) &&
                       strncmp(path, first, folder_length(first)) == 0;
        suite->has_one_folder &= is_same;
        if (!suite->results || (i && is_same))
            continue;
        char *folder = mv_path_beside(path, ".", error);
        bool ok = folder && (mv_folder_identity(folder) != mv_folder_identity(suite->results) ||
                             mv_fail(error, "--results %s holds scenes; name a folder of its own",
                                     suite->results));
        free(folder);
        if (!ok)
            return false;
    }
    return true;
}

bool mv_suite_run(mv_suite *suite, mv_error *error) {
    const mv_job_options *options = suite->rules.options;
    if (!mv_list_scenes(&options->options.context, suite->targets, suite->target_count,
                        &suite->scenes, error) ||
        !check_folders(suite, error))
        return false;
    mv_arguments arguments = {suite->scenes.paths, suite->scenes.count, .output = "{name}.png",
                              .frames_output = "{name}-{frame}.png",
                              .is_output_beside_scene = true};
    if (options->turntable)
        arguments.output = arguments.frames_output;
    mv_job_queue queue = {mv_source_from_arguments(guard_of(suite), &arguments, error), options,
                          .shard = suite->shard, .sides = suite->reports,
                          .use = suite->rules.updates ? MV_OUTPUTS_UPDATED : MV_OUTPUTS_COMPARED};
    suite->report.title = suite->target_count == 1 ? suite->targets[0] : "mvrender test";
    bool ok = queue.source && mv_job_queue_preflight(&queue, error) &&
              mv_pipeline_run(&queue, &(mv_job_callbacks){finish, inspect, load, suite}, error) &&
              !suite->is_cut_short && add_orphans(suite, &queue, error);
    mv_job_queue_release(&queue);
    if (suite->is_cut_short)
        *error = suite->error;
    return ok;
}

void mv_suite_release(mv_suite *suite) {
    for (size_t i = 0; i < suite->report.count; i++)
        mv_test_case_release(&suite->report.cases[i]);
    for (size_t i = 0; i < MV_COUNT(suite->pending); i++)
        mv_pending_case_release(&suite->pending[i]);
    mv_path_list_release(&suite->scenes);
    free(suite->report.cases);
    *suite = (mv_suite){0};
}
