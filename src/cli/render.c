/* mvrender SCENE.json -o OUT.png */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/json_output.h"

static double to_microseconds(double ms) {
    return round(ms * 1000) / 1000;
}

static bool write_stats(const mv_options *options, mv_job_stats *stats, double total_ms,
                        mv_error *error) {
    const mv_json_number_field numbers[] = {
        {"threads", options->job.options.threads},
        {"volumes", (double)stats->volumes},
        {"load_ms", to_microseconds(stats->load_ms)},
        {"prepare_ms", to_microseconds(stats->prepare_ms)},
        {"compile_ms", to_microseconds(stats->report.compile_ms)},
        {"encode_ms", to_microseconds(stats->encode_ms)},
        {"total_ms", to_microseconds(total_ms)},
        {"passes", (double)stats->report.passes},
        {"peak_host_bytes", (double)mv_peak_bytes()},
        {"peak_device_bytes", (double)stats->report.peak_device_bytes},
    };
    for (int frame = 0; frame < options->job.frames; frame++)
        stats->render_ms[frame] = to_microseconds(stats->render_ms[frame]);
    cJSON *root = cJSON_CreateObject();
    bool ok = mv_json_add_text(root, "backend", stats->backend) &&
              mv_json_add_text(root, "binding", stats->report.binding) &&
              mv_json_add_text(root, "isa", stats->report.isa) &&
              mv_json_add_numbers(root, numbers, MV_COUNT(numbers)) &&
              mv_json_add_list(root, "render_ms", stats->render_ms, options->job.frames);
    return mv_write_json(options->stats, root, ok, error);
}

static bool is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static bool check_output(const mv_options *options, mv_error *error) {
    const char *output = options->job.output;
    if (!output)
        return mv_fail(error, "no output is named; add -o OUT.png");
    if (is_standard(output) && is_standard(options->stats))
        return mv_fail(error, "the picture and --stats cannot both go to standard output");
    if (is_standard(output) && isatty(STDOUT_FILENO))
        return mv_fail(error, "standard output is a terminal; redirect it, or name a file");
    /* Most likely the arguments are swapped, and an input is about to be lost. */
    static const char *const inputs[] = {".json", ".nrrd", ".nhdr", ".nii", ".gz",
                                         ".raw",  ".mha",  ".mhd",  ".tif", ".tiff"};
    for (size_t i = 0; i < MV_COUNT(inputs); i++)
        if (mv_ends_with(output, inputs[i]))
            return mv_fail(error, "%s: the output is a PNG, so its name cannot end in %s", output,
                           inputs[i]);
    return true;
}

bool mv_command_render(mv_options *options, mv_error *error) {
    double start = mv_now_ms();
    if (!options->argument_count)
        return mv_fail(error, "no scene or volume is named; see mvrender --help");
    options->job.inputs = options->arguments;
    options->job.input_count = options->argument_count;
    options->job.note = mv_say;
    if (options->prints_scene)
        return mv_job_print_scene(&options->job, error);
    if (options->emit_kernel)
        return mv_job_emit_kernel(&options->job, options->emit_kernel, error);
    if (!check_output(options, error))
        return false;
    mv_job_stats stats;
    bool ok = mv_job_render(&options->job, &stats, error) &&
              (!options->stats || write_stats(options, &stats, mv_now_ms() - start, error));
    free(stats.render_ms);
    return ok;
}
