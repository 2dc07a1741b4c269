/* A short run of a small program: midpoint steps of transport.cl on `size` by `size` points, as ten dependent launches,
 * six of them stencils. A round is the first FIRST_STEPS steps of a new context and queue, whose kernels have been
 * built. The variant "waiting" waits after each step. */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

#include "common/settle.h"

typedef enum transport_kernel { DIFFUSE_ACROSS, DIFFUSE_DOWN, DRIFT, GROW, ADVANCE, TRANSPORT_TERMS } transport_kernel;
extern const char *const TRANSPORT_KERNEL_NAMES[TRANSPORT_TERMS];

/* Array 0 is the state. */
typedef struct transport_launch {
    transport_kernel kernel;
    int out, u, rate;
    float c;
} transport_launch;

enum { TRANSPORT_ARRAYS = 4, TRANSPORT_LAUNCHES = 10 };
extern const transport_launch TRANSPORT_STEP[TRANSPORT_LAUNCHES];

typedef struct transport {
    int n;
    size_t size;                       /* of an array, in bytes */
    float *initial, *expected, *found; /* the contender leaves its last state in `found` */
} transport;

void transport_create(transport *subject, const trial *t);
void transport_check(transport *subject);
void transport_destroy(transport *subject);

#endif
