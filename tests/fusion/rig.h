/* Runs launches twice, on two equal sets of arrays: as the case says, and one at a time with a wait after each, which
 * nothing can fuse. The two must agree bit for bit. Every kernel has the parameters of KERNEL. */
#ifndef SLUICE_TESTS_FUSION_RIG_H
#define SLUICE_TESTS_FUSION_RIG_H

#include "support/fixture.h"

#define KERNEL(name)                                                                                                   \
    "kernel void " name "(global const float *a, global const float *b, global float *out, int n, int stride, "        \
    "int shift, float c)"

enum { ARRAYS = 4, FLOATS = 8192, MOST_CALLS = 80, CALL_ARGUMENTS = 7 };

/* An array, from this element to its end. */
typedef struct operand {
    int array, first;
} operand;

typedef struct call {
    slc_kernel *kernel;
    slc_range range;
    operand a, b, out;
    int n, stride, shift;
    float c;
    bool discards; /* on buffers: all of `out` */
    bool renews;   /* eagerly: `out` is a new array, which it discards, and the old is released or ended after it */
} call;

typedef struct rig {
    bool has_pointers; /* or else buffers */
    slc_queue *queue;
    void *arrays[2][ARRAYS];    /* the second set is the reference */
    void *spares[2];            /* of pointers: the next new array of each set */
    bool was_copied[2][ARRAYS]; /* since it was new, so that it is no temporary */
    slc_plan *plan;
    slc_event *nodes[MOST_CALLS];
    size_t node_count;
} rig;

/* Work-items that are too many for a run, so that only a proof can fuse them. */
enum { ITEMS = 1280 };

/* A context with SLUICE_FUSE set to `mode`, or unset. Skips the case on a back end that never fuses. */
void set_up_fusing(const char *mode);

/* To begin a source with. The simulated back end runs the CPU's code, which rounds a grid-stride loop differently when
 * it gets more work-items; a GPU's does not. */
static inline const char *rounding_pragma(void) {
    return on_backend("simulated") ? "#pragma OPENCL FP_CONTRACT OFF\n" : "";
}

/* It lasts until the case ends. */
rig *new_rig(bool has_pointers);
/* Gives both sets the same numbers, between -1 and 1. */
void rig_fill(rig *of, uint64_t seed);
void rig_launch(rig *of, const call *next, const slc_submit *submit);
/* Replaces the rig's plan. */
void rig_record(rig *of, const call *calls, size_t count);
void rig_patch(rig *of, size_t index, const call *changed);

/* These run the calls once, eagerly or by the plan, and then check. They give how many launches were fused. */
uint64_t rig_run(rig *of, const call *calls, size_t count);
uint64_t rig_replay(rig *of, const call *calls, size_t count);
/* For calls that the case has run itself. */
void rig_check(rig *of, const call *calls, size_t count);

static inline uint32_t next_random(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % bound;
}

#endif
