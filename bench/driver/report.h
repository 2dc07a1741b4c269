/* Results as tables for people, and as JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "driver/measure.h"

#include <stdio.h>

void report_table(const result *r);
/* Devices, figures drawn from several workloads, missed goals and failures. Returns the number of failures. */
size_t report_summary(const result *results, size_t count, unsigned cores);
void report_json(FILE *out, const result *results, size_t count, unsigned cores);

#endif
