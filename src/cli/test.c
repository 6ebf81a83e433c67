/* mvrender test DIR */
#include "batch/regress_suite.h"
#include "cli/commands.h"

static void announce(const mv_test_case *test) {
    mv_print_line(stderr, "%-9s %s%s%s", mv_verdict_names[test->verdict], test->name,
                  test->message ? ": " : "", test->message ? test->message : "");
}

static void announce_failure(const mv_test_case *test) {
    if (mv_verdict_fails(test->verdict))
        announce(test);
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

bool mv_command_test(mv_options *options, mv_error *error) {
    if (options->argument_count != 1)
        return mv_fail(error, "test takes one folder of scenes and their PNGs: mvrender test DIR");
    options->job.is_exact = true;
    mv_suite suite = {.folder = options->arguments[0],
                      .options = &options->job,
                      .shard = options->shard,
                      .tolerance = options->tolerance,
                      .updates = options->updates,
                      .keeps_pictures = options->html != NULL,
                      .reports = {{{"--junit", options->junit, .kind = &mv_junit_output},
                                   {"--html", options->html, .kind = &mv_html_output}}},
                      .announce = options->is_quiet ? announce_failure : announce};
    bool ok = mv_choose_devices(&options->job, error) && mv_suite_run(&suite, error);
    if (ok && (suite.exit_code || !options->is_quiet))
        print_summary(&suite.report);
    ok = ok &&
         (!options->junit || mv_report_write_junit(options->job.options.context.shared.guard,
                                                   &suite.report, options->junit, error)) &&
         (!options->html || mv_report_write_html(options->job.options.context.shared.guard,
                                                 &suite.report, options->html, error));
    options->exit_code = suite.exit_code;
    mv_suite_release(&suite);
    return ok;
}
