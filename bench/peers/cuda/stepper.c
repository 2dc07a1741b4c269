/* Runge-Kutta steps, on temporaries that are allocated once. A graph holds 20 steps if the arrays are small, and its
 * capture counts among the first steps. The form "best" is a graph of the kernel that is fused by hand. */
#include "common/stepper.h"

#include "peers/cuda/device.h"

enum { BLOCK = 256, SMALL = 1 << 16, UNROLLED = 20 };

typedef struct stepping {
    stepper method;
    int size;
    form way;
    CUfunction kernels[STEP_KERNELS], by_hand;
    CUdeviceptr arrays[STEP_ARRAYS];
    CUgraphExec graph;
    size_t steps_together; /* in a graph */
} stepping;

static void launch_step(stepping *s) {
    unsigned blocks = (s->size + BLOCK - 1) / BLOCK;
    if (s->by_hand) device_launch(s->by_hand, blocks, BLOCK, (void *[]){s->arrays, &(float){STEP_SIZE}, &s->size});
    for (int i = 0; !s->by_hand && i < s->method.count; i++) {
        step_launch next = s->method.launches[i];
        device_launch(s->kernels[next.kernel], blocks, BLOCK,
                      (void *[]){&s->arrays[next.out], &s->arrays[next.x], &s->arrays[next.y], &next.c, &s->size});
    }
}

static void launch_steps(void *data) {
    stepping *s = data;
    for (size_t i = 0; i < s->steps_together; i++) launch_step(s);
}

/* Rounds `steps` up to whole graphs. */
static void take_steps(void *data, size_t steps) {
    stepping *s = data;
    for (size_t taken = 0; taken < steps; taken += s->steps_together) device_submit(s->way, &s->graph, launch_steps, s);
    CU(cuStreamSynchronize(stream));
}

void run_stepper(trial *t) {
    form chosen = device_open(t);
    stepping s = {stepper_for(t), (int)t->size, chosen,
                  .steps_together = chosen != STREAM && t->size <= SMALL ? UNROLLED : 1};
    size_t bytes = t->size * sizeof(float);
    float *initial = stepper_initial(t), *state = trial_allocate(bytes);
    for (int i = 0; i < STEP_ARRAYS; i++) s.arrays[i] = device_buffer(bytes, initial, i ? 0 : bytes);
    for (int i = 0; i < STEP_KERNELS; i++) s.kernels[i] = device_kernel(STEPPER_KERNELS, STEP_KERNEL_NAMES[i]);
    if (chosen == BEST) s.by_hand = device_kernel(STEPPER_KERNELS, s.method.by_hand);
    while (trial_next(t)) {
        size_t steps = (t->count + s.steps_together - 1) / s.steps_together * s.steps_together;
        settle(t, take_steps, &s);
        CU(cuMemcpyHtoDAsync(s.arrays[0], initial, bytes, stream));
        CU(cuStreamSynchronize(stream));
        trial_start();
        take_steps(&s, steps);
        trial_stop((double)steps);
        device_read(state, s.arrays[0], bytes);
        stepper_check(t, state, steps);
    }
    device_close(s.graph);
    trial_free(initial, bytes);
    trial_free(state, bytes);
}
