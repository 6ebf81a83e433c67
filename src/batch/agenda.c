#include "batch/agenda.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/guard.h"
#include "base/output.h"
#include "base/text.h"
#include "batch/inputs.h"
#include "batch/template.h"

/* Naming a job takes some system calls, which must not delay the refusal of too many. */
enum { NAMED_BEFORE_COUNTING = 10000 };

static bool blame_place(const mv_agenda *agenda, mv_error *error) {
    if (agenda->order.place)
        mv_error_prefix(error, "%s", agenda->order.place);
    return false;
}

static const char *pattern_of(const mv_order *order, const mv_job *job) {
    return job->series->frames.frames && order->frames_output ? order->frames_output
                                                              : order->output;
}

static bool name_output(const mv_agenda *agenda, mv_job *job) {
    const mv_order *order = &agenda->order;
    const char *pattern = pattern_of(order, job);
    mv_template_values values = {job->series->input, job->index, job->frame};
    char *name = mv_template_expand(pattern, &values, &job->error);
    bool is_standard = strcmp(pattern, "-") == 0;
    if (name)
        job->output = mv_path_beside(is_standard ? "" : order->output_origin, name, &job->error);
    free(name);
    if (job->output && order->is_output_listed &&
        !mv_guard_lets_name_output(agenda->options->options.context.shared.guard, job->output,
                                   &job->error))
        return mv_error_context(&job->error, "output %s", job->output);
    job->is_to_stream = job->output && mv_output_is_stream(job->output);
    if (is_standard && agenda->output_user)
        return mv_fail(&job->error, "the picture and %s cannot both go to standard output",
                       agenda->output_user);
    return job->output != NULL;
}

/* The first order's series is kept from the survey, so that a lone scene is read once. */
static mv_series *series_of_order(mv_agenda *agenda, mv_error *error) {
    agenda->order.is_first = agenda->index == 0;
    if (!agenda->order.is_first)
        return mv_series_create(&agenda->order, agenda->options, error);
    mv_series *series = agenda->first;
    agenda->first = NULL;
    if (!series)
        series = mv_series_create(&agenda->order, agenda->options, error);
    if (series && agenda->is_surveying)
        agenda->first = mv_series_retain(series);
    return series;
}

/* False after the last order. One that cannot be read leaves no series. */
static bool take_order(mv_agenda *agenda, mv_error *error) {
    mv_series_release(agenda->series);
    agenda->series = NULL;
    agenda->frames_done = 0;
    if (!agenda->source->next(agenda->source, &agenda->order, error))
        agenda->order.path = NULL;
    else if (agenda->order.path)
        agenda->series = series_of_order(agenda, error);
    else
        return false;
    agenda->order_count += agenda->is_surveying;
    return true;
}

static int frames_left(const mv_agenda *agenda) {
    return agenda->series ? agenda->series->count - agenda->frames_done : 0;
}

/* The next job of any shard. An order that cannot be read makes one job. */
static bool make_job(mv_agenda *agenda, mv_job *job) {
    *job = (mv_job){.index = agenda->index, .status = MV_JOB_FAILED};
    if (!frames_left(agenda) && !take_order(agenda, &job->error))
        return false;
    agenda->index++;
    const mv_order *order = &agenda->order;
    if (order->path)
        job->input = mv_format(&job->error, "%s", order->subject ? order->subject : order->path);
    if (!agenda->series)
        return true;
    job->series = mv_series_retain(agenda->series);
    job->frame = agenda->series->start + agenda->frames_done++;
    if (job->input && (agenda->use == MV_OUTPUTS_UNUSED || name_output(agenda, job) ||
                       blame_place(agenda, &job->error)))
        job->status = MV_JOB_DUE;
    return true;
}

static bool is_in_shard(const mv_agenda *agenda, const mv_job *job) {
    return !agenda->shard.count || job->index % agenda->shard.count == agenda->shard.index;
}

/* An empty file is what a script's `touch`, or a power cut, leaves. */
static bool is_skipped(const mv_agenda *agenda, const mv_job *job) {
    struct stat status;
    return agenda->skips_existing && !job->is_to_stream && stat(job->output, &status) == 0 &&
           status.st_size;
}

static bool has_references(const mv_agenda *agenda) {
    return agenda->use == MV_OUTPUTS_COMPARED || agenda->use == MV_OUTPUTS_UPDATED;
}

static bool fail_repeated(const mv_agenda *agenda, const mv_job *job, mv_error *error) {
    if (has_references(agenda))
        return mv_fail(error,
                       "%s and an earlier scene would both have the reference %s; rename one",
                       job->series->input, job->output);
    if (job->frame > job->series->start && !strstr(pattern_of(&agenda->order, job), "{frame"))
        return mv_fail(error, "all %d frames would be written to %s; put {frame} in the name",
                       job->series->count, job->output);
    return mv_fail(error,
                   "%s would be written to %s, as an earlier job is; tell them apart with "
                   "{name}, {dir} or {index} in the name",
                   agenda->order.place ? "it" : job->series->input, job->output);
}

