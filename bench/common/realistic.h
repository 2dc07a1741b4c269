/* The programs of tests/kernels. The work "kernels/NAME" runs that one, at the scale `size`; a round is all of its
 * launches. The driver compares a digest of the result, and tests/differential compares every element. */
#ifndef BENCH_REALISTIC_H
#define BENCH_REALISTIC_H

#include "common/trial.h"

#include "kernels/programs.h"

typedef struct realistic {
    program chosen;
    void *result; /* where the contender leaves the output */
    double digest;
} realistic;

void realistic_create(realistic *subject, const trial *t);
void realistic_check(realistic *subject);
void realistic_destroy(realistic *subject);

#endif
