/* Events, queue flags, times and waits with a limit. */
#include "support/fixture.h"

static slc_times times_of(slc_event *event) {
    slc_times times = {0};
    CHECK_OK(slc_event_times(event, &times));
    return times;
}

/* Gives the events of one command of each kind, and their count. */
static size_t submit_each_kind(slc_queue *queue, slc_event **events) {
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    size_t count = 0;
    CHECK_OK(slc_prefetch(queue, x, 0, BYTES, EVENT(&events[count++])));
    step(queue, x, 1, EVENT(&events[count++]));
    CHECK_OK(slc_copy(queue, slc_in(y, 0), slc_in(x, 0), BYTES, EVENT(&events[count++])));
    CHECK_OK(slc_copy_2d(queue, slc_in(x, 0), 64, slc_in(y, 0), 32, 8, 8, EVENT(&events[count++])));
    fill_words(queue, slc_in(y, 0), WORDS, 1, EVENT(&events[count++]));
    CHECK_OK(slc_barrier(queue, EVENT(&events[count++])));
    CHECK_OK(slc_host_task(queue, empty_task, SLC_ARGS(slc_write(y)), EVENT(&events[count++])));
    CHECK_OK(slc_native_task(queue, empty_task, SLC_ARGS(slc_write(y)), EVENT(&events[count++])));
    CHECK_OK(slc_reduce(queue, SLC_SUM, SLC_U32, slc_in(x, 0), slc_in(y, 0), WORDS, EVENT(&events[count++])));
    for (size_t e = 0; e < count; e++) keep(events[e]);
    return count;
}

DEVICE_TEST(every_kind_of_command_gives_an_event) {
    set_up();
    slc_event *events[16];
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    gate *held = hold(queue, NO_RANGE, NULL);
    size_t count = submit_each_kind(queue, events);
    for (int round = 0; round < 2; round++) {
        for (size_t e = 0; e < count; e++) {
            bool ended = !round;
            CHECK_OK(slc_event_query(events[e], &ended));
            CHECK_EQ(ended, round);
        }
        open_gate(held, 0);
        CHECK_OK(slc_event_wait(events[count - 1]));
    }
}

DEVICE_TEST(an_event_stays_ended_however_much_runs_after_it) {
    set_up();
    slc_buffer *x = new_words(8, 0);
    slc_event **first = new_slot();
    step(the.queue, x, 0, EVENT(first));
    for (uint32_t k = 1; k < 3000; k++) step(the.queue, x, k, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    hold(the.queue, slc_write(x), NULL);
    for (uint32_t k = 1; k < 3000; k++) step(the.queue, x, k, NULL);
    CHECK_OK(slc_event_wait(*first));
    slc_buffer *y = new_words(8, 0);
    step(the.queue, y, 1, AFTER(first));
    CHECK_WORDS(y, stepped(i, 1));
}

DEVICE_TEST(releasing_an_event_does_not_cancel_its_command) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 100; k++) {
        slc_event *event = NULL;
        step(the.queue, x, k, EVENT(&event));
        CHECK_OK(slc_release(event));
    }
    CHECK_WORDS(x, stepped_through(i, 100));
}

DEVICE_TEST(a_queue_that_discards_events_refuses_to_give_one) {
    set_up();
    slc_queue *queue = new_queue(SLC_DISCARD_EVENTS | SLC_IN_ORDER), *refused = queue;
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **first = new_slot(), *event = (slc_event *)x;
    CHECK_INVALID(slc_fill(queue, slc_in(x, 0), 4, "a", 1, EVENT(&event)));
    CHECK(event == NULL);
    CHECK_INVALID(slc_queue_create(the.device, SLC_DISCARD_EVENTS | SLC_PROFILING, &refused));
    CHECK(refused == NULL);
    step(the.queue, x, 1, EVENT(first));
    step(queue, x, 2, AFTER(first));
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
}

/* A device's clock is matched to the host's only so well. */
#define CLOCK_SLACK (5 * SECOND / 1000)

DEVICE_TEST(times_are_on_the_monotonic_clock_and_in_order) {
    set_up();
    slc_event *events[16];
    uint64_t before = test_now();
    size_t count = submit_each_kind(new_queue(SLC_PROFILING | SLC_IN_ORDER), events);
    uint64_t submitted = test_now(), previous_end = before;
    for (size_t e = 0; e < count; e++) {
        slc_times times = times_of(events[e]);
        CHECK(before <= times.submitted && times.submitted <= submitted);
        CHECK_LE(times.submitted, times.started);
        CHECK_LE(times.started, times.ended);
        CHECK_LE(times.ended, test_now() + CLOCK_SLACK);
        CHECK_LE(previous_end, times.started + CLOCK_SLACK);
        previous_end = times.ended;
    }
}

