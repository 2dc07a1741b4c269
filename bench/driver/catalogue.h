/* Who competes, at what, and what the project aims for. This is data only: the work itself is in the contenders. */
#ifndef BENCH_CATALOGUE_H
#define BENCH_CATALOGUE_H

#include "common/protocol.h"

enum { MAX_ENTRIES = 12, MAX_GOALS = 4 };

typedef struct contender {
    const char *name;
    const char *program;  /* bench-PROGRAM, beside the driver */
    const char *needs;    /* what to install, if the program was not built */
    const char *selector; /* sluice's and DPC++'s device */
    const char *icd;      /* the one OpenCL driver that it may see */
    const char *setting;  /* NAME=VALUE, for its environment */
    bool is_on_one_core;
} contender;

typedef struct unit {
    const char *name;
    double scale; /* from seconds; negative for a rate, which is -scale / seconds */
} unit;

/* `subject` takes at most `limit` times as long as the fastest other entry that matches the pattern `reference`, where
 * "peers" is all that is not sluice. With no reference, `limit` is in the workload's unit. */
typedef struct goal {
    const char *subject, *reference;
    double limit;
    enum { GOAL_TIME, GOAL_EFFICIENCY, GOAL_NOTE } kind; /* the last two are lower limits; a note is the reference */
    unsigned cores;                                      /* the fewest that it is meant for */
} goal;

typedef struct workload {
    const char *name;
    bool gpu;
    const char *sets; /* words that select it; one in "long" runs only when it or that set is named */
    const char *what, *work;
    const unit *unit;
    const char *entries; /* CONTENDER or CONTENDER:FORM, separated by spaces */
    size_t size, grain;
    double grain_seconds; /* sets `grain` to what takes this long on one core of the host */
    unsigned turns;       /* fewer than usual, for slow work */
    bool uses_blas;       /* and so runs in the programs of cholesky/ */
    bool whole_process;   /* times a process from its start to its exit */
    goal goals[MAX_GOALS];
} workload;

const contender *contender_find(const char *name, const workload *load);
extern const workload WORKLOADS[];
extern const size_t WORKLOAD_COUNT;

#endif
