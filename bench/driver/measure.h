/* Runs one workload: sets all of its entries up, gives them turns in rotation, and judges the goals. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "driver/catalogue.h"

enum { MAX_TURNS = 101 };

typedef struct settings {
    unsigned turns; /* zero for each workload's own number */
    unsigned cores;
    double pass_seconds, limit_seconds;
    const char *only; /* patterns of the entries to run, separated by commas; NULL for all */
} settings;

typedef struct entry {
    char name[64];
    const contender *who;
    reply last; /* its outcome is the entry's */
    unsigned turns;
    double seconds[MAX_TURNS]; /* sorted */
    double median;
} entry;

typedef struct verdict {
    char text[160]; /* what was measured against what */
    double value, limit;
    bool at_least, met;
} verdict;

typedef struct result {
    const workload *load;
    size_t entry_count, verdict_count; /* a goal that lacks a figure has no verdict */
    entry entries[MAX_ENTRIES];
    verdict verdicts[MAX_GOALS];
} result;

void measure(const workload *load, const settings *how, result *into);
/* NULL unless the entry ran well. */
const entry *result_find(const result *from, const char *name);
double in_unit(const unit *to, double seconds);
/* Whether one of the `patterns`, separated by commas or spaces, matches `name`. */
bool any_matches(const char *patterns, const char *name);

#endif
