#include "batch/job_queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/guard.h"
#include "base/input.h"
#include "base/output.h"
#include "base/text.h"
#include "batch/depfile.h"
#include "batch/frame_files.h"
#include "batch/template.h"
#include "image/png_stamp.h"

/* Naming a job's output takes some system calls, which must not delay the error for too many jobs.
 * So after this many jobs, the first preflight only counts frames. */
enum { NAMED_BEFORE_COUNTING = 10000 };

static bool add_place_context(const mv_job_queue *queue, mv_error *error) {
    if (queue->request.place)
        mv_error_prefix(error, "%s", queue->request.place);
    return false;
}

static const char *pattern_of(const mv_request *request, const mv_job *job) {
    return job->sequence->frames.frames && request->frames_output ? request->frames_output
                                                                  : request->output;
}

static bool name_output(const mv_job_queue *queue, mv_job *job) {
    const mv_request *request = &queue->request;
    const char *pattern = pattern_of(request, job);
    char time[MV_TIME_BYTES];
    mv_variables variables = mv_frames_variables(&job->sequence->frames, job->frame, time);
    char *name = mv_template_expand(pattern, &variables, &job->error);
    bool is_standard = strcmp(pattern, "-") == 0;
    if (name)
        job->output = mv_path_beside(is_standard ? "" : request->output_origin, name, &job->error);
    free(name);
    if (job->output && request->is_output_listed &&
        !mv_guard_lets_name_output(queue->options->options.context.shared.guard, job->output,
                                   &job->error))
        return mv_error_context(&job->error, "output %s", job->output);
    job->is_to_stream = job->output && mv_output_is_stream(job->output);
    if (is_standard && queue->stdout_option)
        return mv_fail(&job->error, "the picture and %s cannot both go to standard output",
                       queue->stdout_option);
    return job->output != NULL;
}

/* The first request's sequence is kept from the preflight, so that a lone scene is read only
 * once. */
static mv_sequence *sequence_of_request(mv_job_queue *queue, mv_error *error) {
    queue->request.index = queue->index;
    if (queue->index)
        return mv_sequence_create(&queue->request, queue->options, error);
    mv_sequence *sequence = queue->first;
    queue->first = NULL;
    if (!sequence)
        sequence = mv_sequence_create(&queue->request, queue->options, error);
    if (sequence && queue->is_in_preflight)
        queue->first = mv_sequence_retain(sequence);
    return sequence;
}

/* Moves on to the next request, or is false after the last. A request that cannot be read leaves
 * `sequence` NULL, and fills in the error. */
static bool take_request(mv_job_queue *queue, mv_error *error) {
    mv_sequence_release(queue->sequence);
    queue->sequence = NULL;
    queue->frames_done = 0;
    mv_recipe_maker_start_sequence(&queue->recipes);
    if (!queue->source->next(queue->source, &queue->request, error))
        queue->request.path = NULL;
    else if (queue->request.path)
        queue->sequence = sequence_of_request(queue, error);
    else
        return false;
    queue->request_count += queue->is_in_preflight;
    return true;
}

static int frames_left(const mv_job_queue *queue) {
    return queue->sequence ? queue->sequence->count - queue->frames_done : 0;
}

/* Makes the next job of any shard. A request that cannot be read makes one failed job. */
static bool make_job(mv_job_queue *queue, mv_job *job) {
    *job = (mv_job){.index = queue->index, .status = MV_JOB_FAILED};
    if (!frames_left(queue) && !take_request(queue, &job->error))
        return false;
    queue->index++;
    const mv_request *request = &queue->request;
    if (request->path)
        job->input =
            mv_format(&job->error, "%s", request->subject ? request->subject : request->path);
    if (!queue->sequence)
        return true;
    job->sequence = mv_sequence_retain(queue->sequence);
    job->frame = mv_frame_at(&queue->sequence->frames, queue->frames_done++);
    if (job->input && (queue->use == MV_OUTPUTS_UNUSED || name_output(queue, job) ||
                       add_place_context(queue, &job->error)))
        job->status = MV_JOB_DUE;
    return true;
}

static bool is_in_shard(const mv_job_queue *queue, const mv_job *job) {
    return !queue->shard.count || job->index % queue->shard.count == queue->shard.index;
}

