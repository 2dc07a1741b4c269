/* What it costs to record a chain, to finalize it and to run it. A round makes one plan. */
#include "sluice/rig.h"

#include <stdlib.h>

enum { STAGE_RECORD_AND_FINALIZE = STAGE_RUN_AGAIN + 1, LATER_RUNS = 4 };

typedef struct subject {
    rig s;
    slc_kernel *advance, *carry;
    slc_buffer *x, *branches[2];
    size_t nodes, stage;
    bool forked; /* two last nodes that only read x: the single-path check fails as late as it can */
} subject;

static void replay(subject *p, slc_plan *plan, size_t times, bool timed) {
    if (timed) trial_start();
    for (size_t i = 0; i < times; i++) {
        MUST(slc_replay(p->s.queue, plan, NULL));
        MUST(slc_queue_wait(p->s.queue));
    }
    if (timed) trial_stop(times * p->nodes);
}

/* Returns how many times it advanced x. */
static size_t make_and_run(subject *p, const trial *t) {
    size_t links = p->forked ? p->nodes - 2 : p->nodes, later = p->stage == STAGE_RUN_AGAIN ? LATER_RUNS : 0;
    trial_start();
    slc_graph *graph = rig_record(&p->s);
    for (size_t i = 0; i < links; i++) launch_advance(p->s.queue, p->advance, p->x, NULL);
    for (size_t i = links; i < p->nodes; i++)
        MUST(slc_launch(p->s.queue, p->carry, slc_range1(1),
                        SLC_ARGS(slc_read(p->x), slc_write(p->branches[i - links]), slc_i32(1)), NULL));
    if (p->stage == STAGE_FINALIZE) trial_start();
    slc_plan *plan = rig_finalize(graph, t);
    if (p->stage == STAGE_FINALIZE || p->stage == STAGE_RECORD_AND_FINALIZE) trial_stop(p->nodes);

    slc_plan_info info = {0};
    MUST(slc_plan_describe(plan, &info));
    trial_expect("single-path partitions", 0, info.single_path_partitions,
                 !p->forked && !trial_form_is(t, "profiling"));
    replay(p, plan, 1, p->stage == STAGE_FIRST_RUN);
    replay(p, plan, later, later > 0);
    MUST(slc_release(plan));
    MUST(slc_release(graph));
    return links * (1 + later);
}

static void run(trial *t, size_t nodes, size_t stage, bool forked) {
    subject p = {.nodes = nodes, .stage = stage, .forked = forked};
    rig_open(&p.s, t);
    p.advance = rig_kernel(&p.s, "advance");
    p.carry = rig_kernel(&p.s, "carry");
    p.x = rig_buffer(&p.s, sizeof(uint32_t), NULL);
    for (int i = 0; i < 2; i++) p.branches[i] = rig_buffer(&p.s, sizeof(uint32_t), NULL);
    MUST(slc_queue_wait(p.s.queue));
    for (uint32_t model = 0; trial_next(t);) {
        size_t launches = 0;
        for (size_t round = 0; round < t->count; round++) launches += make_and_run(&p, t);
        check_chain(&model, launches, rig_read_number(p.x));
        for (int i = 0; forked && i < 2; i++)
            trial_expect("branch", i, rig_read_number(p.branches[i]), model_advance(model, 1));
    }
    rig_close(&p.s);
}

void run_plan_cost(trial *t) { run(t, t->size, t->grain, false); }
void run_forked_plan_cost(trial *t) { run(t, t->size, t->grain, true); }
void run_record(trial *t) { run(t, strtoul(t->form, NULL, 10), STAGE_RECORD_AND_FINALIZE, false); }
