/* Runge-Kutta steps as elementwise launches (stepper.cl), over `size` floats. `grain` is the order: 2 or 4. */
#ifndef BENCH_STEPPER_H
#define BENCH_STEPPER_H

#include "common/settle.h"

#define STEP_SIZE 0x1p-14F

typedef enum step_kernel { SLOPE, AXPY, SCALE, ADD, STEP_KERNELS } step_kernel;
extern const char *const STEP_KERNEL_NAMES[STEP_KERNELS];

/* Array 0 is the state, and each of the others is a temporary that one launch writes. */
typedef struct step_launch {
    step_kernel kernel;
    int out, x, y;
    float c;
} step_launch;

enum { STEP_ARRAYS = 12 };

typedef struct stepper {
    const step_launch *launches;
    int count;
    const char *by_hand;       /* the kernel that does it all */
    int last_use[STEP_ARRAYS]; /* the launch after which each temporary is released; -1 for other arrays */
} stepper;

stepper stepper_for(const trial *t);
/* For trial_free. */
float *stepper_initial(const trial *t);
void stepper_check(const trial *t, const float *state, size_t steps);

#endif
