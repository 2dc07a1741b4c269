/* Plans, as lists that are recorded once and submitted again. */
#include "on_test_driver.h"

#include <dlfcn.h>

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

static uint32_t repeatedly_stepped(uint32_t x, uint32_t count) {
    while (count--) x = stepped(x, 1);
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

ON_BOTH_VERSIONS(a_fork_and_a_join_are_barriers) {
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

/* A barrier anywhere inside would make the chain wait for the node beside it. */
ON_BOTH_VERSIONS(other_edges_are_pooled_events_that_the_host_cannot_see) {
    start();
    slc_buffer *chained = resident_words(), *beside = resident_words();
    slc_graph *graph = start_recording(the.queue);
    slc_event **lone = new_slot();
    step(the.queue, beside, 0, EVENT(lone));
    for (uint32_t k = 0; k < CHAIN; k++) step(the.queue, chained, k, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    settle();
    mark_both();
    for (int32_t round = 1; round < 4; round++) {
        slc_arg changed = slc_i32(round); /* so that the list is recorded again */
        CHECK_OK(slc_plan_set_arg(plan, *lone, 1, &changed));
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        settle();
    }
    CHECK_EQ(DRIVER_SAW(barriers), 3 * 2);
    CHECK_EQ(DRIVER_SAW(signals), 3 * (CHAIN - 1));
    CHECK_EQ(DRIVER_SAW(host_visible_signals) + DRIVER_SAW(events_made), 0);
    CHECK_WORDS(chained, after_chains(i, 4));
    CHECK_WORDS(beside, stepped_through(i, 4));
}

/* Copies its first argument to its second, through the loader that the library has opened. */
static int append_copy(const slc_call *call) {
    void *loader = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(zeCommandListAppendMemoryCopy) *append = loader ? dlsym(loader, "zeCommandListAppendMemoryCopy") : NULL;
    return !append || append(call->stream, call->args[1], call->args[0], call->sizes[0], NULL, 0, NULL);
}

/* The driver ends unordered commands in reverse, so each lost wait changes the result. */
ON_BOTH_VERSIONS(every_kind_of_node_passes_an_edge_on) {
    start();
    slc_buffer *x = resident_words(), *y = resident_words(), *z = resident_words(), *beside = resident_words();
    slc_event **passed = new_slot();
    const uint32_t pattern[] = {5, 6, 7, 8, 9}; /* which the driver cannot fill */
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, beside, 1, NULL);
    CHECK_OK(slc_fill(the.queue, slc_in(x, 0), BYTES / sizeof pattern * sizeof pattern, pattern, sizeof pattern, NULL));
    CHECK_OK(slc_native_task(the.queue, append_copy, SLC_ARGS(slc_read(x), slc_write(z)),
                             &(slc_submit){.flags = SLC_CAPTURABLE}));
    CHECK_OK(slc_copy(the.queue, slc_in(y, 0), slc_in(z, 0), BYTES, NULL));
    CHECK_OK(slc_prefetch(the.queue, y, 0, BYTES, EVENT(passed)));
    step_into(the.queue, y, z, 2, AFTER(passed));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    settle();
    CHECK_EQ(DRIVER_SAW(lists), 1);
    CHECK_GE(DRIVER_SAW(signals), 4);
    CHECK_WORDS(z, stepped(i < WORDS / 5 * 5 ? 5 + i % 5 : i, 2));
}

TEST(replayed_eager_commands_have_no_events_on_their_edges) {
    use_driver("1.7", "");
    start_counting();
    slc_buffer *x = resident_words(), *y = resident_words();
    uint32_t rounds = 0;
    for (; !counted(SLC_REPLAYED_COMMANDS); rounds++) {
        CHECK_LT(rounds, 1000);
        for (uint32_t k = 0; k < 8; k++) step(the.queue, k % 2 ? x : y, 1, NULL);
        settle();
    }
    CHECK_EQ(DRIVER_SAW(signals), 0);
    CHECK_WORDS(x, repeatedly_stepped(i, 4 * rounds));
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
