/* SLUICE_CHECK on the CPU. A kernel built for it reports each access to global and local memory, which is held
 * against what it and its launch declared. The first fault ends the launch, before the access is made. */
#ifndef SLUICE_BACKENDS_CPU_CHECK_H
#define SLUICE_BACKENDS_CPU_CHECK_H

#include "backends/cpu/cpu.h"

/* Runs all of a launch, whose range is `units` long, on this thread. A fault is SLC_INVALID. */
slc_status check_launch(const operation *launch, lang_cpu_range range, const size_t units[3], void *local,
                        void *scratch);

#endif
