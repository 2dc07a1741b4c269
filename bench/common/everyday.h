/* Kernels as people write them for GPUs, as jobs that sluice, an OpenCL driver and plain C can each run. */
#ifndef BENCH_EVERYDAY_H
#define BENCH_EVERYDAY_H

#include "kernels/programs.h"

/* Its `work` is NULL if none has that name. `size` is of the problem: rows, points a side, elements or statements. */
program everyday_create(const char *name, size_t size);

#endif
