/* mvrender SCENE.json... -o OUT.png, and mvrender batch JOBS.jsonl */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "batch/picture_page.h"
#include "batch/pipeline.h"
#include "batch/template.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/stats.h"

typedef struct {
    mv_options *options;
    mv_progress progress;
    mv_stats stats;
    mv_picture_page page;
    mv_output depfile;
    bool has_warned_of_ending;
    char last_failure[MV_MESSAGE_BYTES];
    int repeats; /* how many further rows have had its cause */
} render_state;

/* A message without the row of the table that it starts with, if it does. */
static const char *cause_of(const mv_options *options, const char *message) {
    const char *line = options->table ? strstr(message, ": line ") : NULL;
    const char *rest = line ? strchr(line + 1, ':') : NULL;
    return rest ? rest : message;
}

static void report_repeats(render_state *state) {
    if (state->repeats)
        mv_print_line(stderr, "%d more row%s with the same error", state->repeats,
                      state->repeats == 1 ? " fails" : "s fail");
    state->repeats = 0;
}

/* All frames of a scene that does not load have the same error, which is printed once. So have all
 * rows of a table if the scene itself is wrong. */
static void report(render_state *state, const mv_error *error) {
    if (strcmp(cause_of(state->options, state->last_failure),
               cause_of(state->options, error->message)) != 0) {
        report_repeats(state);
        mv_print_message(error->message);
    } else if (strcmp(state->last_failure, error->message) != 0) {
        state->repeats++;
    }
    memcpy(state->last_failure, error->message, sizeof state->last_failure);
    if ((int)error->fault > state->options->exit_code)
        state->options->exit_code = (int)error->fault;
}

/* The outputs of one command tend to have one ending, so only the first such remark is printed. */
static void remark_on_ending(render_state *state, const char *output, mv_remarks *remarks) {
    const mv_context *context = &state->options->job.options.context;
    if (!mv_warn_of_ending(output, MV_WITH_REMARKS(context, remarks)) ||
        state->has_warned_of_ending)
        return;
    mv_remarks_log(remarks, context);
    state->has_warned_of_ending = true;
}

static bool finish(void *user, const mv_job *job) {
    render_state *state = user;
    if (job->status == MV_JOB_FAILED)
        report(state, &job->error);
    mv_remarks of_output = {0};
    if (job->status == MV_JOB_DONE && !job->is_to_stream)
        remark_on_ending(state, job->output, &of_output);
    mv_progress_add(&state->progress, job);
    mv_error error;
    bool ok =
        mv_remarks_check(&of_output, &error) &&
        (!state->options->stats || mv_stats_add(&state->stats, job, &error)) &&
        (!state->options->html || mv_picture_page_add(&state->page, job, &error)) &&
        (!job->rule || mv_output_write(&state->depfile, job->rule, strlen(job->rule), &error)) &&
        (!state->options->wants_json || mv_print_job(job, &of_output, &error));
    mv_remarks_release(&of_output);
    if (!ok)
        report(state, &error);
    return ok;
}

static bool draw_all(mv_options *options, mv_job_queue *queue, double start_ms, mv_error *error) {
    render_state state = {.options = options};
    if (queue->is_preflighted && !queue->request_count)
        mv_print_message("the list has no jobs");
    mv_file_guard *guard = options->job.options.context.shared.guard;
    if (options->depfile &&
        !mv_output_open(guard, &state.depfile, options->depfile, &mv_depfile_output, error))
        return false;
    bool is_one = queue->is_preflighted && queue->total == 1;
    mv_progress_start(&state.progress, queue->total, !options->is_quiet && !is_one);
    if (is_one && !options->is_quiet && state.progress.is_bar)
        options->job.options.context.shared.reading_fn = mv_show_reading;
    bool ok = mv_pipeline_run(queue, &(mv_job_callbacks){finish, .user = &state}, error);
    report_repeats(&state);
    mv_progress_end(&state.progress);
    if (ok && options->stats && (state.stats.count || !options->exit_code))
        ok = mv_stats_write(guard, &state.stats, options->job.options.context.threads,
                            mv_now_ms() - start_ms, options->stats, error);
    free(state.stats.render_ms);
    if (ok && options->html)
        ok = mv_picture_page_write(&state.page, guard,
                                   options->table ? options->table : options->arguments[0],
                                   options->html, error);
    mv_picture_page_release(&state.page);
    if (options->depfile && !ok)
        mv_output_discard(&state.depfile);
    else if (options->depfile)
        ok = mv_output_commit(&state.depfile, error);
    return ok;
}

/* Carries out --emit-kernel and --print-scene for one job. */
static bool describe_job(const mv_options *options, mv_job *job, mv_error *error) {
    const mv_context *context = &options->job.options.context;
    bool is_loaded = job->status != MV_JOB_FAILED && mv_job_load(job, NULL, context->threads);
    mv_remarks_log(&job->remarks, context);
    if (!is_loaded) {
        *error = job->error;
        return false;
    }
    if (options->prints_scene && job->sequence->frames.frames)
        mv_warn(context, "this is frame %d alone; --shard picks another", job->frame);
    return (!options->emit_kernel || mv_job_emit_kernel(job, options->emit_kernel, error)) &&
           (!options->prints_scene || mv_job_print_scene(job, error));
}

