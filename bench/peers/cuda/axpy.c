/* The triad of model.h, with the guarded `axpy` of stepper.cl. A round is two launches, and so is a graph. */
#include "peers/cuda/device.h"

enum { BLOCK = 256 };

typedef struct adding {
    int size;
    form way;
    size_t launches;
    CUfunction axpy;
    CUdeviceptr x, y[2];
    CUgraphExec graph;
} adding;

static void launch_round(void *data) {
    adding *s = data;
    for (int from = 0; from < 2; from++)
        device_launch(s->axpy, (s->size + BLOCK - 1) / BLOCK, BLOCK,
                      (void *[]){&s->y[1 - from], &s->x, &s->y[from], &(float){TRIAD_SCALAR}, &s->size});
}

static void add_repeatedly(void *data, size_t steps) {
    adding *s = data;
    for (size_t round = 0; round < steps / 2; round++) device_submit(s->way, &s->graph, launch_round, s);
    CU(cuStreamSynchronize(stream));
    s->launches += steps;
}

void run_axpy(trial *t) {
    adding s = {.size = (int)t->size, .way = device_open(t)};
    size_t bytes = t->size * sizeof(float);
    float *x = trial_allocate(bytes), *y = trial_allocate(bytes);
    triad_fill(y, x, 0, t->size);
    s.axpy = device_kernel(STEPPER_KERNELS, "axpy");
    s.x = device_buffer(bytes, x, bytes);
    s.y[0] = device_buffer(bytes, y, bytes);
    s.y[1] = device_buffer(bytes, NULL, 0);
    for (; trial_next(t); check_triad(t, s.launches, y)) {
        settle(t, add_repeatedly, &s);
        device_keep_faster(t, &s.graph, add_repeatedly, &s, FIRST_STEPS);
        trial_start();
        add_repeatedly(&s, 2 * t->count);
        trial_stop(2 * (double)t->count);
        device_read(y, s.y[0], bytes);
    }
    device_close(s.graph);
    trial_free(x, bytes);
    trial_free(y, bytes);
}
