/* A partition that is a single path becomes one in-order list with no events inside. The controls are
 * graphs that are not, and a path that is profiled. */
#include "support/fixture.h"

#define LENGTH 100

static slc_buffer *a, *b, *c, *d;

static slc_graph *set_up_recording(void) {
    set_up_counting();
    a = new_words(WORDS, 0), b = new_words(WORDS, 0), c = new_words(WORDS, 0), d = new_words(WORDS, 0);
    return start_recording(the.queue);
}

static void record_chain(uint32_t first, uint32_t count) {
    for (uint32_t k = first; k < first + count; k++) step(the.queue, a, k, NULL);
}

static void record_diamond(void) {
    step(the.queue, a, 0, NULL);
    step_into(the.queue, a, b, 1, NULL);
    step_into(the.queue, a, c, 2, NULL);
    join(the.queue, b, c, d);
}

static uint32_t diamond_result(uint32_t x) { return stepped(stepped(x, 1), stepped(x, 2)); }

#define CHECK_PARTITIONS(plan, all, single_paths)                                                                      \
    do {                                                                                                               \
        CHECK_EQ(describe(plan).partitions, all);                                                                      \
        CHECK_EQ(describe(plan).single_path_partitions, single_paths);                                                 \
    } while (0)

/* Replays twice, and gives the events of the second, whose data is in place. */
static uint64_t events_of_a_replay(slc_plan *plan) {
    for (int r = 0; r < 2; r++) {
        mark();
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        CHECK_OK(slc_queue_wait(the.queue));
    }
    return counted(SLC_NATIVE_EVENTS);
}

DEVICE_TEST(a_chain_is_one_list_with_no_events_inside) {
    slc_graph *graph = set_up_recording();
    record_chain(0, LENGTH);
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_PARTITIONS(plan, 1, 1);
    CHECK_EQ(events_of_a_replay(plan), 0);
    CHECK_EQ(counted(SLC_SUBMISSIONS), 1);
    CHECK_EQ(counted(SLC_SINGLE_PATHS), 1);
    CHECK_WORDS(a, stepped_through(stepped_through(i, LENGTH), LENGTH));
}

DEVICE_TEST(control_a_profiled_chain_keeps_its_events) {
    slc_graph *graph = set_up_recording();
    record_chain(0, LENGTH);
    slc_plan *plan = finish_recording(graph, &(slc_plan_options){.profiling = true});
    CHECK_PARTITIONS(plan, 1, 0);
    CHECK_GE(events_of_a_replay(plan), LENGTH - 1);
    CHECK_WORDS(a, stepped_through(stepped_through(i, LENGTH), LENGTH));
}

DEVICE_TEST(control_a_diamond_is_no_single_path) {
    slc_graph *graph = set_up_recording();
    record_diamond();
    slc_plan *plan = finish_recording(graph, NULL),
             *two_lanes = finish_recording(graph, &(slc_plan_options){.lanes = 2});
    CHECK_PARTITIONS(plan, 1, 0);
    CHECK_PARTITIONS(two_lanes, 1, 0);
    events_of_a_replay(plan);
    events_of_a_replay(two_lanes); /* which needs none either: every prepared form has edges or barriers of its own */
    CHECK_WORDS(d, diamond_result(i * 31 * 31 * 31 * 31));
}

DEVICE_TEST(control_independent_nodes_are_no_single_path) {
    slc_graph *graph = set_up_recording();
    step(the.queue, a, 1, NULL);
    step(the.queue, b, 1, NULL);
    CHECK_PARTITIONS(finish_recording(graph, NULL), 1, 0);
}

DEVICE_TEST(one_lane_makes_a_single_path_of_any_graph) {
    slc_graph *graph = set_up_recording();
    record_diamond();
    slc_plan *plan = finish_recording(graph, &(slc_plan_options){.lanes = 1});
    CHECK_PARTITIONS(plan, 1, 1);
    CHECK_EQ(events_of_a_replay(plan), 0);
    CHECK_WORDS(d, diamond_result(i * 31 * 31));
}

DEVICE_TEST(a_chain_with_a_redundant_edge_is_a_single_path) {
    slc_graph *graph = set_up_recording();
    slc_event **first = new_slot();
    step(the.queue, a, 0, EVENT(first));
    record_chain(1, 5);
    step(the.queue, a, 6, AFTER(first));
    CHECK_PARTITIONS(finish_recording(graph, NULL), 1, 1);
}

DEVICE_TEST(a_path_need_not_be_recorded_in_its_order) {
    slc_graph *graph = set_up_recording();
    slc_event **nodes[] = {new_slot(), new_slot(), new_slot()};
    step(the.queue, a, 0, EVENT(nodes[2]));
    step(the.queue, b, 0, EVENT(nodes[0]));
    step(the.queue, c, 0, EVENT(nodes[1]));
    CHECK_OK(slc_graph_add_edge(graph, *nodes[0], *nodes[1]));
    CHECK_PARTITIONS(finish_recording(graph, NULL), 1, 0);
    CHECK_OK(slc_graph_add_edge(graph, *nodes[1], *nodes[2]));
    CHECK_PARTITIONS(finish_recording(graph, NULL), 1, 1);
}

DEVICE_TEST(a_host_task_splits_a_chain_in_two) {
    slc_graph *graph = set_up_recording();
    record_chain(0, 10);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(a), slc_i32(10)), NULL));
    record_chain(11, 10);
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_PARTITIONS(plan, 3, 2);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(a, stepped_through(i, 21));
}

static int open_the_gate(const slc_call *call) {
    open_gate(call->args[0], 0);
    return 0;
}

DEVICE_TEST(cuts_add_no_edges) {
    slc_graph *graph = set_up_recording();
    /* The task on `a` ends only once the branch on `b` has, so neither cut may make that branch wait for it. */
    step(the.queue, a, 0, NULL);
    gate *held = hold(the.queue, slc_write(a), NULL);
    step(the.queue, a, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(b), slc_i32(0)), NULL));
    step(the.queue, b, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, open_the_gate, SLC_ARGS(slc_pointer(held), slc_read(b)), NULL));
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(a, stepped_through(i, 2));
    CHECK_WORDS(b, stepped_through(i, 2));
}
