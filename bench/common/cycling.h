/* The problem of examples/multigrid, on `size` by `size` points. A step is a V-cycle and a read-back of the residual's
 * norm, and a round is CYCLING_ROUND of them. Each pass starts from u = 0. */
#ifndef BENCH_CYCLING_H
#define BENCH_CYCLING_H

#include "common/settle.h"
#include "multigrid/grids.h"

enum { CYCLING_ROUND = 4 }; /* rounding stays far below the residual for so long */

/* Runs a cycle, and gives the norm. */
typedef float cycle_runner(void *data);

typedef struct cycling {
    int n;
    size_t level_size; /* of `f` and `u`, in bytes */
    float *f, *u;      /* the finest levels; the contender leaves its solution in `u` */
    cycle_runner *run_cycle;
    void *data;
    size_t cycles; /* since the contender last set this and u to zero */
    float first_norms[CYCLING_ROUND], last_norm;
    double initial_norm, digest;
} cycling;

void cycling_create(cycling *subject, const trial *t, cycle_runner *run_cycle, void *data);
void cycling_destroy(cycling *subject);
step_taker cycling_take_steps;
/* The first norms must fall, and be those of every other pass and entry. The last must be that of `u`. */
void cycling_check(cycling *subject);

#endif
