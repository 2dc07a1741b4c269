/* Plans, as lists that are recorded once and submitted again. */
#include "on_test_driver.h"

enum { CHAIN = 50 };

static slc_plan *plan_chain(slc_buffer *x, const slc_plan_options *options, slc_event **last) {
    slc_queue *recording = new_queue(options && options->profiling ? SLC_PROFILING : 0);
    slc_graph *graph = start_recording(recording);
    for (uint32_t k = 0; k < CHAIN; k++) step(recording, x, k, k == CHAIN - 1 && last ? EVENT(last) : NULL);
    return finish_recording(graph, options);
}

static uint32_t after_chains(uint32_t x, int count) {
    while (count--) x = stepped_through(x, CHAIN);
    return x;
}

ON_BOTH_VERSIONS(a_single_path_is_one_list_with_no_events_inside) {
    start();
    slc_buffer *x = resident_words();
    slc_plan *plan = plan_chain(x, NULL, NULL);
    for (int round = 0; round < 10; round++) {
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        settle();
    }
    CHECK_EQ(DRIVER_SAW(appended_launches), CHAIN);
    CHECK_EQ(DRIVER_SAW(launches), 10 * CHAIN);
    CHECK_EQ(DRIVER_SAW(submissions), 10);
    CHECK_EQ(DRIVER_SAW(lists), 10);
    CHECK_EQ(DRIVER_SAW(signals), 0);
    CHECK_EQ(DRIVER_SAW(in_order_lists), in_order ? 10 : 0);
    CHECK_EQ(DRIVER_SAW(barriers), 10 * (in_order ? 1 : CHAIN + 1));
    CHECK_WORDS(x, after_chains(i, 10));
}

ON_BOTH_VERSIONS(profiling_costs_an_event_a_node_and_gives_times) {
    start();
    slc_buffer *x = resident_words();
    slc_plan *plan = plan_chain(x, &(slc_plan_options){.profiling = true}, NULL);
    slc_queue *timed = new_queue(SLC_PROFILING);
    for (int round = 0; round < 3; round++) {
        slc_event **replayed = new_slot();
        slc_times times;
        uint64_t before = test_now(), slack = SECOND / 1000;
        CHECK_OK(slc_replay(timed, plan, EVENT(replayed)));
        CHECK_OK(slc_event_times(*replayed, &times));
        CHECK(times.started + slack >= before && times.started < times.ended && times.ended <= test_now() + slack);
        test_sleep_ms(30);
    }
    settle();
    CHECK_GE(DRIVER_SAW(signals), 3 * CHAIN);
    CHECK_WORDS(x, after_chains(i, 3));
}

/* The driver aborts if a list is submitted in flight. */
ON_BOTH_VERSIONS(replays_in_flight_have_a_list_each_and_later_ones_reuse_them) {
    start();
    slc_buffer *x = resident_words();
    slc_plan *plan = plan_chain(x, NULL, NULL);
    for (int burst = 0; burst < 4; burst++) {
        driver_hold(true);
        for (int round = 0; round < 5; round++) CHECK_OK(slc_replay(the.queue, plan, NULL));
        EVENTUALLY(DRIVER_SAW(launches) == (uint64_t)(burst + 1) * 5 * CHAIN);
        driver_hold(false);
        settle();
    }
    CHECK_EQ(DRIVER_SAW(appended_launches), 5 * CHAIN);
    CHECK_WORDS(x, after_chains(i, 20));
}

ON_BOTH_VERSIONS(an_update_leaves_replays_in_flight_as_they_were) {
    start();
    slc_buffer *x = resident_words();
    slc_event **last = new_slot();
    slc_plan *plan = plan_chain(x, NULL, last);
    uint32_t expected = 0;
    driver_hold(true);
    for (uint32_t k = 0; k < 4; k++) {
        slc_arg changed = slc_i32((int32_t)k);
        CHECK_OK(slc_plan_set_arg(plan, *last, 1, &changed));
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        expected = stepped(stepped_through(expected, CHAIN - 1), k);
    }
    drop(plan);
    driver_hold(false);
    settle();
    CHECK_ARRAY(read_range(x, 0, 4), 0, 1, expected);
}

ON_BOTH_VERSIONS(independent_nodes_share_a_level) {
    start();
    slc_buffer *x = resident_words(), *left = new_blank(BYTES), *right = new_blank(BYTES);
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, NULL);
    step_into(the.queue, x, left, 2, NULL);
    step_into(the.queue, x, right, 3, NULL);
    join(the.queue, left, right, x);
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    settle();
    CHECK_EQ(DRIVER_SAW(in_order_lists), 0);
    CHECK_EQ(DRIVER_SAW(barriers), 4);
    CHECK_EQ(DRIVER_SAW(signals), 0);
    CHECK_WORDS(x, stepped(stepped(stepped(i, 1), 2), stepped(stepped(i, 1), 3)));
}

/* The driver aborts if a list names a freed allocation, whatever lies at its address now. */
TEST(a_list_is_recorded_again_once_memory_has_been_freed) {
    use_driver("1.7", "");
    start();
    void *memory = NULL;
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    for (uint32_t round = 0; round < 6; round++) {
        CHECK_OK(slc_alloc(the.device, SLC_HOST_MEMORY, BYTES, &memory));
        memset(memory, 0, BYTES);
        for (uint32_t k = 0; k < 1000; k++)
            CHECK_OK(
                slc_launch(queue, kernels.step, slc_range1(WORDS), SLC_ARGS(slc_pointer(memory), slc_i32(1)), NULL));
        CHECK_OK(slc_queue_wait(queue));
        uint32_t expected = 0;
        for (uint32_t k = 0; k < 1000; k++) expected = stepped(expected, 1);
        CHECK_ARRAY(memory, 0, WORDS, expected);
        CHECK_OK(slc_free(the.device, memory));
    }
    CHECK_GT(counted(SLC_REPLAYED_COMMANDS), 0);
}
