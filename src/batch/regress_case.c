#include "batch/regress_case.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "batch/animation.h"
#include "batch/regress_baseline.h"

/* How far, of 255, a release may move a pixel of a scene that states its looks. */
enum { REVISION_TOLERANCE = 2 };

static const mv_context *context_of(const mv_test_rules *rules) {
    return &rules->options->options.context;
}

/* Reads the reference, if there is one, and parses its baseline, if it has one. --update takes a
 * damaged reference for none. */
static bool read_reference(mv_pending_case *pending, const mv_test_rules *rules, mv_job *job,
                           cJSON **baseline) {
    mv_picture *reference = &pending->reference;
    if (access(job->output, F_OK) != 0)
        return true;
    if (mv_picture_read(context_of(rules)->shared.guard, reference, job->output, &job->error) &&
        (!reference->baseline ||
         (*baseline = mv_baseline_parse(reference->baseline, &job->error)) ||
         mv_error_context(&job->error, "%s", job->output)))
        return true;
    mv_picture_release(reference);
    return rules->updates && job->error.fault == MV_BAD_INPUT;
}

static bool find_changes(mv_pending_case *pending, const cJSON *before, mv_error *error) {
    cJSON *now = mv_baseline_parse(pending->baseline, error);
    bool ok = now && mv_find_data_changes(before, now, &pending->changes, error);
    cJSON_Delete(now);
    return ok;
}

/* If a job loads only without the stored guess, that guess is damaged. */
static bool load_job(mv_job *job, const mv_auto_choices *choices, int threads) {
    if (mv_job_load(job, choices, threads))
        return true;
    if (choices && cJSON_IsObject(choices->guess) && job->error.fault == MV_BAD_INPUT &&
        mv_job_load(job, NULL, threads))
        return mv_baseline_fail_damaged(&job->error) ||
               mv_error_context(&job->error, "%s", job->output);
    return false;
}

