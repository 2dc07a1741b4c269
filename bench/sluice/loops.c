/* Loops of small kernels, written as a user would: launches on buffers, and nothing else unless the form says so. */
#include "common/settle.h"
#include "sluice/rig.h"

#include <stdatomic.h>
#include <string.h>

/* One round as a plan, if the form asks for one. */
static slc_plan *plan_of(rig *s, const trial *t, void (*round)(rig *s, const void *work), const void *data) {
    if (!trial_form_is(t, "plan") && !strchr(t->form, '=')) return NULL;
    slc_graph *graph = rig_own(s, rig_record(s));
    round(s, data);
    return rig_own(s, rig_finalize(graph, t));
}

typedef struct chain {
    slc_kernel *advance;
    slc_buffer *x;
} chain;

static void chain_round(rig *s, const void *data) {
    const chain *c = data;
    for (int i = 0; i < ROUND; i++) launch_advance(s->queue, c->advance, c->x, NULL);
}

/* Each launch gives an event, which is held for a round. */
static void chain_round_with_events(rig *s, const chain *c, slc_event **held, bool query) {
    bool ended;
    for (int i = 0; i < ROUND; i++) {
        MUST(slc_release(held[i]));
        launch_advance(s->queue, c->advance, c->x, &(slc_submit){.event = &held[i]});
        if (query) MUST(slc_event_query(held[i], &ended));
    }
}

/* Only the first launch of a round gives an event, and it is the previous round's that is looked at. */
static void chain_round_looking_back(rig *s, const chain *c, slc_event **held) {
    bool ended;
    slc_event *old = *held;
    for (int i = 0; i < ROUND; i++) {
        launch_advance(s->queue, c->advance, c->x, i ? NULL : &(slc_submit){.event = held});
        if (old) MUST(slc_event_query(old, &ended));
    }
    MUST(slc_release(old));
}

void run_chain(trial *t) {
    rig s;
    rig_open(&s, t);
    chain c = {rig_kernel(&s, "advance"), rig_buffer(&s, sizeof(uint32_t), NULL)};
    slc_plan *plan = plan_of(&s, t, chain_round, &c);
    slc_event *held[ROUND] = {0};
    bool newest = trial_form_is(t, "query-newest"), old = trial_form_is(t, "query-old");
    bool events = newest || trial_form_is(t, "events");
    for (uint32_t model = 0; trial_next(t);) {
        rig_start(&s);
        for (size_t round = 0; round < t->count; round++)
            if (plan)
                MUST(slc_replay(s.queue, plan, NULL));
            else if (events)
                chain_round_with_events(&s, &c, held, newest);
            else if (old)
                chain_round_looking_back(&s, &c, held);
            else
                chain_round(&s, &c);
        rig_stop(&s, t->count * ROUND);
        check_chain(&model, t->count * ROUND, rig_read_number(c.x));
    }
    for (int i = 0; i < ROUND; i++) MUST(slc_release(held[i]));
    rig_close(&s);
}

void run_changing(trial *t) {
    rig s;
    rig_open(&s, t);
    slc_kernel *carry = rig_kernel(&s, "carry");
    slc_buffer *x[2] = {rig_buffer(&s, sizeof(uint32_t), NULL), rig_buffer(&s, sizeof(uint32_t), NULL)};
    for (uint32_t model = 0; trial_next(t);) {
        rig_start(&s);
        for (size_t i = 0; i < t->count * ROUND; i++)
            MUST(slc_launch(s.queue, carry, slc_range1(1),
                            SLC_ARGS(slc_read(x[i % 2]), slc_write(x[1 - i % 2]), slc_i32((int32_t)i)), NULL));
        rig_stop(&s, t->count * ROUND);
        check_changing(&model, t->count * ROUND, rig_read_number(x[0]));
    }
    rig_close(&s);
}

