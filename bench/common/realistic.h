/* The programs of tests/kernels and of everyday.h. The work "kernels/NAME" runs that one, at the scale `size`; a round
 * is all of its launches. The driver compares a digest of the result, and tests/differential compares every element. A
 * round of "cold/NAME" also builds the program, with no cache. */
#ifndef BENCH_REALISTIC_H
#define BENCH_REALISTIC_H

#include "common/trial.h"

#include "kernels/programs.h"

typedef struct realistic {
    program chosen;
    void *result; /* where the contender leaves the output */
    double digest;
    size_t flags_length; /* of the job's own, plus one, once they have been varied */
} realistic;

void realistic_create(realistic *subject, const trial *t);
void realistic_check(realistic *subject);
/* Gives the job flags that no build in this process has had. */
void realistic_vary(realistic *subject);
void realistic_destroy(realistic *subject);

#endif
