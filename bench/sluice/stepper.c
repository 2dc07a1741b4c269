/* Runge-Kutta steps. Each temporary is made before its launch and released after its last use, but in the form "kept".
 * "by-hand" launches the one fused kernel, and "strided" grid-stride loops. The variant "waiting" waits after each
 * step. */
#include "common/stepper.h"

#include "sluice/rig.h"

enum { STRIDE = 1 << 18 };

typedef struct stepping {
    rig rig;
    const trial *trial;
    stepper method;
    bool is_strided, keeps;
    slc_kernel *kernels[STEP_KERNELS], *by_hand;
    slc_buffer *arrays[STEP_ARRAYS];
} stepping;

static void launch(stepping *s, int index) {
    const step_launch *next = &s->method.launches[index];
    size_t size = s->trial->size;
    slc_buffer **arrays = s->arrays;
    if (!arrays[next->out]) MUST(slc_buffer_create(s->rig.context, size * sizeof(float), NULL, &arrays[next->out]));
    MUST(slc_launch(s->rig.queue, s->kernels[next->kernel], slc_range1(s->is_strided ? STRIDE : size),
                    SLC_ARGS(next->out ? slc_discard(arrays[next->out]) : slc_write(arrays[0]),
                             slc_read(arrays[next->x]), slc_read(arrays[next->y]), slc_f32(next->c),
                             slc_i32((int32_t)size)),
                    NULL));
    for (int i = 0, used = next->x; i < 2; i++, used = next->y) {
        if (s->keeps || s->method.last_use[used] != index) continue;
        MUST(slc_release(arrays[used]));
        arrays[used] = NULL;
    }
}

static void take_steps(stepping *s, size_t steps) {
    size_t size = s->trial->size;
    while (steps--) {
        if (s->by_hand)
            MUST(slc_launch(s->rig.queue, s->by_hand, slc_range1(size),
                            SLC_ARGS(slc_write(s->arrays[0]), slc_f32(STEP_SIZE), slc_i32((int32_t)size)), NULL));
        for (int i = 0; !s->by_hand && i < s->method.count; i++) launch(s, i);
        if (s->trial->variant) MUST(slc_queue_wait(s->rig.queue));
    }
}

static void take_steps_and_wait(void *data, size_t steps) {
    stepping *s = data;
    take_steps(s, steps);
    MUST(slc_queue_wait(s->rig.queue));
}

static void set_up(stepping *s, const trial *t, const float *initial) {
    rig_open_for_program(&s->rig, t);
    s->is_strided = trial_form_is(t, "strided");
    s->keeps = trial_form_is(t, "kept");
    slc_source source = {.path = SOURCE_ROOT "/bench/common/stepper.cl", .flags = s->is_strided ? "-DSTRIDED" : NULL};
    slc_program *program = rig_program(&s->rig, &source);
    for (int i = 0; i < STEP_KERNELS; i++) s->kernels[i] = rig_kernel_of(&s->rig, program, STEP_KERNEL_NAMES[i]);
    if (trial_form_is(t, "by-hand")) s->by_hand = rig_kernel_of(&s->rig, program, s->method.by_hand);
    s->arrays[0] = rig_buffer(&s->rig, t->size * sizeof(float), initial);
    MUST(slc_queue_wait(s->rig.queue));
}

void run_stepper(trial *t) {
    stepping s = {.trial = t, .method = stepper_for(t)};
    size_t bytes = t->size * sizeof(float);
    float *initial = stepper_initial(t), *state;
    set_up(&s, t, initial);
    while (trial_next(t)) {
        settle(t, take_steps_and_wait, &s);
        MUST(slc_copy(s.rig.queue, slc_in(s.arrays[0], 0), slc_at(initial), bytes, NULL));
        rig_start(&s.rig);
        take_steps(&s, t->count);
        rig_stop(&s.rig, (double)t->count);
        MUST(slc_map(s.arrays[0], SLC_READ, 0, bytes, (void **)&state));
        stepper_check(t, state, t->count);
        MUST(slc_unmap(s.arrays[0], state));
    }
    for (int i = 1; i < STEP_ARRAYS; i++) MUST(slc_release(s.arrays[i]));
    rig_close(&s.rig);
    trial_free(initial, bytes);
}