static bool has_references(const mv_job_queue *queue) {
    return queue->use == MV_OUTPUTS_COMPARED || queue->use == MV_OUTPUTS_UPDATED;
}

static bool fail_repeated(const mv_job_queue *queue, const mv_job *job, mv_error *error) {
    if (has_references(queue))
        return mv_fail(error,
                       "%s and an earlier scene would both have the reference %s; rename one",
                       job->sequence->input, job->output);
    if (job->frame > job->sequence->start && !strstr(pattern_of(&queue->request, job), "{frame"))
        return mv_fail(error, "all %d frames would be written to %s; put {frame} in the name",
                       job->sequence->count, job->output);
    return mv_fail(error,
                   "%s would be written to %s, as an earlier job is; tell them apart with "
                   "{name}, {dir} or {index} in the name%s",
                   queue->request.place ? "it" : job->sequence->input, job->output,
                   queue->request.row.column_count ? ", or with a column that differs in every row"
                                                   : "");
}

/* Adds the job's output to the output set. Fails if an earlier job or a side output has the same
 * destination. */
static bool reserve_output(mv_job_queue *queue, mv_job *job) {
    if (job->status != MV_JOB_DUE || !job->output)
        return true;
    mv_destination wanted = mv_destination_of(job->output);
    const mv_side_output *side = mv_side_output_at(&queue->sides, wanted);
    if (side) {
        mv_error_set(&job->error, MV_BAD_INPUT, "%s would be written to %s, %s; name another file",
                     side->option, wanted.path ? job->output : side->path,
                     has_references(queue) ? "which is a reference" : "as a picture is");
        return add_place_context(queue, &job->error);
    }
    if (job->is_to_stream)
        return true;
    bool is_only_read = queue->use == MV_OUTPUTS_COMPARED, is_new;
    if (wanted.file && !is_only_read && queue->is_in_preflight && is_in_shard(queue, job))
        queue->replaces_other_content |= mv_output_holds_other(job->output, &mv_png_output);
    /* Finished pictures that are equal may have been hard-linked to save space, so only their paths
     * are compared. */
    if (queue->skips_existing || has_references(queue))
        wanted.file = 0;
    if (!mv_output_set_add(&queue->output_set, wanted, &is_new, &job->error))
        return false;
    /* A program that sends jobs through a pipe may refresh one picture again and again. */
    job->is_rewrite =
        !is_new && !queue->source->rewind &&
        (job->frame == job->sequence->start || wanted.path != queue->last_destination);
    queue->last_destination = wanted.path;
    return is_new || job->is_rewrite || fail_repeated(queue, job, &job->error) ||
           add_place_context(queue, &job->error);
}

static bool expect_file(void *guard, const char *path, mv_error *error) {
    return mv_input_expect(guard, path, error);
}

/* Registers the files that a job will read with the file guard, before an earlier job's output can
 * replace one. */
static bool register_inputs(mv_job_queue *queue, mv_job *job) {
    const mv_sequence *sequence = job->sequence;
    if (!sequence || queue->is_preflighted)
        return true;
    bool has_own_files = sequence->frames.frames || sequence->frames.has_own_worlds;
    mv_file_visitor visitor = {expect_file, queue->options->options.context.shared.guard,
                               .headers = queue->opens_headers ? &queue->recipes.headers : NULL};
    return !(job->frame == sequence->start || (queue->opens_headers && has_own_files)) ||
           mv_visit_frame_files(sequence, job->frame, &visitor, &job->error);
}

/* Goes through the requests once, and rewinds the source. After `most_named` jobs, the further
 * frames of each request are only counted, and *is_complete is then false. */
static bool preflight(mv_job_queue *queue, int most_named, bool *is_complete, mv_error *error) {
    queue->total = queue->request_count = 0;
    *is_complete = true;
    for (mv_job job; make_job(queue, &job);) {
        bool ok = reserve_output(queue, &job) && register_inputs(queue, &job);
        queue->total += is_in_shard(queue, &job);
        mv_job_release(&job);
        if (!ok) {
            *error = job.error;
            return false;
        }
        if (queue->index > most_named && frames_left(queue)) {
            queue->index += frames_left(queue);
            queue->frames_done = queue->sequence->count;
            *is_complete = false;
        }
        if (queue->index > MV_MAX_JOBS)
            return mv_fail(error, "that makes more than %d pictures, the limit for one command",
                           MV_MAX_JOBS);
    }
    mv_hash_set_release(&queue->output_set);
    queue->source->rewind(queue->source);
    queue->index = 0;
    return true;
}

