/* Very many of a thing that programs usually have few of. The sizes are such that a walk of them all, for each,
 * would run out of time. */
#include "support/fixture.h"

enum { CROWD = 40000, SECONDS = 20 };

/* It is all the core's doing, so one device will do. */
static void set_up_crowd(size_t memory_limit) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    test_time_limit(SECONDS);
    set_up_with((slc_context_options){.memory_limit = memory_limit});
}

TEST(a_crowd_of_queues_slows_neither_a_new_one_nor_a_free) {
    set_up_crowd(0);
    for (size_t q = 0; q < CROWD; q++) {
        slc_queue *queue = new_queue(0);
        CHECK_OK(slc_barrier(queue, NULL));
        CHECK_OK(slc_queue_wait(queue));
    }
    for (size_t n = 0; n < (size_t)4 * CROWD; n++) {
        void *pointer;
        CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, 4, &pointer));
        CHECK_OK(slc_free(the.device, pointer));
    }
    CHECK_EQ(counted(SLC_COMMANDS), CROWD);
}

TEST(polling_a_queue_costs_the_same_however_much_it_holds) {
    set_up_crowd(0);
    slc_buffer *x = new_words(1, 0);
    gate *held = hold(the.queue, slc_write(x), NULL);
    for (uint32_t k = 0; k < 2 * CROWD; k++) {
        bool ended = true;
        step(the.queue, x, k, NULL);
        CHECK_OK(slc_queue_wait_for(the.queue, 0, &ended));
        CHECK(!ended);
    }
    open_gate(held, 0);
    for (bool ended = false; !ended;) CHECK_OK(slc_queue_wait_for(the.queue, SECOND / 100, &ended));
    CHECK_WORDS(x, stepped_through(0, 2 * CROWD));
}

TEST(buffers_that_a_host_task_holds_up_do_not_slow_eviction) {
    set_up_crowd(BYTES);
    slc_event **opened = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(opened));
    slc_buffer *last = NULL;
    for (uint32_t b = 0; b < CROWD; b++) {
        if (b % 2) CHECK_OK(slc_release(disown(last))); /* its memory waits in the pool */
        count_from(the.queue, last = new_blank(4), b, AFTER(opened));
    }
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(last, CROWD - 1);
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
    step(the.queue, new_words(WORDS, 0), 1, NULL); /* and now they can go */
    CHECK_EQ(counted(SLC_EVICTIONS), CROWD / 2);
}

TEST(the_times_of_every_node_of_a_large_plan_are_read_in_linear_time) {
    enum { NODES = 4 * CROWD };
    set_up_crowd(0);
    slc_event **nodes = test_memory(NODES * sizeof *nodes);
    slc_buffer *x = new_words(1, 0);
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t n = 0; n < NODES; n++) step(the.queue, x, n, EVENT(&nodes[n]));
    slc_plan *plan = finish_recording(graph, &(slc_plan_options){.profiling = true});
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    slc_times times, earlier = {0};
    for (uint32_t n = 0; n < NODES; n++, earlier = times) {
        CHECK_OK(slc_plan_node_times(plan, nodes[n], &times));
        CHECK_GE(times.started, earlier.ended);
        CHECK_OK(slc_release(nodes[n]));
    }
}