void run_mixes(trial *t) {
    rig s;
    rig_open(&s, t);
    slc_buffer *x = rig_buffer(&s, sizeof(uint32_t), NULL);
    slc_kernel *mixes[MIXES];
    for (int k = 0; k < MIXES; k++) mixes[k] = rig_kernel(&s, MIX_NAME(k));
    for (uint32_t model = 0; trial_next(t);) {
        uint64_t random = t->pass;
        rig_start(&s);
        for (size_t i = 0; i < t->count * ROUND; i++)
            MUST(slc_launch(s.queue, mixes[next_mix(&random)], slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
        rig_stop(&s, t->count * ROUND);
        check_mixes(&model, t->pass, t->count * ROUND, rig_read_number(x));
    }
    rig_close(&s);
}

void run_round_trip(trial *t) {
    rig s;
    rig_open(&s, t);
    slc_kernel *advance = rig_kernel(&s, "advance");
    slc_buffer *x = rig_buffer(&s, sizeof(uint32_t), NULL);
    for (uint32_t model = 0; trial_next(t);) {
        rig_start(&s);
        for (size_t i = 0; i < t->count; i++) {
            launch_advance(s.queue, advance, x, NULL);
            MUST(slc_queue_wait(s.queue));
        }
        rig_stop(&s, t->count);
        check_chain(&model, t->count, rig_read_number(x));
    }
    rig_close(&s);
}

typedef struct tasks {
    pattern graph;
    slc_kernel *cell;
    slc_buffer *cells[MAX_TASKS];
} tasks;

static void tasks_round(rig *s, const void *data) {
    const tasks *all = data;
    slc_buffer *const *cells = all->cells;
    for (const task *k = all->graph.tasks; k < all->graph.tasks + all->graph.task_count; k++)
        MUST(slc_launch(s->queue, all->cell, slc_range1(1),
                        SLC_ARGS(slc_read(cells[k->in[0]]), slc_read(cells[k->in[1]]), slc_read(cells[k->in[2]]),
                                 slc_write(cells[k->out]), slc_i32((int32_t)all->graph.grain)),
                        NULL));
}

void run_tasks(trial *t) {
    rig s;
    tasks all;
    uint32_t found[MAX_TASKS];
    rig_open(&s, t);
    pattern_create(&all.graph, t);
    all.cell = rig_kernel(&s, "cell");
    for (unsigned i = 0; i < all.graph.cell_count; i++)
        all.cells[i] = rig_buffer(&s, sizeof(uint32_t), &all.graph.model[i]);
    slc_plan *plan = plan_of(&s, t, tasks_round, &all);
    while (trial_next(t)) {
        rig_start(&s);
        for (size_t round = 0; round < t->count; round++)
            if (plan)
                MUST(slc_replay(s.queue, plan, NULL));
            else
                tasks_round(&s, &all);
        rig_stop(&s, t->count * all.graph.task_count);
        for (unsigned i = 0; i < all.graph.cell_count; i++) found[i] = rig_read_number(all.cells[i]);
        pattern_check(&all.graph, t->count, found, 1);
    }
    rig_close(&s);
}

typedef struct irregular {
    rig *rig;
    slc_kernel *carry, *advance, *stir, *fold;
    slc_buffer *x;
    uint64_t random;
    size_t unchecked_rounds;
    uint32_t output[IRREGULAR_SIZE];
} irregular;

static void irregular_step(irregular *loop) {
    const rig *s = loop->rig;
    size_t size = irregular_size(&loop->random);
    slc_buffer *temporary;
    slc_range range = slc_range1(size);
    MUST(slc_buffer_create(s->context, size * sizeof(uint32_t), NULL, &temporary));
    MUST(slc_launch(s->queue, loop->carry, range, SLC_ARGS(slc_read(loop->x), slc_discard(temporary), slc_i32(1)),
                    NULL));
    for (int inner = 0; inner < INNER_STEPS; inner++) {
        MUST(slc_launch(s->queue, loop->advance, range, SLC_ARGS(slc_write(temporary), slc_i32(1)), NULL));
        MUST(slc_launch(s->queue, loop->stir, range, SLC_ARGS(slc_write(temporary)), NULL));
    }
    MUST(slc_launch(s->queue, loop->fold, range, SLC_ARGS(slc_read(temporary), slc_write(loop->x)), NULL));
    MUST(slc_release(temporary));
}

/* In whole rounds. */
static void take_irregular_steps(void *data, size_t steps) {
    irregular *loop = data;
    for (size_t taken = 0; taken < steps; taken += OUTPUT_EVERY, loop->unchecked_rounds++) {
        for (int step = 0; step < OUTPUT_EVERY; step++) irregular_step(loop);
        rig_read(loop->x, loop->output, sizeof loop->output);
    }
}

static irregular open_irregular(rig *s, const trial *t) {
    rig_open_for_program(s, t);
    irregular loop = {s,
                      rig_kernel(s, "carry"),
                      rig_kernel(s, "advance"),
                      rig_kernel(s, "stir"),
                      rig_kernel(s, "fold"),
                      .x = rig_buffer(s, sizeof loop.output, NULL)};
    MUST(slc_queue_wait(s->queue));
    return loop;
}

void run_irregular_afresh(trial *t) {
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++) {
            rig s;
            irregular loop = open_irregular(&s, t);
            rig_start(&s);
            take_irregular_steps(&loop, FIRST_STEPS);
            rig_stop(&s, FIRST_STEPS);
            check_irregular((uint32_t[IRREGULAR_SIZE]){0}, &(uint64_t){0}, loop.unchecked_rounds, loop.output);
            rig_close(&s);
        }
}

void run_irregular(trial *t) {
    rig s;
    uint32_t model[IRREGULAR_SIZE] = {0};
    irregular loop = open_irregular(&s, t);
    for (uint64_t model_random = 0; trial_next(t); loop.unchecked_rounds = 0) {
        settle(t, take_irregular_steps, &loop);
        rig_start(&s);
        take_irregular_steps(&loop, t->count * OUTPUT_EVERY);
        rig_stop(&s, t->count * OUTPUT_EVERY);
        check_irregular(model, &model_random, loop.unchecked_rounds, loop.output);
    }
    rig_close(&s);
}

/* Two queues each get an upload and a kernel behind it. The second kernel writes host memory, which is only watched. */
void run_stranding(trial *t) {
    rig s;
    void *memory;
    rig_open(&s, t);
    slc_kernel *carry = rig_kernel(&s, "carry");
    slc_queue *queues[2] = {s.queue, rig_queue(&s)};
    slc_buffer *inputs[2] = {rig_buffer(&s, sizeof(uint32_t), NULL), rig_buffer(&s, sizeof(uint32_t), NULL)};
    MUST(slc_alloc(s.device, SLC_HOST_MEMORY, 2 * sizeof(uint32_t), &memory));
    _Atomic uint32_t *flags = memory;
    flags[1] = 0;
    for (uint32_t value = 0; trial_next(t);)
        for (size_t round = 0; round < t->count; round++) {
            value++;
            trial_start();
            for (int k = 0; k < 2; k++) {
                MUST(slc_copy(queues[k], slc_in(inputs[k], 0), slc_at(&value), sizeof value, NULL));
                MUST(slc_launch(queues[k], carry, slc_range1(1),
                                SLC_ARGS(slc_read(inputs[k]), slc_pointer((uint32_t *)memory + k), slc_i32(1)), NULL));
            }
            while (flags[1] != model_advance(value, 1)) continue; /* the driver's time limit ends a stranded one */
            trial_stop(1);
            for (int k = 0; k < 2; k++) MUST(slc_queue_wait(queues[k]));
        }
    MUST(slc_free(s.device, memory));
    rig_close(&s);
}