static bool side_output_replaces_other(const mv_job_queue *queue) {
    for (size_t i = 0; i < MV_MAX_SIDE_OUTPUTS; i++) {
        const mv_side_output *side = &queue->sides.all[i];
        if (side->path && side->kind && mv_output_holds_other(side->path, side->kind))
            return true;
    }
    return false;
}

/* Reading every volume's header ahead of time would delay each long run. So the headers are read
 * only if an output would replace a file with content of another kind, which some header may name
 * as its data. A lone picture needs no such check, since its job reads the headers before it
 * writes. */
static bool preflight_all(mv_job_queue *queue, mv_error *error) {
    bool is_complete;
    if (!preflight(queue, NAMED_BEFORE_COUNTING, &is_complete, error) ||
        (!is_complete && !preflight(queue, MV_MAX_JOBS, &is_complete, error)))
        return false;
    bool is_lone = queue->total == 1 && !queue->shard.count;
    queue->opens_headers =
        (queue->replaces_other_content && !is_lone) || side_output_replaces_other(queue);
    bool ok = !queue->opens_headers || preflight(queue, MV_MAX_JOBS, &is_complete, error);
    queue->opens_headers = false;
    return ok;
}

bool mv_job_queue_preflight(mv_job_queue *queue, mv_error *error) {
    if (!mv_side_outputs_reserve(&queue->sides, error))
        return false;
    if (queue->source->rewind) {
        queue->is_in_preflight = true;
        queue->is_preflighted = preflight_all(queue, error);
        queue->is_in_preflight = false;
        if (!queue->is_preflighted)
            return false;
    } else {
        queue->opens_headers = side_output_replaces_other(queue);
    }
    for (size_t i = 0; i < MV_MAX_SIDE_OUTPUTS; i++) {
        const mv_side_output *side = &queue->sides.all[i];
        if (side->path && !mv_output_check(queue->options->options.context.shared.guard, side->path,
                                           side->kind, error))
            return mv_error_context(error, "%s", side->option);
    }
    return true;
}

/* Finds the job's recipe and its rule, and either skips it or checks that it may write. */
static bool check_job(mv_job_queue *queue, mv_job *job) {
    mv_file_guard *guard = queue->options->options.context.shared.guard;
    if (!job->is_to_stream)
        job->recipe = mv_recipe_of(&queue->recipes, job->sequence, job->frame);
    if (queue->makes_rules && !job->is_to_stream &&
        !(job->rule = mv_make_rule(job, &queue->recipes.headers, &job->error)))
        return false;
    if (queue->skips_existing && job->recipe && !job->is_rewrite &&
        mv_guard_lets_write(guard, job->output, &job->error) &&
        mv_png_matches_stamp(job->output, job->recipe))
        job->status = MV_JOB_SKIPPED;
    return job->status == MV_JOB_SKIPPED ||
           mv_output_check(guard, job->output, &mv_png_output, &job->error);
}

bool mv_job_queue_next(mv_job_queue *queue, mv_job *job) {
    for (; make_job(queue, job); mv_job_release(job)) {
        /* These checks are repeated after a preflight, which may have been unable to read a
         * scene. */
        if (!reserve_output(queue, job) || !register_inputs(queue, job))
            job->status = MV_JOB_FAILED;
        if (!is_in_shard(queue, job) && !queue->source->is_cut_off)
            continue;
        if (job->status != MV_JOB_DUE || queue->use != MV_OUTPUTS_WRITTEN)
            return true;
        if (!check_job(queue, job)) {
            add_place_context(queue, &job->error);
            job->status = MV_JOB_FAILED;
        }
        return true;
    }
    return false;
}

void mv_job_queue_release(mv_job_queue *queue) {
    mv_sequence_release(queue->sequence);
    mv_sequence_release(queue->first);
    mv_hash_set_release(&queue->output_set);
    mv_recipe_maker_release(&queue->recipes);
    if (queue->source)
        queue->source->destroy(queue->source);
    *queue = (mv_job_queue){0};
}
