#include "batch/regress_report.h"

#include <string.h>

#include "base/output.h"
#include "batch/markup.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *const mv_verdict_names[] = {
    "passed", "updated", "orphan", "different", "empty", "missing", "other revision", "error",
};

size_t mv_report_count(const mv_test_report *report, mv_verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += report->cases[i].verdict == verdict;
    return count;
}

void mv_report_summarise(const mv_test_report *report, char text[MV_SUMMARY_BYTES]) {
    int used =
        snprintf(text, MV_SUMMARY_BYTES, "%zu passed", mv_report_count(report, MV_TEST_PASSED));
    for (mv_verdict verdict = MV_TEST_PASSED + 1; verdict < MV_VERDICT_COUNT; verdict++)
        if (mv_report_count(report, verdict))
            used += snprintf(text + used, (size_t)(MV_SUMMARY_BYTES - used), ", %zu %s",
                             mv_report_count(report, verdict), mv_verdict_names[verdict]);
}

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite"

static void put_junit_case(FILE *to, const mv_test_report *report, const mv_test_case *test) {
    fputs("    <testcase", to);
    mv_put_attribute(to, "classname", report->title);
    mv_put_attribute(to, "name", test->name);
    fprintf(to, " time=\"%.3f\">", test->seconds);
    bool fails = mv_verdict_fails(test->verdict);
    const char *element = test->verdict == MV_TEST_ERROR    ? "error"
                          : fails                           ? "failure"
                          : test->verdict == MV_TEST_ORPHAN ? "skipped"
                                                            : "system-out";
    if (fails || test->message) {
        fprintf(to, "<%s", element);
        if (fails) {
            mv_put_attribute(to, "type", mv_verdict_names[test->verdict]);
            mv_put_attribute(to, "message", test->message);
        }
        fputc('>', to);
        mv_put_markup_text(to, test->message);
        fprintf(to, "</%s>", element);
    }
    if (test->remarks) {
        fputs("<system-err>", to);
        mv_put_markup_text(to, test->remarks);
        fputs("</system-err>", to);
    }
    fputs("</testcase>\n", to);
}

static void put_junit(FILE *to, const mv_test_report *report) {
    size_t errors = mv_report_count(report, MV_TEST_ERROR), failed = 0;
    double seconds = 0;
    for (size_t i = 0; i < report->count; i++) {
        failed += mv_verdict_fails(report->cases[i].verdict);
        seconds += report->cases[i].seconds;
    }
    fputs(JUNIT_START, to);
    mv_put_attribute(to, "name", report->title);
    fprintf(to, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            report->count, failed - errors, errors, mv_report_count(report, MV_TEST_ORPHAN),
            seconds);
    for (size_t i = 0; i < report->count; i++)
        put_junit_case(to, report, &report->cases[i]);
    fputs("  </testsuite>\n</testsuites>\n", to);
}

static void put_base64(FILE *to, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', to);
    }
}

static const char style[] =
    ".pictures { display: grid; grid-template-columns: repeat(3, 1fr); gap: .8em }\n"
    "figure { margin: 0; min-width: 0 }\n"
    "img { image-rendering: pixelated }\n";

static void put_pictures(FILE *to, const mv_test_case *test) {
    static const char *const captions[] = {"Reference", "Result", "Difference"};
    fputs("<div class=\"pictures\">\n", to);
    for (int shown = 0; shown < MV_SHOWN_COUNT; shown++) {
        fprintf(to, "<figure><figcaption>%s%s</figcaption>", captions[shown],
                !test->pngs[shown]             ? ": none"
                : shown == MV_SHOWN_DIFFERENCE ? ", from red (least) to yellow (most)"
                                               : "");
        if (test->pngs[shown]) {
            fprintf(to, "<img alt=\"%s\" src=\"data:image/png;base64,", captions[shown]);
            put_base64(to, test->pngs[shown], test->png_sizes[shown]);
            fputs("\">", to);
        }
        fputs("</figure>\n", to);
    }
    fputs("</div>\n", to);
}

static void put_html_case(FILE *to, const mv_test_case *test) {
    mv_begin_entry(to, &(mv_page_entry){mv_verdict_fails(test->verdict)   ? MV_ENTRY_FAILED
                                        : test->verdict == MV_TEST_ORPHAN ? MV_ENTRY_DOUBTFUL
                                                                          : MV_ENTRY_GOOD,
                                        mv_verdict_names[test->verdict], test->name, test->message,
                                        test->remarks});
    if (test->pngs[MV_SHOWN_RESULT])
        put_pictures(to, test);
    mv_end_entry(to);
}

static void put_html(FILE *to, const mv_test_report *report) {
    char summary[MV_SUMMARY_BYTES];
    mv_report_summarise(report, summary);
    mv_begin_page(to, "mvrender test", report->title, summary, style);
    for (int fails = 1; fails >= 0; fails--)
        for (size_t i = 0; i < report->count; i++)
            if (mv_verdict_fails(report->cases[i].verdict) == fails)
                put_html_case(to, &report->cases[i]);
    fputs("</html>\n", to);
}

static bool write_report(mv_file_guard *guard, const mv_test_report *report,
                         void put(FILE *, const mv_test_report *), const char *path,
                         const mv_output_kind *kind, mv_error *error) {
    mv_output output;
    if (!mv_output_open(guard, &output, path, kind, error))
        return false;
    put(output.stream, report);
    return mv_output_commit(&output, error);
}

bool mv_report_remove_old(mv_file_guard *guard, const char *path, mv_error *error) {
    static const mv_output_kind junit = {.start = JUNIT_START}, page = {.start = MV_PAGE_START};
    char real[PATH_MAX];
    struct stat status;
    mv_error refusal; /* it comes again when the report is written */
    if (!path || mv_output_is_stream(path) || !realpath(path, real) || stat(real, &status) != 0 ||
        !(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
        (mv_output_holds_other(path, &junit) && mv_output_holds_other(path, &page)) ||
        (guard && !mv_guard_lets_write(guard, path, &refusal)))
        return true;
    return unlink(real) == 0 || errno == ENOENT ||
           mv_fail_errno(error, errno, "cannot remove the old report %s", path);
}

bool mv_report_write_junit(mv_file_guard *guard, const mv_test_report *report, const char *path,
                           mv_error *error) {
    return write_report(guard, report, put_junit, path, &mv_junit_output, error);
}

bool mv_report_write_html(mv_file_guard *guard, const mv_test_report *report, const char *path,
                          mv_error *error) {
    return write_report(guard, report, put_html, path, &mv_html_output, error);
}
