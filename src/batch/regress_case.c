#include "batch/regress_case.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "batch/animation.h"
#include "batch/regress_baseline.h"
#include "scene/panels.h"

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

/* Panels mostly share their data, so only the changes of the first panel that has any are given. */
static bool find_changes(mv_pending_case *pending, const cJSON *before, mv_error *error) {
    cJSON *now = mv_baseline_parse(pending->baseline, error);
    bool ok = now != NULL;
    mv_data_changes *all = &pending->changes;
    for (size_t i = 0; ok && mv_baseline_part(before, i) && mv_baseline_part(now, i); i++) {
        mv_data_changes own = {0};
        ok = mv_find_data_changes(mv_baseline_part(before, i), mv_baseline_part(now, i), &own,
                                  error);
        bool replaces =
            !all->text || !*all->text || (own.has_new_nonfinite && !all->has_new_nonfinite);
        free(replaces ? all->text : own.text);
        *all = replaces ? own : *all;
    }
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

/* The scene of each subfigure before any guess, and the choices that the reference has for it. */
typedef struct {
    mv_scene *scenes;
    mv_auto_choices *choices;
    size_t count;
} stated_figure;

static bool read_stated(stated_figure *stated, mv_job *job, mv_file_guard *guard) {
    mv_scene whole;
    bool ok = mv_sequence_read_scene(job->sequence, job->frame, &whole, &job->error);
    size_t count = mv_subfigure_count(&whole);
    ok = ok && (stated->scenes = mv_alloc(count, sizeof *stated->scenes, &job->error)) &&
         (stated->choices = mv_alloc(count, sizeof *stated->choices, &job->error));
    for (; ok && stated->count < count; stated->count++)
        ok = mv_subfigure_scene(&stated->scenes[stated->count], &whole, stated->count, guard,
                                &job->error);
    mv_scene_release(&whole);
    return ok || mv_sequence_error_context(job->sequence, job->frame, &job->error);
}

static bool read_choices(const stated_figure *stated, const cJSON *baseline, bool *suit,
                         mv_job *job) {
    *suit =
        mv_baseline_part(baseline, stated->count - 1) && !mv_baseline_part(baseline, stated->count);
    for (size_t i = 0; *suit && i < stated->count; i++)
        if (!mv_baseline_choices(mv_baseline_part(baseline, i), &stated->scenes[i],
                                 &stated->choices[i], suit, &job->error))
            return mv_error_context(&job->error, "%s", job->output);
    return true;
}

bool mv_case_load(mv_pending_case *pending, const mv_test_rules *rules, mv_job *job, int threads) {
    cJSON *before = NULL;
    stated_figure stated = {0};
    bool ok = read_reference(pending, rules, job, &before) &&
              read_stated(&stated, job, context_of(rules)->shared.guard) &&
              (!before || rules->updates ||
               read_choices(&stated, before, &pending->keeps_choices, job)) &&
              load_job(job, pending->keeps_choices ? stated.choices : NULL, threads) &&
              (pending->baseline = mv_baseline_of(job->figure, stated.scenes, &job->error)) &&
              (!before || find_changes(pending, before, &job->error));
    pending->shows_nothing_on_purpose = ok;
    for (size_t i = 0; i < stated.count; i++) {
        pending->shows_nothing_on_purpose &=
            ok && !job->figure->subfigures[i].world->plan.layer_count;
        mv_animation_appearances_release(&stated.choices[i].appearances);
        mv_scene_release(&stated.scenes[i]);
    }
    free(stated.scenes);
    free(stated.choices);
    cJSON_Delete(before);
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
