/* What this process may use of the machine, within the limits of its cgroup, such as a container's
 * or a batch job's. */
#ifndef MV_BASE_MACHINE_H
#define MV_BASE_MACHINE_H

#include <stddef.h>

/* Within the affinity mask and the CPU quota; at most MV_MAX_THREADS. */
int mv_usable_cores(void);

/* About how much more memory it can take before it is refused, or killed. */
size_t mv_available_bytes(void);

/* The most that it has had resident. */
size_t mv_peak_bytes(void);

#endif
