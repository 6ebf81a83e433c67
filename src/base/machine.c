#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/parallel.h"

/* Reads a number from a file in /proc or /sys: the one after `key` at the start of a line, past
 * `skipped` other numbers. NaN if there is none, which fmin and comparisons then ignore. */
static double read_number(const char *path, const char *key, int skipped) {
    double found = NAN;
    char line[256];
    FILE *file = fopen(path, "re");
    while (file && isnan(found) && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end;
        for (int i = 0; i <= skipped; i++, start = end) {
            double number = strtod(start, &end);
            found = end > start ? number : NAN;
        }
    }
    if (file)
        fclose(file);
    return found;
}

#define CGROUPS "/sys/fs/cgroup"

static double read_in(const char *folder, const char *name, const char *key, int skipped) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? read_number(path, key, skipped) : NAN;
}

/* What the cgroup in this folder allows, or NaN. */
typedef double limit_fn(const char *folder, bool is_version_2);

/* The least that the process's own cgroup and those above it allow. A container may show only the
 * top of that path; the folders that are missing give NaN. */
static double least_allowed(const char *controller, limit_fn *limit) {
    double least = NAN;
    char line[PATH_MAX], folder[2 * PATH_MAX];
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file)) {
        char *path = line;
        strsep(&path, ":");
        char *names = strsep(&path, ":");
        bool is_version_2 = path && !*names, applies = is_version_2;
        while (path && names && !applies)
            applies = strcmp(strsep(&names, ","), controller) == 0;
        if (!applies)
            continue;
        int top = snprintf(folder, PATH_MAX, CGROUPS "%s%s", is_version_2 ? "" : "/",
                           is_version_2 ? "" : controller);
        snprintf(folder + top, PATH_MAX, "%.*s", (int)strcspn(path, "\n"), path);
        for (char *end = strchr(folder, 0); end; end = strrchr(folder + top, '/')) {
            *end = 0;
            least = fmin(least, limit(folder, is_version_2));
        }
    }
    if (file)
        fclose(file);
    return least;
}

static double cores_allowed(const char *folder, bool is_version_2) {
    double quota = is_version_2
                       ? read_in(folder, "cpu.max", "", 0) / read_in(folder, "cpu.max", "", 1)
                       : read_in(folder, "cpu.cfs_quota_us", "", 0) /
                             read_in(folder, "cpu.cfs_period_us", "", 0);
    return quota > 0 ? ceil(quota) : NAN;
}

int mv_usable_cores(void) {
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(fmin(cores, least_allowed("cpu", cores_allowed)), MV_MAX_THREADS));
}

static double free_swap(void) {
    return fmax(1024 * read_number("/proc/meminfo", "SwapFree:", 0), 0);
}

/* The bytes that a cgroup still allows, including swap. The page cache counts as free, since Linux
 * drops it before it kills a process. */
static double bytes_allowed(const char *folder, bool is_version_2) {
    double most = read_in(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
    if (!(most < 1e18))
        return NAN;
    double used = read_in(folder, "memory.stat", is_version_2 ? "anon " : "total_rss ", 0);
    double swap = is_version_2 ? read_in(folder, "memory.swap.max", "", 0)
                               : read_in(folder, "memory.memsw.limit_in_bytes", "", 0) - most;
    return most - fmax(used, 0) + fmin(swap, free_swap());
}

size_t mv_available_bytes(void) {
    double bytes = fmin(free_swap() + 1024 * read_number("/proc/meminfo", "MemAvailable:", 0),
                        least_allowed("memory", bytes_allowed));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur -
                                1024 * read_number("/proc/self/status", "VmSize:", 0));
    return (size_t)fmax(fmin(bytes, 1e18), 0);
}

/* getrusage would do, but also counts the program that started this one. */
size_t mv_peak_bytes(void) {
    return (size_t)fmax(1024 * read_number("/proc/self/status", "VmHWM:", 0), 0);
}

bool mv_memory_suffices(double bytes) {
    const double worth_checking = 64 << 20;
    return bytes < worth_checking || bytes <= (double)mv_available_bytes();
}