bool mv_case_load(mv_pending_case *pending, const mv_test_rules *rules, mv_job *job, int threads) {
    cJSON *before = NULL;
    mv_auto_choices choices = {0};
    mv_scene stated = {0};
    bool ok =
        read_reference(pending, rules, job, &before) &&
        (mv_sequence_read_scene(job->sequence, job->frame, &stated, &job->error) ||
         mv_sequence_error_context(job->sequence, job->frame, &job->error)) &&
        (!before || rules->updates ||
         mv_baseline_choices(before, &stated, &choices, &pending->keeps_choices, &job->error) ||
         mv_error_context(&job->error, "%s", job->output)) &&
        load_job(job, pending->keeps_choices ? &choices : NULL, threads) &&
        (pending->baseline = mv_baseline_of(job->figure, &stated, &job->error)) &&
        (!before || find_changes(pending, before, &job->error));
    pending->shows_nothing_on_purpose = ok && !job->figure->world->plan.layer_count;
    mv_animation_appearances_release(&choices.appearances);
    cJSON_Delete(before);
    mv_scene_release(&stated);
    return ok;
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

static bool has_changed_data(const mv_pending_case *pending) {
    return pending->changes.text && *pending->changes.text;
}

/* New choices would hide a change of the data from the pixels, so the change itself then fails. */
static bool hides_changed_data(const mv_pending_case *pending) {
    return has_changed_data(pending) && !pending->keeps_choices;
}

static bool is_of_other_revision(const mv_picture *reference) {
    return reference->format.pixel_revision &&
           reference->format.pixel_revision != MV_PIXEL_REVISION;
}

static mv_verdict verdict_of(const mv_pending_case *pending, const mv_test_rules *rules) {
    const mv_picture *reference = &pending->reference;
    const mv_comparison *found = &pending->comparison;
    if (!pending->is_compared)
        return rules->updates ? MV_TEST_UPDATED : MV_TEST_MISSING;
    if (rules->updates)
        return found->pixels == 0 && reference->format.pixel_revision == MV_PIXEL_REVISION &&
                       reference->baseline && strcmp(reference->baseline, pending->baseline) == 0
                   ? MV_TEST_PASSED
                   : MV_TEST_UPDATED;
    if (pending->changes.has_new_nonfinite || hides_changed_data(pending))
        return MV_TEST_DIFFERS;
    bool is_earlier =
        is_of_other_revision(reference) && reference->format.pixel_revision < MV_PIXEL_REVISION;
    if (found->passes || (is_earlier && found->largest <= REVISION_TOLERANCE))
        return MV_TEST_PASSED;
    return is_of_other_revision(reference) && !has_changed_data(pending) ? MV_TEST_OTHER_REVISION
                                                                         : MV_TEST_DIFFERS;
}

/* Whether there is more to say than that the test has passed. */
static bool needs_message(const mv_pending_case *pending) {
    return pending->test.verdict != MV_TEST_PASSED || pending->comparison.pixels != 0 ||
           has_changed_data(pending) || !pending->reference.baseline ||
           is_of_other_revision(&pending->reference);
}

static void put_comparison(FILE *to, const mv_pending_case *pending, const mv_test_rules *rules) {
    const mv_picture *reference = &pending->reference;
    char summary[MV_COMPARISON_TEXT_BYTES] = "the pixels are the same";
    if (pending->comparison.pixels != 0)
        mv_comparison_describe(&pending->comparison, summary);
    if (is_of_other_revision(reference))
        fprintf(to, "the reference is of pixel revision %d, and this mvrender draws revision %d; ",
                reference->format.pixel_revision, MV_PIXEL_REVISION);
    fputs(summary, to);
    if (has_changed_data(pending))
        fprintf(to, "; the data has changed: %s", pending->changes.text);
    if (rules->updates)
        return;
    if (hides_changed_data(pending))
        fputs("; the scene has changed too, so its ranges and camera were chosen anew", to);
    if (pending->test.verdict == MV_TEST_PASSED && !reference->baseline)
        fputs("; run --update, so that the reference records its data too", to);
    else if (pending->test.verdict == MV_TEST_PASSED && is_of_other_revision(reference))
        fputs("; run --update to bring it up to date", to);
}

static bool write_message(mv_pending_case *pending, const mv_test_rules *rules, const mv_job *job,
                          mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return false;
    if (pending->test.verdict == MV_TEST_EMPTY)
        fputs("the picture is empty, and would guard nothing; mend the scene, or hide its volumes "
              "if it is meant to show none",
              builder.stream);
    else if (pending->is_compared)
        put_comparison(builder.stream, pending, rules);
    else if (rules->updates)
        fputs("the reference is new", builder.stream);
    else
        fprintf(builder.stream, "there is no reference %s; --update writes it", job->output);
    return (pending->test.message = mv_string_builder_close(&builder, error)) != NULL;
}

static bool keep_what_differs(mv_pending_case *pending, const mv_picture *result, mv_error *error) {
    if (!pending->is_compared)
        return keep_picture(&pending->test, MV_SHOWN_RESULT, result, error);
    return (pending->comparison.pixels == 0 && !mv_verdict_fails(pending->test.verdict)) ||
           keep_pictures(&pending->test, &pending->reference, result, &pending->comparison, error);
}

bool mv_case_judge(mv_pending_case *pending, const mv_test_rules *rules, const mv_job *job,
                   const mv_picture *result, mv_error *error) {
    const mv_context *context = MV_WITH_THREADS(context_of(rules), 1);
    mv_test_case *test = &pending->test;
    if (pending->reference.rows &&
        !(pending->is_compared = mv_compare(&pending->reference, result, &rules->tolerance, context,
                                            &pending->comparison, error)))
        return false;
    test->verdict = verdict_of(pending, rules);
    if (job->is_empty && !pending->shows_nothing_on_purpose && test->verdict != MV_TEST_DIFFERS)
        test->verdict = MV_TEST_EMPTY;
    mv_png_format format = result->format;
    format.baseline = pending->baseline;
    bool ok = (!needs_message(pending) || write_message(pending, rules, job, error)) &&
              (!rules->keeps_pictures || keep_what_differs(pending, result, error)) &&
              (test->verdict != MV_TEST_UPDATED ||
               mv_png_write(job->output, &format, result->rows, context, error));
    mv_picture_release(&pending->reference);
    return ok;
}

void mv_test_case_release(mv_test_case *test) {
    free(test->name);
    free(test->message);
    free(test->remarks);
    for (int shown = 0; shown < MV_SHOWN_COUNT; shown++)
        free(test->pngs[shown]);
    *test = (mv_test_case){0};
}

void mv_pending_case_release(mv_pending_case *pending) {
    mv_test_case_release(&pending->test);
    mv_picture_release(&pending->reference);
    free(pending->baseline);
    free(pending->changes.text);
    *pending = (mv_pending_case){0};
}
