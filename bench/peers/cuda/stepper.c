/* Runge-Kutta steps, on temporaries that are allocated once. A graph holds 20 steps if the arrays are small, and its
 * capture counts among the first steps. The form "best" is a graph of the kernel that is fused by hand. */
#include "common/stepper.h"

#include "peers/cuda/device.h"

enum { BLOCK = 256, SMALL = 1 << 16, UNROLLED = 20 };

typedef struct stepping {
    stepper method;
    int size;
    CUfunction kernels[STEP_KERNELS], by_hand;
    CUdeviceptr arrays[STEP_ARRAYS];
    CUgraphExec graph;
    size_t graph_steps;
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

/* Gives how many it took, which is whole graphs. */
static size_t take_steps(stepping *s, size_t steps) {
    size_t taken = 0;
    for (; taken < steps; taken += s->graph ? s->graph_steps : 1)
        if (s->graph)
            CU(cuGraphLaunch(s->graph, stream));
        else
            launch_step(s);
    CU(cuStreamSynchronize(stream));
    return taken;
}

static void take_first_steps(stepping *s, form chosen) {
    double began = seconds_now();
    if (chosen != STREAM) {
        device_begin_capture();
        for (size_t i = 0; i < s->graph_steps; i++) launch_step(s);
        s->graph = device_end_capture();
    }
    take_steps(s, FIRST_STEPS);
    trial_note_first_steps(seconds_now() - began);
}

void run_stepper(trial *t) {
    form chosen = device_open(t);
    stepping s = {stepper_for(t), (int)t->size, .graph_steps = t->size <= SMALL ? UNROLLED : 1};
    size_t bytes = t->size * sizeof(float);
    float *initial = stepper_initial(t), *state = trial_allocate(bytes);
    for (int i = 0; i < STEP_ARRAYS; i++) s.arrays[i] = device_buffer(bytes, initial, i ? 0 : bytes);
    for (int i = 0; i < STEP_KERNELS; i++) s.kernels[i] = device_kernel(STEPPER_KERNELS, STEP_KERNEL_NAMES[i]);
    if (chosen == BEST) s.by_hand = device_kernel(STEPPER_KERNELS, s.method.by_hand);
    while (trial_next(t)) {
        if (t->pass == 1) take_first_steps(&s, chosen);
        CU(cuMemcpyHtoDAsync(s.arrays[0], initial, bytes, stream));
        CU(cuStreamSynchronize(stream));
        trial_start();
        size_t steps = take_steps(&s, t->count);
        trial_stop((double)steps);
        device_read(state, s.arrays[0], bytes);
        stepper_check(t, state, steps);
    }
    device_close(s.graph);
    trial_free(initial, bytes);
    trial_free(state, bytes);
}
