/* mvrender test FOLDER|SCENE.json... */

#include "batch/regress_suite.h"
#include "cli/commands.h"
#include "cli/json_output.h"

static bool print_json(const mv_ended_test *ended, mv_error *error) {

    cJSON *root = cJSON_CreateObject();
    bool ok = mv_json_add_text(root, "name", ended->test->name) &&
              mv_json_add_text(root, "scene", ended->scene) &&
              mv_json_add_text(root, "reference", ended->reference) &&
              mv_json_add_text(root, "verdict", mv_verdict_names[ended->test->verdict]) &&
              mv_json_add_text(root, "message", ended->test->message) &&
              mv_json_add_text(root, "data_changes", ended->data_changes) &&
              mv_json_add_remarks(root, ended->remarks) &&
              mv_json_add_comparison(root, ended->comparison);
    return mv_print_json_line(root, ok, error);
}

static bool announce(void *user, const mv_ended_test *ended, mv_error *error) {
    const mv_options *options = user;
    const mv_test_case *test = ended->test;
    if (!options->is_quiet || test->verdict > MV_TEST_UPDATED)
        mv_print_line(stderr, "%-9s %s%s%s", mv_verdict_names[test->verdict], test->name,
                      test->message ? ": " : "", test->message ? test->message : "");
    return !options->wants_json || print_json(ended, error);
}

static void print_summary(const mv_test_report *report) {
    char summary[MV_SUMMARY_BYTES];
    mv_report_summarise(report, summary);
    mv_print_line(stderr, "%s", summary);
    if (mv_report_count(report, MV_TEST_OTHER_REVISION))
        mv_print_message(
            "pixels may change from one revision to the next; look at the pictures (--html), "
            "then run again with --update");
}

bool mv_remove_old_reports(const mv_options *options, mv_error *error) {
    mv_file_guard *guard = options->job.options.context.shared.guard;
    return mv_report_remove_old(guard, options->junit, error) &&
           mv_report_remove_old(guard, options->html, error);
}

bool mv_command_test(mv_options *options, mv_error *error) {
    mv_file_guard *guard = options->job.options.context.shared.guard;
    if (!options->argument_count)
        return mv_fail(
            error,
            "test needs folders of scenes and their PNGs, or single scenes: mvrender test DIR");
    if (options->wants_json &&
        (mv_is_standard_output(options->junit) || mv_is_standard_output(options->html)))
        return mv_fail(error, "--json and a report cannot both go to standard output");
    options->job.is_exact = true;
    mv_suite suite = {.targets = options->arguments,
                      .target_count = (size_t)options->argument_count,
                      .rules = {&options->job, options->tolerance, options->updates,
                                options->html || options->results},
                      .shard = options->shard,
                      .results = options->results,
                      .reports = {{{"--junit", options->junit, .kind = &mv_junit_output},
                                   {"--html", options->html, .kind = &mv_html_output},
                                   {"--json", .path = options->wants_json ? "-" : NULL}}},
                      .announce = announce,
                      .user = options};
    bool ok =
        (options->root || mv_confine_to_targets(guard, suite.targets, suite.target_count, error)) &&
        mv_remove_old_reports(options, error) && mv_choose_devices(&options->job, error) &&
        mv_suite_run(&suite, error);
    if (ok && (suite.exit_code || !options->is_quiet))
        print_summary(&suite.report);
    ok = ok &&
         (!options->junit || mv_report_write_junit(guard, &suite.report, options->junit, error)) &&
         (!options->html || mv_report_write_html(guard, &suite.report, options->html, error));
    options->exit_code = suite.exit_code;
    mv_suite_release(&suite);
    return ok;
}
