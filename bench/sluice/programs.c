/* The set "programs", but for stepper.c. The decoder and multigrid are the examples' own code. */
#include "common/cycling.h"
#include "common/decoding.h"
#include "common/transport.h"
#include "decoder/decoder.h"
#include "multigrid/multigrid.h"
#include "sluice/rig.h"

static int find_next(void *data, int token, int position) {
    MUST(decoder_step(data, &token, position));
    return token;
}

void run_decoder(trial *t) {
    rig s;
    decoding subject;
    decoder d;
    rig_open_for_program(&s, t);
    decoding_create(&subject, t, find_next, &d);
    MUST(decoder_create(&d, s.context, s.device, &subject.model));
    for (; trial_next(t); decoding_check(&subject)) {
        size_t steps = t->count * MODEL_CONTEXT;
        settle(t, decoding_take_steps, &subject);
        decoding_begin_pass(&subject);
        rig_start(&s);
        decoding_take_steps(&subject, steps);
        rig_stop(&s, (double)steps);
        MUST(decoder_logits(&d, subject.logits));
    }
    decoder_destroy(&d);
    decoding_destroy(&subject);
    rig_close(&s);
}

static float run_cycle(void *data) {
    float norm;
    MUST(multigrid_cycle(data, &norm));
    return norm;
}

void run_multigrid(trial *t) {
    rig s;
    cycling subject;
    multigrid m;
    rig_open_for_program(&s, t);
    cycling_create(&subject, t, run_cycle, &m);
    MUST(multigrid_create(&m, s.context, s.device, subject.n, subject.f));
    for (; trial_next(t); cycling_check(&subject)) {
        size_t steps = t->count * CYCLING_ROUND;
        settle(t, cycling_take_steps, &subject);
        subject.cycles = 0;
        MUST(multigrid_reset(&m));
        rig_start(&s);
        cycling_take_steps(&subject, steps);
        rig_stop(&s, (double)steps);
        MUST(multigrid_solution(&m, subject.u));
    }
    multigrid_destroy(&m);
    cycling_destroy(&subject);
    rig_close(&s);
}

static void transport_afresh(const trial *t, transport *subject) {
    rig s;
    slc_kernel *kernels[TRANSPORT_TERMS];
    slc_buffer *arrays[TRANSPORT_ARRAYS];
    rig_open_for_program(&s, t);
    slc_program *program = rig_program(&s, &(slc_source){.path = SOURCE_ROOT "/bench/common/transport.cl"});
    for (int i = 0; i < TRANSPORT_TERMS; i++) kernels[i] = rig_kernel_of(&s, program, TRANSPORT_KERNEL_NAMES[i]);
    for (int i = 0; i < TRANSPORT_ARRAYS; i++) arrays[i] = rig_buffer(&s, subject->size, i ? NULL : subject->initial);
    rig_start(&s);
    for (int step = 0; step < FIRST_STEPS; step++) {
        for (const transport_launch *each = TRANSPORT_STEP; each < TRANSPORT_STEP + TRANSPORT_LAUNCHES; each++)
            MUST(slc_launch(s.queue, kernels[each->kernel], slc_range2(t->size, t->size),
                            SLC_ARGS(slc_write(arrays[each->out]), slc_read(arrays[each->u]),
                                     slc_read(arrays[each->rate]), slc_f32(each->c), slc_i32(subject->n)),
                            NULL));
        if (t->variant) MUST(slc_queue_wait(s.queue));
    }
    rig_stop(&s, FIRST_STEPS);
    rig_read(arrays[0], subject->found, subject->size);
    rig_close(&s);
}

void run_transport(trial *t) {
    transport subject;
    transport_create(&subject, t);
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++, transport_check(&subject)) transport_afresh(t, &subject);
    transport_destroy(&subject);
}

/* The triad of model.h, with the guarded `axpy` of stepper.cl. A round is two launches. */
typedef struct adding {
    rig rig;
    size_t size, launches;
    slc_kernel *axpy;
    slc_buffer *x, *y[2];
} adding;

static void add_repeatedly(void *data, size_t steps) {
    adding *s = data;
    for (; steps--; s->launches++)
        MUST(slc_launch(s->rig.queue, s->axpy, slc_range1(s->size),
                        SLC_ARGS(slc_discard(s->y[(s->launches + 1) % 2]), slc_read(s->x),
                                 slc_read(s->y[s->launches % 2]), slc_f32(TRIAD_SCALAR), slc_i32((int32_t)s->size)),
                        NULL));
    MUST(slc_queue_wait(s->rig.queue));
}

void run_axpy(trial *t) {
    adding s = {.size = t->size};
    size_t bytes = t->size * sizeof(float);
    float *x = trial_allocate(bytes), *y = trial_allocate(bytes);
    triad_fill(y, x, 0, t->size);
    rig_open(&s.rig, t);
    s.axpy = rig_kernel_of(&s.rig, rig_program(&s.rig, &(slc_source){.path = SOURCE_ROOT "/bench/common/stepper.cl"}),
                           "axpy");
    s.x = rig_buffer(&s.rig, bytes, x);
    s.y[0] = rig_buffer(&s.rig, bytes, y);
    s.y[1] = rig_buffer(&s.rig, bytes, NULL);
    MUST(slc_queue_wait(s.rig.queue));
    for (; trial_next(t); check_triad(t, s.launches, y)) {
        settle(t, add_repeatedly, &s);
        rig_start(&s.rig);
        add_repeatedly(&s, 2 * t->count);
        rig_stop(&s.rig, 2 * (double)t->count);
        rig_read(s.y[0], y, bytes);
    }
    rig_close(&s.rig);
    trial_free(x, bytes);
    trial_free(y, bytes);
}
