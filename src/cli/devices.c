/* mvrender devices */
#include "cli/commands.h"
#include "cpu/isa.h"
#include "host/gpu.h"

static void print_compiler(const mv_gpu_info *gpu) {
    mv_compiler_info compiler;
    mv_error why;
    if (!mv_cuda_find_compiler(gpu, &compiler, &why)) {
        printf("cuda    not available: %s\n", why.message);
        return;
    }
    printf("        compiled by NVRTC %d.%d, assembled by %s%s\n", compiler.version / 1000,
           compiler.version % 1000 / 10,
           compiler.why_not_linked ? "the driver, since " : "nvJitLink",
           compiler.why_not_linked ? compiler.why_not_linked : "");
}

static void print_gpu(const mv_gpu_info *gpu) {
    printf("cuda %d  %s, %.1f GiB, compute capability %d.%d, driver for CUDA %d.%d\n", gpu->index,
           gpu->name, (double)gpu->bytes / (1 << 30), gpu->major, gpu->minor,
           gpu->driver_version / 1000, gpu->driver_version % 1000 / 10);
    print_compiler(gpu);
}

bool mv_command_devices(mv_options *options, mv_error *error) {
    if (options->argument_count)
        return mv_fail(error, "devices takes no arguments");
    mv_isa isa;
    if (!mv_choose_isa(options->job.options.isa, &isa, error))
        return false;
    int threads = options->job.options.context.threads;
    printf("cpu     %d thread%s, %s\n", threads, threads == 1 ? "" : "s", isa.name);
    mv_error why;
    if (!mv_cuda_list_devices(print_gpu, &why))
        printf("cuda    not available: %s\n", why.message);
    return true;
}

static int gpu_count;

static void count_gpu(const mv_gpu_info *gpu) {
    gpu_count = gpu->index + 1;
}

bool mv_choose_devices(mv_job_options *options, mv_error *error) {
    if (options->backend == MV_USE_AUTO && options->names_devices)
        options->backend = MV_PREFER_CUDA;
    if (options->device_count == 1)
        return true;
    /* Without a GPU, one device is kept, which either reports why there is none or draws on the
     * CPU. */
    mv_error ignored;
    if (options->backend == MV_USE_CPU || !mv_cuda_list_devices(count_gpu, &ignored)) {
        options->device_count = 1;
        return true;
    }
    if (!options->device_count)
        for (int i = 0; i < gpu_count && i < MV_MAX_DEVICES; i++)
            options->devices[options->device_count++] = i;
    for (int i = 0; i < options->device_count; i++)
        if (options->devices[i] >= gpu_count)
            return mv_fail(error, "--device %d: the GPUs here are numbered 0 to %d",
                           options->devices[i], gpu_count - 1);
    return true;
}
