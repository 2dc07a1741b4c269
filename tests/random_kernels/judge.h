/* Runs kernels on the device under test and on reference drivers, and says where they differ. */
#ifndef SLUICE_TESTS_RANDOM_KERNELS_JUDGE_H
#define SLUICE_TESTS_RANDOM_KERNELS_JUDGE_H

#include "differential/drivers.h"
#include "random_kernels/generate.h"

enum { MAX_COMPILERS = 4, BATCH = JOB_MAX_STEPS };

typedef struct panel {
    driver drivers[MAX_REFERENCES];       /* a later one is asked only about what the earlier ones did not confirm */
    const char *compilers[MAX_COMPILERS]; /* for SLUICE_CC; a NULL leaves it as it is */
    size_t driver_count, compiler_count;
} panel;

typedef struct verdict {
    enum {
        AGREES,   /* under every compiler, with some driver */
        DIFFERS,  /* from every driver that ran it */
        FAILS,    /* sluice refused it, crashed or did not end */
        UNJUDGED, /* no driver ran it */
    } kind;
    size_t compiler;     /* under which it differs or fails */
    bool drivers_differ; /* the first driver that ran it gave another result than sluice and a later driver */
    char detail[1024];
} verdict;

/* At most BATCH kernels. sluice runs in child processes, so this one must have no context. */
void judge_kernels(const panel *by, const test_kernel *kernels, size_t count, verdict *verdicts);

/* shrink.c. The smallest variant of the kernel, found in that time, that still gets such a verdict. */
test_kernel shrink_kernel(const panel *by, recipe from, verdict *found, unsigned seconds);

#endif
