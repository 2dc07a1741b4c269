/* Very many of a thing that programs usually have few of. The counts are large enough that quadratic cost
 * would run out of time. */
#include "support/fixture.h"

#include <signal.h>
#include <time.h>

enum { SECONDS = 8 /* of this thread's own time, so that a busy machine does not matter */ };

/* Sanitizers are here to look at the paths, and have no time for the sizes. */
#define MANY (under_sanitizer() ? 2000u : 40000u)

static void delete_timer(void *timer) { timer_delete(*(timer_t *)timer); }

/* It is all the core's doing, so one device will do. */
static void set_up_for_many(size_t memory_limit) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    set_up_with((slc_context_options){.memory_limit = memory_limit});
    timer_t *timer = test_memory(sizeof *timer);
    CHECK(!timer_create(CLOCK_THREAD_CPUTIME_ID,
                        &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM}, timer));
    test_defer(delete_timer, timer);
    CHECK(!timer_settime(*timer, 0, &(struct itimerspec){.it_value.tv_sec = SECONDS}, NULL));
}

static slc_queue *use_once(slc_queue *queue) {
    CHECK_OK(slc_barrier(queue, NULL));
    CHECK_OK(slc_queue_wait(queue));
    return queue;
}

TEST(many_queues_slow_neither_a_new_one_nor_a_free) {
    set_up_for_many(0);
    for (size_t q = 0; q < MANY / 5; q++) use_once(new_queue(0));
    for (size_t q = 0; q < (size_t)3 * MANY; q++) {
        slc_queue *queue;
        CHECK_OK(slc_queue_create(the.device, 0, &queue));
        CHECK_OK(slc_release(use_once(queue)));
    }
    for (size_t n = 0; n < (size_t)10 * MANY; n++) {
        void *pointer;
        CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, 4, &pointer));
        CHECK_OK(slc_free(the.device, pointer));
    }
    CHECK_EQ(counted(SLC_COMMANDS), MANY / 5 + 3 * MANY);
}

TEST(polling_a_queue_costs_the_same_however_much_it_holds) {
    set_up_for_many(0);
    slc_buffer *x = new_words(1, 0);
    gate *held = hold(the.queue, slc_write(x), NULL);
    for (uint32_t k = 0; k < 2 * MANY; k++) {
        bool ended = true;
        step(the.queue, x, k, NULL);
        CHECK_OK(slc_queue_wait_for(the.queue, 0, &ended));
        CHECK(!ended);
    }
    open_gate(held, 0);
    for (bool ended = false; !ended;) CHECK_OK(slc_queue_wait_for(the.queue, SECOND / 100, &ended));
    CHECK_WORDS(x, stepped_through(0, 2 * MANY));
}

TEST(a_wrap_is_given_back_at_the_same_cost_however_much_else_is_held) {
    set_up_for_many(0);
    slc_queue *held_up = new_queue(SLC_IN_ORDER);
    hold(held_up, NO_RANGE, NULL);
    for (size_t n = 0; n < (size_t)4 * MANY; n++) CHECK_OK(slc_barrier(held_up, NULL));
    for (uint32_t k = 1; k <= MANY / 4; k++) {
        uint32_t word = 0;
        slc_buffer *wrap;
        CHECK_OK(slc_buffer_wrap(the.context, sizeof word, &word, NULL, &wrap));
        fill_words(the.queue, slc_in(wrap, 0), 1, k, NULL);
        CHECK_OK(slc_release(wrap));
        CHECK_EQ(word, k);
    }
}

TEST(buffers_that_a_host_task_holds_up_do_not_slow_eviction) {
    set_up_for_many(BYTES);
    slc_event **opened = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(opened));
    slc_buffer *last = NULL;
    for (uint32_t b = 0; b < MANY; b++) {
        if (b % 2) CHECK_OK(slc_release(disown(last))); /* its memory waits in the pool */
        count_from(the.queue, last = new_blank(4), b, AFTER(opened));
    }
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(last, MANY - 1);
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
    step(the.queue, new_words(WORDS, 0), 1, NULL); /* and now they can go */
    CHECK_EQ(counted(SLC_EVICTIONS), MANY / 2);
}

TEST(the_times_of_every_node_of_a_large_plan_are_read_in_linear_time) {
    const uint32_t count = 5 * MANY;
    set_up_for_many(0);
    slc_event **nodes = test_memory(count * sizeof *nodes);
    slc_buffer *x = new_words(1, 0);
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t n = 0; n < count; n++) step(the.queue, x, n, EVENT(&nodes[n]));
    slc_plan *plan = finish_recording(graph, &(slc_plan_options){.profiling = true});
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    slc_times times, earlier = {0};
    for (uint32_t n = 0; n < count; n++, earlier = times) {
        CHECK_OK(slc_plan_node_times(plan, nodes[n], &times));
        CHECK_GE(times.started, earlier.ended);
        CHECK_OK(slc_release(nodes[n]));
    }
}
