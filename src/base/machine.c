#include "base/machine.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/parallel.h"

/* The number after `key` at the start of a line of one of the kernel's files, past `skipped` other
 * numbers; NaN if there is none. fmin and comparisons pass over that. */
static double read_figure(const char *path, const char *key, int skipped) {
    double figure = NAN;
    char line[256];
    FILE *file = fopen(path, "re");
    while (file && isnan(figure) && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end;
        for (int i = 0; i <= skipped; i++, start = end) {
            double number = strtod(start, &end);
            figure = end > start ? number : NAN;
        }
    }
    if (file)
        fclose(file);
    return figure;
}

#define CGROUP "/sys/fs/cgroup/"

int mv_usable_cores(void) {
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    /* Under version 2 of cgroups, or version 1. */
    double quota = fmin(read_figure(CGROUP "cpu.max", "", 0) / read_figure(CGROUP "cpu.max", "", 1),
                        read_figure(CGROUP "cpu/cpu.cfs_quota_us", "", 0) /
                            read_figure(CGROUP "cpu/cpu.cfs_period_us", "", 0));
    if (quota > 0)
        cores = fmin(cores, ceil(quota));
    return (int)fmax(1, fmin(cores, MV_MAX_THREADS));
}

size_t mv_available_bytes(void) {
    double swap = 1024 * read_figure("/proc/meminfo", "SwapFree:", 0);
    double bytes = fmin(1e18, 1024 * read_figure("/proc/meminfo", "MemAvailable:", 0));
    bytes = swap + fmin(bytes, read_figure(CGROUP "memory.max", "", 0) -
                                   read_figure(CGROUP "memory.stat", "anon ", 0));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur -
                                1024 * read_figure("/proc/self/status", "VmSize:", 0));
    return (size_t)fmax(fmin(bytes, 1e18), 0);
}

/* getrusage would do, but also counts the program that started this one. */
size_t mv_peak_bytes(void) {
    return (size_t)fmax(1024 * read_figure("/proc/self/status", "VmHWM:", 0), 0);
}