DEVICE_TEST(times_tell_waiting_from_running) {
    set_up();
    slc_queue *queue = new_queue(SLC_PROFILING);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **task = new_slot(), **kernel = new_slot();
    gate *held = hold(queue, slc_write(x), EVENT(task));
    step(queue, x, 1, EVENT(kernel));
    EVENTUALLY(held->entered);
    uint64_t entered = test_now();
    test_sleep_ms(30);
    uint64_t opened = test_now();
    open_gate(held, 0);
    CHECK_GE(times_of(*kernel).started + CLOCK_SLACK, opened);
    CHECK_LE(times_of(*kernel).submitted, entered);
    CHECK_LE(times_of(*task).started, entered);
    CHECK_GE(times_of(*task).ended, opened);
}

DEVICE_TEST(every_step_of_a_profiled_loop_has_times_of_its_own) {
    set_up();
    slc_queue *queue = new_queue(SLC_PROFILING);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event *events[400];
    for (uint32_t k = 0; k < COUNT_OF(events); k++) {
        step(queue, x, k, EVENT(&events[k]));
        keep(events[k]);
    }
    for (size_t k = 1; k < COUNT_OF(events); k++)
        CHECK_LE(times_of(events[k - 1]).started, times_of(events[k]).ended + CLOCK_SLACK);
    CHECK_LT(times_of(events[0]).ended, times_of(events[399]).started);
    CHECK_LT(times_of(events[398]).started, times_of(events[399]).ended);
}

DEVICE_TEST(times_need_a_profiling_queue) {
    set_up();
    slc_event **event = new_slot();
    step(the.queue, new_words(WORDS, 0), 1, EVENT(event));
    CHECK_ERROR(slc_event_times(*event, &(slc_times){0}), SLC_INVALID, "SLC_PROFILING");
}

DEVICE_TEST(running_out_of_time_is_not_a_failure) {
    set_up();
    slc_event **event = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(event));
    bool ended = true;
    CHECK_OK(slc_queue_wait_for(the.queue, 0, &ended));
    CHECK(!ended);
    uint64_t start = test_now();
    CHECK_OK(slc_queue_wait_for(the.queue, SECOND / 50, &ended));
    CHECK(!ended);
    CHECK_OK(slc_event_wait_for(*event, SECOND / 50, &ended));
    CHECK(!ended);
    CHECK_GE(test_now() - start, SECOND / 25);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait_for(*event, 100 * SECOND, &ended));
    CHECK(ended);
    CHECK_OK(slc_queue_wait_for(the.queue, 0, &ended));
    CHECK(ended);
}

static int nap(const slc_call *call) {
    test_sleep_ms(20);
    return empty_task(call);
}

DEVICE_TEST(the_longest_time_limit_does_not_wrap_around) {
    set_up();
    slc_event **event = new_slot();
    bool ended = false;
    CHECK_OK(slc_host_task(the.queue, nap, NULL, 0, EVENT(event)));
    CHECK_OK(slc_event_wait_for(*event, UINT64_MAX, &ended));
    CHECK(ended);
    CHECK_OK(slc_host_task(the.queue, nap, NULL, 0, NULL));
    CHECK_OK(slc_queue_wait_for(the.queue, UINT64_MAX, &ended));
    CHECK(ended);
}

static int wait_at_gate(const slc_call *call) { return pass_gate(call->args[0]); }

DEVICE_TEST(a_timed_wait_does_not_take_on_work_that_outlasts_it) {
    need_cpu_backend();
    set_up();
    gate *held = new_gate(); /* stands for a very long kernel */
    CHECK_OK(slc_launch(the.queue, new_function_kernel(wait_at_gate, "long"), slc_range1(1),
                        SLC_ARGS(slc_pointer(held)), NULL));
    bool ended = true;
    CHECK_OK(slc_queue_wait_for(the.queue, SECOND / 100, &ended));
    CHECK(!ended);
}

DEVICE_TEST(a_timed_wait_reports_a_failure) {
    set_up();
    slc_event **event = new_slot();
    bool ended = false;
    fail_task(the.queue, NO_RANGE, EVENT(event));
    CHECK_ERROR(slc_event_wait_for(*event, 100 * SECOND, &ended), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK(ended);
    ended = false;
    CHECK_ERROR(slc_queue_wait_for(the.queue, 100 * SECOND, &ended), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK(ended);
}
