/* What this process may use of the machine, within the limits of its cgroup, such as a container's
 * or a batch job's. */
#ifndef MV_BASE_MACHINE_H
#define MV_BASE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* How many cores the affinity mask and the CPU quota allow; at most MV_MAX_THREADS. */
int mv_usable_cores(void);

/* About how many more bytes the process can use before it is refused memory, or killed. */
size_t mv_available_bytes(void);

/* Whether there is room for so many more bytes. Linux overcommits, so an allocation's success does
 * not show that: the process would be killed on using them. Small amounts are not looked into. */
bool mv_memory_suffices(double bytes);

/* The process's peak resident set size, in bytes. */
size_t mv_peak_bytes(void);

#endif
