/* Figures that are drawn from several workloads. */
#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include "driver/measure.h"

enum { MAX_FIGURES = 64 };

typedef struct figure {
    const char *name;
    bool gpu;
    verdict verdict; /* its limit is zero where the project has no goal */
} figure;

/* Returns how many it wrote. */
size_t summarize(const result *results, size_t count, unsigned cores, figure figures[MAX_FIGURES]);

#endif
