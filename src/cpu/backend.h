/* The CPU back end: tiles on threads, packets of rays on SIMD lanes. */
#ifndef MV_CPU_BACKEND_H
#define MV_CPU_BACKEND_H

#include "view/backend.h"

extern const mv_backend_kind mv_cpu_backend;

#endif
