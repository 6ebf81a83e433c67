#include "cli/stats.h"

#include "base/machine.h"
#include "base/memory.h"
#include "cli/json_output.h"

static double round_to_microseconds(double ms) {
    return round(ms * 1000) / 1000;
}

bool mv_stats_add(mv_stats *stats, const mv_job *job, mv_error *error) {
    stats->load_ms += job->times.load_ms;
    stats->prepare_ms += job->times.prepare_ms;
    stats->encode_ms += job->encode_ms;
    if (job->status != MV_JOB_DONE)
        return true;
    mv_backend_report before = stats->report;
    stats->backend = job->backend;
    stats->report = job->report;
    stats->report.compile_ms += before.compile_ms;
    stats->report.passes = mv_larger(before.passes, job->report.passes);
    stats->report.peak_device_bytes =
        mv_larger(before.peak_device_bytes, job->report.peak_device_bytes);
    stats->volumes = mv_larger(stats->volumes, job->volumes);
    stats->buckets = mv_larger(stats->buckets, job->buckets);
    if (!mv_reserve(&stats->render_ms, &stats->capacity, stats->count + 1, sizeof(double), error))
        return false;
    stats->render_ms[stats->count++] = round_to_microseconds(job->render_ms);
    return true;
}

bool mv_stats_write(mv_file_guard *guard, const mv_stats *stats, int threads, double total_ms,
                    const char *path, mv_error *error) {
    const mv_json_number_field numbers[] = {
        {"estimated_cpu_ms", stats->backend ? round(stats->report.reason.cpu_ms) : NAN},
        {"estimated_gpu_ms", stats->backend ? round(stats->report.reason.gpu_ms) : NAN},
        {"threads", threads},
        {"volumes", (double)stats->volumes},
        {"load_ms", round_to_microseconds(stats->load_ms)},
        {"prepare_ms", round_to_microseconds(stats->prepare_ms)},
        {"compile_ms", round_to_microseconds(stats->report.compile_ms)},
        {"encode_ms", round_to_microseconds(stats->encode_ms)},
        {"total_ms", round_to_microseconds(total_ms)},
        {"passes", (double)stats->report.passes},
        {"buckets", (double)stats->buckets},
        {"peak_host_bytes", (double)mv_peak_bytes()},
        {"peak_device_bytes", (double)stats->report.peak_device_bytes},
    };
    cJSON *root = cJSON_CreateObject();
    bool ok = mv_json_add_text(root, "backend", stats->backend) &&
              mv_json_add_text(root, "backend_reason", stats->report.reason.text) &&
              mv_json_add_text(root, "binding", stats->report.binding) &&
              mv_json_add_text(root, "isa", stats->report.isa) &&
              mv_json_add_numbers(root, numbers, MV_COUNT(numbers)) &&
              mv_json_add_list(root, "render_ms", stats->render_ms, (int)stats->count);
    return mv_write_json(guard, path, root, ok, error);
}

bool mv_print_job(const mv_job *job, const mv_remarks *more, mv_error *error) {
    bool has_failed = job->status == MV_JOB_FAILED;
    const mv_json_number_field place[] = {{"index", job->index}, {"frame", job->frame}};
    const mv_json_number_field numbers[] = {
        {"engine", job->backend ? (double)job->device : NAN},
        {"exit_code", has_failed ? job->error.fault : 0},
        {"load_ms", round_to_microseconds(job->times.load_ms)},
        {"render_ms", round_to_microseconds(job->render_ms)},
        {"encode_ms", round_to_microseconds(job->encode_ms)},
    };
    cJSON *root = cJSON_CreateObject();
    bool ok = mv_json_add_numbers(root, place, MV_COUNT(place)) &&
              mv_json_add_text(root, "input", job->input) &&
              mv_json_add_text(root, "output", job->output) &&
              mv_json_add_text(root, "status", mv_job_status_names[job->status]) &&
              mv_json_add_text(root, "error", has_failed ? job->error.message : NULL) &&
              mv_json_add_text(root, "backend", job->backend) &&
              mv_json_add_numbers(root, numbers, MV_COUNT(numbers));
    ok = ok && mv_json_add_remarks(root, &job->remarks) && mv_json_add_remarks(root, more);
    return mv_print_json_line(root, ok, error);
}