static bool describe_first(const mv_options *options, mv_job_queue *queue, mv_error *error) {
    const char *option = options->prints_scene ? "--print-scene" : "--emit-kernel";
    if (queue->request_count > 1 && !options->shard.count)
        return mv_fail(error, "%s takes one scene, not %d; pick a job with --shard I/N", option,
                       queue->request_count);
    mv_job job;
    bool ok = mv_job_queue_next(queue, &job) ? describe_job(options, &job, error)
                                             : mv_fail(error, "%s: there is no job", option);
    mv_job_release(&job);
    return ok;
}

static bool only_describes(const mv_options *options) {
    return options->prints_scene || options->emit_kernel;
}

/* The option that writes to standard output while pictures are drawn, or NULL. */
static const char *stdout_option(const mv_options *options) {
    return mv_is_standard_output(options->stats)     ? "--stats"
           : mv_is_standard_output(options->html)    ? "--html"
           : mv_is_standard_output(options->depfile) ? "--depfile"
           : options->wants_json                     ? "--json"
                                                     : NULL;
}

static bool check_outputs(const mv_options *options, const mv_variables *row, mv_error *error) {
    if (options->prints_scene && mv_is_standard_output(options->emit_kernel))
        return mv_fail(error, "--print-scene and --emit-kernel cannot both go to standard output");
    if (only_describes(options))
        return true;
    if (options->wants_json && mv_is_standard_output(options->stats))
        return mv_fail(error, "--json and --stats cannot both go to standard output");
    if (mv_is_standard_output(options->output) && stdout_option(options))
        return mv_fail(error, "the picture and %s cannot both go to standard output",
                       stdout_option(options));
    if (mv_is_standard_output(options->output) && isatty(STDOUT_FILENO))
        return mv_fail(error, "standard output is a terminal; redirect it, or name a file");
    return !options->output || mv_template_check(options->output, row, error);
}

static mv_side_outputs side_outputs(const mv_options *options) {
    if (only_describes(options))
        return (mv_side_outputs){
            {{"--emit-kernel", options->emit_kernel, .kind = &mv_kernel_output},
             {"--print-scene", .path = options->prints_scene ? "-" : NULL}}};
    return (mv_side_outputs){{{"--stats", options->stats, .kind = &mv_stats_output},
                              {"--json", .path = options->wants_json ? "-" : NULL},
                              {"--html", options->html, .kind = &mv_html_output},
                              {"--depfile", options->depfile, .kind = &mv_depfile_output}}};
}

/* Runs the source's jobs, and destroys the source. A NULL source is one that could not be created,
 * whose error is already in *error. */
static bool run_source(mv_options *options, mv_request_source *source, double start_ms,
                       mv_error *error) {
    mv_job_queue queue = {source, &options->job, options->shard, options->skips_existing,
                          .stdout_option = stdout_option(options)};
    queue.use = only_describes(options) ? MV_OUTPUTS_UNUSED : MV_OUTPUTS_WRITTEN;
    queue.makes_rules = options->depfile != NULL;
    queue.sides = side_outputs(options);
    bool ok = source && mv_job_queue_preflight(&queue, error) &&
              (only_describes(options) ? describe_first(options, &queue, error)
                                       : mv_choose_devices(&options->job, error) &&
                                             draw_all(options, &queue, start_ms, error));
    mv_job_queue_release(&queue);
    return ok;
}

bool mv_command_render(mv_options *options, mv_error *error) {
    double start_ms = mv_now_ms();
    if (!options->argument_count)
        return mv_fail(error, "no scene or volume is named; see mvrender --help");
    if (!options->output && !only_describes(options))
        return mv_fail(error, "no output is named; add -o OUT.png");
    mv_file_guard *guard = options->job.options.context.shared.guard;
    mv_table table = {0};
    mv_variables headings = {0};
    mv_arguments arguments = {options->arguments, (size_t)options->argument_count, options->is_each,
                              .output = options->output, .table = options->table ? &table : NULL};
    bool ok =
        (!options->table || (mv_table_read(&table, guard, options->table, error) &&
                             mv_table_fill(&table, 0, &headings, error))) &&
        check_outputs(options, &headings, error) &&
        run_source(options, mv_source_from_arguments(guard, &arguments, error), start_ms, error);
    mv_table_release(&table);
    return ok;
}

bool mv_command_batch(mv_options *options, mv_error *error) {
    double start_ms = mv_now_ms();
    if (options->argument_count != 1 || options->is_each || options->table)
        return mv_fail(error, "batch takes one list of jobs, or - for standard input: "
                              "mvrender batch JOBS.jsonl");
    const char *list = options->arguments[0];
    return check_outputs(options, NULL, error) &&
           run_source(options,
                      mv_source_from_list(options->job.options.context.shared.guard, list,
                                          options->output, error),
                      start_ms, error);
}
