#include "common/stepper.h"

#include <math.h>

const char *const STEP_KERNEL_NAMES[] = {"slope", "axpy", "scale", "add"};

static const step_launch MIDPOINT[] = {{SLOPE, 1, 0, 0, 4},
                                       {AXPY, 2, 1, 0, STEP_SIZE / 2},
                                       {SLOPE, 3, 2, 2, 4},
                                       {SCALE, 4, 3, 3, STEP_SIZE},
                                       {ADD, 0, 0, 4, 0}};

static const step_launch CLASSIC[] = {{SLOPE, 1, 0, 0, 4},
                                      {AXPY, 2, 1, 0, STEP_SIZE / 2},
                                      {SLOPE, 3, 2, 2, 4},
                                      {AXPY, 4, 3, 0, STEP_SIZE / 2},
                                      {SLOPE, 5, 4, 4, 4},
                                      {AXPY, 6, 5, 0, STEP_SIZE},
                                      {SLOPE, 7, 6, 6, 4},
                                      {AXPY, 8, 3, 1, 2},
                                      {AXPY, 9, 5, 8, 2},
                                      {ADD, 10, 9, 7, 0},
                                      {SCALE, 11, 10, 10, STEP_SIZE *(1.0F / 6)},
                                      {ADD, 0, 0, 11, 0}};

static float initial(size_t index) { return -1.9F + (float)(index % 1021) / 1024; }

stepper stepper_for(const trial *t) {
    stepper made = t->grain == 2 ? (stepper){MIDPOINT, sizeof MIDPOINT / sizeof *MIDPOINT, .by_hand = "midpoint"}
                                 : (stepper){CLASSIC, sizeof CLASSIC / sizeof *CLASSIC, .by_hand = "classic"};
    for (int i = 0; i < STEP_ARRAYS; i++) made.last_use[i] = -1;
    for (int i = 0; i < made.count; i++) made.last_use[made.launches[i].x] = made.last_use[made.launches[i].y] = i;
    made.last_use[0] = -1;
    return made;
}

float *stepper_initial(const trial *t) {
    float *state = trial_allocate(t->size * sizeof *state);
    for (size_t i = 0; i < t->size; i++) state[i] = initial(i);
    return state;
}

static float take_step(stepper method, float state) {
    volatile float arrays[STEP_ARRAYS] = {state}; /* so that each result is rounded */
    for (const step_launch *each = method.launches; each < method.launches + method.count; each++) {
        float x = arrays[each->x], y = arrays[each->y], c = each->c;
        arrays[each->out] = each->kernel == SLOPE   ? fmaf(-x, x, c)
                            : each->kernel == AXPY  ? fmaf(c, x, y)
                            : each->kernel == SCALE ? c * x
                                                    : x + y;
    }
    return arrays[0];
}

void stepper_check(const trial *t, const float *state, size_t steps) {
    enum { SAMPLES = 7 };
    for (size_t k = 0; k <= SAMPLES; k++) {
        size_t index = (t->size - 1) * k / SAMPLES;
        float expected = initial(index);
        for (size_t step = 0; step < steps; step++) expected = take_step(stepper_for(t), expected);
        trial_expect("y", index, state[index], expected);
    }
}