static bool claim_output(mv_agenda *agenda, mv_job *job) {
    if (job->status != MV_JOB_DUE || !job->output)
        return true;
    mv_destination wanted = mv_destination_of(job->output);
    const mv_side_output *side = mv_side_output_at(&agenda->sides, wanted);
    if (side) {
        mv_error_set(&job->error, MV_BAD_INPUT, "%s would be written to %s, %s; name another file",
                     side->option, wanted.path ? job->output : side->path,
                     has_references(agenda) ? "which is a reference" : "as a picture is");
        return blame_place(agenda, &job->error);
    }
    if (job->is_to_stream)
        return true;
    bool is_kept = agenda->use == MV_OUTPUTS_COMPARED || is_skipped(agenda, job), is_new;
    if (wanted.file && !is_kept && agenda->is_surveying && is_in_shard(agenda, job))
        agenda->doubts_picture |= mv_output_holds_other(job->output, &mv_png_output);
    /* Equal pictures that are done may have been made hard links, to save room. */
    if (is_kept || has_references(agenda))
        wanted.file = 0;
    return mv_claim(&agenda->claims, wanted, &is_new, &job->error) &&
           (is_new || fail_repeated(agenda, job, &job->error) || blame_place(agenda, &job->error));
}

static bool learn_inputs(mv_agenda *agenda, mv_job *job) {
    const mv_series *series = job->series;
    if (!series || agenda->is_surveyed)
        return true;
    bool is_first = job->frame == series->start;
    if (agenda->opens_headers && (is_first || series->frames.frames))
        return mv_expect_all_files(agenda->options->options.context.shared.guard, &series->frames,
                                   job->frame, &agenda->opened, &job->error);
    return !is_first || mv_expect_named_files(agenda->options->options.context.shared.guard,
                                              &series->frames, &job->error);
}

/* Goes through the orders once, and back to the first. After `most_named` jobs it only counts each
 * order's further frames, and then *is_whole is false. */
static bool survey(mv_agenda *agenda, int most_named, bool *is_whole, mv_error *error) {
    agenda->total = agenda->order_count = 0;
    *is_whole = true;
    for (mv_job job; make_job(agenda, &job);) {
        bool ok = claim_output(agenda, &job) && learn_inputs(agenda, &job);
        agenda->total += is_in_shard(agenda, &job);
        mv_job_release(&job);
        if (!ok) {
            *error = job.error;
            return false;
        }
        if (agenda->index > most_named && frames_left(agenda)) {
            agenda->index += frames_left(agenda);
            agenda->frames_done = agenda->series->count;
            *is_whole = false;
        }
        if (agenda->index > MV_MOST_JOBS)
            return mv_fail(error, "that makes more than %d pictures, the limit for one command",
                           MV_MOST_JOBS);
    }
    mv_hashes_release(&agenda->claims);
    agenda->source->rewind(agenda->source);
    agenda->index = 0;
    return true;
}

static bool doubts_side_output(const mv_agenda *agenda) {
    for (size_t i = 0; i < MV_MOST_SIDE_OUTPUTS; i++) {
        const mv_side_output *side = &agenda->sides.all[i];
        if (side->path && side->kind && mv_output_holds_other(side->path, side->kind))
            return true;
    }
    return false;
}

/* Reading every header ahead of time would delay each long run. It is done only if an output would
 * replace a file with other content, which some header may name as its data. A lone picture is
 * written after its job has read them anyway. */
static bool survey_all(mv_agenda *agenda, mv_error *error) {
    bool is_whole;
    if (!survey(agenda, NAMED_BEFORE_COUNTING, &is_whole, error) ||
        (!is_whole && !survey(agenda, MV_MOST_JOBS, &is_whole, error)))
        return false;
    bool is_lone = agenda->total == 1 && !agenda->shard.count;
    agenda->opens_headers = (agenda->doubts_picture && !is_lone) || doubts_side_output(agenda);
    bool ok = !agenda->opens_headers || survey(agenda, MV_MOST_JOBS, &is_whole, error);
    agenda->opens_headers = false;
    return ok;
}

bool mv_agenda_survey(mv_agenda *agenda, mv_error *error) {
    if (!mv_side_outputs_claim(&agenda->sides, error))
        return false;
    if (agenda->source->rewind) {
        agenda->is_surveying = true;
        agenda->is_surveyed = survey_all(agenda, error);
        agenda->is_surveying = false;
        if (!agenda->is_surveyed)
            return false;
    } else {
        agenda->opens_headers = doubts_side_output(agenda);
    }
    for (size_t i = 0; i < MV_MOST_SIDE_OUTPUTS; i++) {
        const mv_side_output *side = &agenda->sides.all[i];
        if (side->path && !mv_output_check(agenda->options->options.context.shared.guard,
                                           side->path, side->kind, error))
            return mv_error_context(error, "%s", side->option);
    }
    return true;
}

bool mv_agenda_next(mv_agenda *agenda, mv_job *job) {
    for (; make_job(agenda, job); mv_job_release(job)) {
        /* Also after a survey, which may have been unable to read a scene. */
        if (!claim_output(agenda, job) || !learn_inputs(agenda, job))
            job->status = MV_JOB_FAILED;
        if (!is_in_shard(agenda, job))
            continue;
        if (job->status != MV_JOB_DUE || agenda->use != MV_OUTPUTS_WRITTEN)
            return true;
        if (is_skipped(agenda, job)) {
            job->status = MV_JOB_SKIPPED;
        } else if (!mv_output_check(agenda->options->options.context.shared.guard, job->output,
                                    &mv_png_output, &job->error)) {
            blame_place(agenda, &job->error);
            job->status = MV_JOB_FAILED;
        }
        return true;
    }
    return false;
}

void mv_agenda_release(mv_agenda *agenda) {
    mv_series_release(agenda->series);
    mv_series_release(agenda->first);
    mv_hashes_release(&agenda->claims);
    mv_hashes_release(&agenda->opened);
    if (agenda->source)
        agenda->source->destroy(agenda->source);
    *agenda = (mv_agenda){0};
}
