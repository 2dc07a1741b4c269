#include "common/transport.h"

#include <math.h>
#include <string.h>

#define STEP 0x1p-6F

const char *const TRANSPORT_KERNEL_NAMES[] = {"diffuse_across", "diffuse_down", "drift", "grow", "advance"};

const transport_launch TRANSPORT_STEP[] = {{DIFFUSE_ACROSS, 1, 0, 0, 0.3F}, {DIFFUSE_DOWN, 2, 0, 1, 0.2F},
                                           {DRIFT, 1, 0, 2, 0.7F},          {GROW, 2, 0, 1, 0.4F},
                                           {ADVANCE, 3, 0, 2, STEP / 2},    {DIFFUSE_ACROSS, 1, 3, 3, 0.3F},
                                           {DIFFUSE_DOWN, 2, 3, 1, 0.2F},   {DRIFT, 1, 3, 2, 0.7F},
                                           {GROW, 2, 3, 1, 0.4F},           {ADVANCE, 0, 0, 2, STEP}};

static float at_point(const transport_launch *launch, const float *u, float rate, int i, int j, int n) {
    float c = launch->c, here = u[j * n + i], left = u[j * n + (i + n - 1) % n];
    switch (launch->kernel) {
    case DIFFUSE_ACROSS: return c * fmaf(-2, here, left + u[j * n + (i + 1) % n]);
    case DIFFUSE_DOWN: return fmaf(c, fmaf(-2, here, u[(j + n - 1) % n * n + i] + u[(j + 1) % n * n + i]), rate);
    case DRIFT: return fmaf(c, left - here, rate);
    case GROW: return fmaf(c * here, 1 - here, rate);
    default: return fmaf(c, rate, here);
    }
}

static void take_step(float *arrays, int n) {
    size_t count = (size_t)n * (size_t)n;
    for (const transport_launch *each = TRANSPORT_STEP; each < TRANSPORT_STEP + TRANSPORT_LAUNCHES; each++) {
        float *out = arrays + each->out * count;
        const float *u = arrays + each->u * count, *rate = arrays + each->rate * count;
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) out[j * n + i] = at_point(each, u, rate[j * n + i], i, j, n);
    }
}

void transport_create(transport *subject, const trial *t) {
    size_t count = t->size * t->size, size = count * sizeof(float);
    *subject = (transport){(int)t->size, size, trial_allocate(size), trial_allocate(TRANSPORT_ARRAYS * size),
                           trial_allocate(size)};
    for (size_t k = 0; k < count; k++) subject->expected[k] = subject->initial[k] = (float)(k * k % 1021) / 1024;
    for (int step = 0; step < FIRST_STEPS; step++) take_step(subject->expected, subject->n);
}

void transport_check(transport *subject) {
    for (size_t k = 0; k < subject->size / sizeof(float); k++)
        trial_expect("u", k, subject->found[k], subject->expected[k]);
    memset(subject->found, 0, subject->size);
}

void transport_destroy(transport *subject) {
    trial_free(subject->initial, subject->size);
    trial_free(subject->expected, TRANSPORT_ARRAYS * subject->size);
    trial_free(subject->found, subject->size);
}
