/* The cg workload: a fixed number of iterations of the example's solver on a grid `size` a side, with the residual
 * read after every `grain`. A round is one solve. */
#ifndef BENCH_POISSON_H
#define BENCH_POISSON_H

#include "common/trial.h"

#include "cg/solver.h"

typedef struct poisson {
    matrix a;
    int iterations, every;
    double *x;            /* where the contender leaves its solution */
    double verified_norm; /* of the last solution that was checked in full */
} poisson;

void poisson_create(poisson *system, const trial *t);
void poisson_check(poisson *system, int iterations_done);
void poisson_destroy(poisson *system);

#endif
