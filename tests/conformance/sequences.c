/* Launches that repeat come to be submitted as a whole, and nobody can tell. */
#include "support/loops.h"

enum { LENGTH = 80, PATIENCE = 8 /* rounds, within which a sequence must have been learnt */ };

/* A round is LENGTH launches that pass a value between x and y. `expected` follows word 0. */
typedef struct ping_pong {
    slc_queue *queue;
    slc_buffer *x, *y;
    uint32_t expected;
} ping_pong;

static void launch_part(ping_pong *its, uint32_t from, uint32_t to) {
    for (uint32_t k = from; k < to; k++) {
        step_into(its->queue, k % 2 ? its->y : its->x, k % 2 ? its->x : its->y, k, NULL);
        its->expected = stepped(its->expected, k);
    }
}

static uint32_t first_word(slc_buffer *of) { return *(uint32_t *)read_range(of, 0, LOOP_WORDS * 4); }

/* Gives how many of its launches were taken as a repeat. */
static uint64_t run_round(ping_pong *its) {
    mark();
    launch_part(its, 0, LENGTH);
    CHECK_EQ(counted(SLC_COMMANDS), LENGTH);
    CHECK_EQ(first_word(its->x), its->expected);
    return counted(SLC_REPEATED_COMMANDS);
}

static ping_pong start_loop(uint32_t queue_flags) {
    set_up_counting();
    return (ping_pong){new_queue(queue_flags), new_words(LOOP_WORDS, 0), new_words(LOOP_WORDS, 0), 0};
}

static void learn(ping_pong *its) {
    if (!replay_is_on()) SKIP("does not apply: replay is off");
    for (int round = 0; round < PATIENCE; round++)
        if (run_round(its) == LENGTH) return;
    FAIL("after %d rounds the launches are still taken one by one", PATIENCE);
}

static ping_pong recorded_loop(uint32_t queue_flags) {
    ping_pong made = start_loop(queue_flags);
    learn(&made);
    return made;
}

static void check_taken_whole(uint64_t launches) {
    if (!replay_is_on()) SKIP("does not apply: replay is off");
    CHECK_EQ(counted(SLC_REPEATED_COMMANDS), launches);
}

static void check_learnt_unless_replay_is_off(uint32_t queue_flags) {
    ping_pong its = start_loop(queue_flags);
    for (int round = 0; round < PATIENCE; round++) run_round(&its);
    CHECK_EQ(run_round(&its), replay_is_on() ? LENGTH : 0);
}

DEVICE_TEST(a_sequence_that_comes_back_is_taken_whole) { check_learnt_unless_replay_is_off(0); }
DEVICE_TEST(a_sequence_on_an_in_order_queue_is_taken_whole) { check_learnt_unless_replay_is_off(SLC_IN_ORDER); }

DEVICE_TEST(a_sequence_that_was_learnt_out_of_order_is_not_taken_for_one_in_order) {
    ping_pong its = recorded_loop(0);
    its.queue = new_queue(SLC_IN_ORDER);
    CHECK_EQ(run_round(&its), 0);
}

/* Each launch overwrites what the last one read, and nothing else joins the two. */
DEVICE_TEST(a_sequence_keeps_its_writers_behind_its_readers) {
    enum { RING = 4 };
    set_up_counting();
    slc_buffer *ring[RING];
    uint32_t expected[RING];
    for (uint32_t n = 0; n < RING; n++) ring[n] = new_words(LOOP_WORDS, expected[n] = n);
    for (int round = 0; round < PATIENCE; round++) {
        mark();
        for (uint32_t k = 0; k < LENGTH; k++) {
            step_into(the.queue, ring[(k + 1) % RING], ring[k % RING], k, NULL);
            expected[k % RING] = stepped(expected[(k + 1) % RING], k);
        }
        for (uint32_t n = RING; n--;) CHECK_EQ(first_word(ring[n]), expected[n]);
    }
    check_taken_whole(LENGTH);
}

DEVICE_TEST(a_loop_that_never_waits_is_cut_into_sequences) {
    ping_pong its = start_loop(0);
    for (int round = 0; round < 200; round++) launch_part(&its, 0, 8);
    if (replay_is_on()) CHECK_GT(counted(SLC_REPEATED_COMMANDS), 0);
    CHECK_EQ(first_word(its.x), its.expected);
}

static void one_round(loop *running) { launch_part(running->data, 0, LENGTH); }

DEVICE_TEST(a_long_loop_of_the_same_launches_is_taken_in_sequences_and_replayed) {
    ping_pong its = recorded_loop(0);
    for (int i = 0; i < 3; i++) run_until_replayed(&(loop){its.queue, .data = &its}, one_round, 24, 90);
    CHECK_LE(counted(SLC_COMMANDS) * 8, counted(SLC_REPEATED_COMMANDS) * 10);
    CHECK_EQ(first_word(its.x), its.expected);
}

DEVICE_TEST(a_look_at_part_of_a_buffer_does_not_cost_the_sequence) {
    ping_pong its = recorded_loop(0);
    for (int round = 0; round < PATIENCE; round++) {
        mark();
        launch_part(&its, 0, LENGTH);
        CHECK_EQ(*(uint32_t *)read_range(its.x, 0, 4), its.expected);
    }
    CHECK_EQ(counted(SLC_REPEATED_COMMANDS), LENGTH);
}

/* Steps of `length` launches, each step with one of eleven values, and a barrier or a wait after it. */
static void step_with_one_of_a_few_values(loop *running, uint32_t length) {
    uint32_t k = (running->turn * 2654435761U >> 16) % 11, *expected = running->data;
    for (uint32_t n = 0; n < length; n++) {
        step(running->queue, running->x, k, NULL);
        *expected = stepped(*expected, k);
    }
    CHECK_OK(length < LENGTH ? slc_barrier(running->queue, NULL) : slc_queue_wait(running->queue));
}
static void short_step(loop *running) { step_with_one_of_a_few_values(running, 10); }
static void long_step(loop *running) { step_with_one_of_a_few_values(running, LENGTH); }

DEVICE_TEST(steps_that_come_back_in_any_order_still_replay) {
    for (int is_long = 0; is_long < 2; is_long++) {
        loop running = set_up_loop(0);
        uint32_t expected = 0;
        running.data = &expected;
        run_turns(&running, is_long ? long_step : short_step, 60);
        run_until_replayed(&running, is_long ? long_step : short_step, is_long ? 8 : 100, 80);
        CHECK_EQ(first_word(running.x), expected);
    }
}

DEVICE_TEST(a_loop_too_long_to_be_kept_whole_is_taken_as_a_short_one_whose_values_change) {
    need_cpu_backend();
    ping_pong its = start_loop(0);
    for (int round = 0; round < 7; round++) {
        launch_part(&its, 0, 20000);
        CHECK_EQ(first_word(its.x), its.expected);
    }
    if (replay_is_on()) CHECK_GT(counted(SLC_REPEATED_COMMANDS), 100000);
}

DEVICE_TEST(a_sequence_may_differ_or_end_at_any_launch) {
    ping_pong its = recorded_loop(0);
    for (uint32_t at = 0; at < LENGTH; at += 6) {
        launch_part(&its, 0, at);
        CHECK_EQ(first_word(its.x), its.expected);
        launch_part(&its, 0, at);
        step_into(its.queue, its.x, its.y, at + 1, NULL); /* only the value differs */
        its.expected = stepped(its.expected, at + 1);
        launch_part(&its, at + 1, LENGTH);
        CHECK_EQ(first_word(its.x), its.expected);
        learn(&its);
    }
}

DEVICE_TEST(a_sequence_notices_another_range_or_access) {
    ping_pong its = recorded_loop(0);
    slc_arg args[] = {slc_read(its.y), slc_read(its.x), slc_i32(LENGTH - 1)};
    launch_part(&its, 0, LENGTH - 1);
    CHECK_ERROR(slc_launch(its.queue, kernels.step_into, slc_range1(LOOP_WORDS), args, 3, NULL), SLC_INVALID, "writes");
    launch_part(&its, LENGTH - 1, LENGTH);
    CHECK_EQ(first_word(its.x), its.expected);

    learn(&its);
    launch_part(&its, 0, LENGTH - 2);
    uint32_t expected = its.expected;
    launch_part(&its, LENGTH - 2, LENGTH - 1);
    args[1] = slc_discard(its.x);
    CHECK_OK(slc_launch(its.queue, kernels.step_into, slc_range1(0), args, 3, NULL));
    CHECK_EQ(first_word(its.x), expected);
}

/* Steps of word 0, of which the last may be of another kernel, or start at another word. */
static void launch_with_last(ping_pong *its, slc_kernel *last, size_t word) {
    for (uint32_t k = 1; k <= LENGTH; k++) {
        slc_arg words = slc_part(its->x, SLC_WRITE, k < LENGTH ? 0 : word * 4, SLC_TO_END);
        CHECK_OK(
            slc_launch(its->queue, k < LENGTH ? kernels.step : last, slc_range1(1), SLC_ARGS(words, slc_i32(k)), NULL));
        if (k < LENGTH || !word)
            its->expected = k == LENGTH && last == kernels.count_from ? k : stepped(its->expected, k);
    }
    CHECK_EQ(first_word(its->x), its->expected);
}

DEVICE_TEST(a_sequence_notices_another_kernel_or_offset) {
    ping_pong its = start_loop(0);
    CHECK_OK(slc_kernel_build(kernels.count_from, the.device, NULL));
    for (int round = 0; round < PATIENCE; round++) {
        mark();
        launch_with_last(&its, kernels.step, 0);
    }
    check_taken_whole(LENGTH);
    launch_with_last(&its, kernels.count_from, 0);
    launch_with_last(&its, kernels.step, 1);
}

DEVICE_TEST(a_sequence_stays_behind_a_barrier) {
    ping_pong its = recorded_loop(0);
    gate *closed = hold(its.queue, NO_RANGE, NULL);
    CHECK_OK(slc_barrier(its.queue, NULL));
    launch_part(&its, 0, LENGTH);
    slc_event **read = new_slot();
    step_into(the.queue, its.x, its.y, 0, EVENT(read));
    CHECK_PENDING(*read);
    open_gate(closed, 0);
    CHECK_EQ(first_word(its.x), its.expected);
}

DEVICE_TEST(a_sequence_fetches_what_the_host_has_changed) {
    ping_pong its = recorded_loop(0);
    for (uint32_t value = 1; value < 4; value++) {
        uint32_t *mapped;
        CHECK_OK(slc_map(its.x, SLC_WRITE, 0, SLC_TO_END, (void **)&mapped));
        its.expected = *mapped = value;
        CHECK_OK(slc_unmap(its.x, mapped));
        run_round(&its);
    }
}

/* A new buffer often has a released one's handle, and may lie elsewhere. */
DEVICE_TEST(a_sequence_follows_a_buffer_that_is_made_anew) {
    ping_pong its = recorded_loop(0);
    for (int round = 0; round < PATIENCE; round++) {
        slc_buffer *other = new_blank(LOOP_WORDS * 4);
        drop(its.y);
        count_from(its.queue, other, 7, NULL);
        its.y = new_blank(LOOP_WORDS * 4);
        count_from(its.queue, its.y, 0, NULL);
        CHECK_OK(slc_queue_wait(its.queue));
        run_round(&its);
        CHECK_WORDS(other, 7 + i);
    }
}

DEVICE_TEST(launches_of_a_sequence_outlast_the_release_of_all_that_they_name) {
    ping_pong its = start_loop(0);
    slc_program *program = new_program(fixture_source);
    slc_kernel *kernel = kernel_of(program, "take_step");
    for (int round = 0; round <= PATIENCE; round++) {
        CHECK_OK(slc_queue_wait(its.queue));
        for (uint32_t k = 0; k < (round < PATIENCE ? LENGTH : LENGTH / 2); k++) {
            CHECK_OK(
                slc_launch(its.queue, kernel, slc_range1(LOOP_WORDS), SLC_ARGS(slc_write(its.x), slc_i32(k)), NULL));
            its.expected = stepped(its.expected, k);
        }
    }
    drop(kernel);
    drop(program);
    drop(its.queue);
    CHECK_EQ(first_word(its.x), its.expected);
}

/* A round with one more launch, which is the only one to need z. */
static void launch_and_join(ping_pong *its, slc_buffer *z) {
    launch_part(its, 0, LENGTH);
    CHECK_OK(slc_launch(its->queue, kernels.join, slc_range1(LOOP_WORDS),
                        SLC_ARGS(slc_read(its->x), slc_read(z), slc_write(z)), NULL));
}

DEVICE_TEST(a_task_ahead_of_a_sequence_holds_up_only_the_launches_that_need_it) {
    ping_pong its = start_loop(0);
    slc_buffer *z = new_words(LOOP_WORDS, 0);
    for (int round = 0; round < PATIENCE; round++) {
        mark();
        launch_and_join(&its, z);
        CHECK_OK(slc_queue_wait(its.queue));
    }
    check_taken_whole(LENGTH + 1);
    gate *closed = hold(the.queue, slc_read(z), NULL);
    launch_and_join(&its, z);
    CHECK_EQ(first_word(its.x), its.expected);
    open_gate(closed, 0);
}

static int fail_if_set(const slc_call *call) {
    return *(const int32_t *)call->args[1] ? failing_task(call) : empty_task(call);
}

DEVICE_TEST(a_failure_ahead_of_a_sequence_skips_only_the_launches_that_need_it) {
    ping_pong its = start_loop(0);
    slc_buffer *z = new_words(LOOP_WORDS, 0);
    for (int round = 0; round <= 2 * PATIENCE; round++) {
        CHECK_OK(slc_queue_wait(its.queue));
        mark();
        CHECK_OK(slc_native_task(its.queue, fail_if_set, SLC_ARGS(slc_write(z), slc_i32(round == 2 * PATIENCE)), NULL));
        launch_and_join(&its, z);
    }
    CHECK_ERROR(slc_queue_wait(its.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_EQ(first_word(its.x), its.expected);
    CHECK_ERROR(slc_map(z, SLC_READ, 0, 4, &(void *){NULL}), SLC_SKIPPED, FAILURE_MESSAGE);
}

/* Learns a round on an in-order queue that opens by reading z. Then spoils z, and makes that first launch again. */
static slc_event *open_a_sequence_with_failed_bytes(ping_pong *its) {
    slc_buffer *z = new_words(LOOP_WORDS, 0), *copy = new_words(LOOP_WORDS, 0);
    slc_event **failed = new_slot();
    for (int round = 0; round < PATIENCE; round++) {
        mark();
        step_into(its->queue, z, copy, 0, NULL);
        launch_part(its, 0, LENGTH);
        CHECK_OK(slc_queue_wait(its->queue));
    }
    check_taken_whole(LENGTH + 1);
    CHECK_OK(slc_native_task(the.queue, failing_task, SLC_ARGS(slc_write(z)), EVENT(failed)));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    step_into(its->queue, z, copy, 0, NULL);
    return *failed;
}

DEVICE_TEST(a_skipped_launch_of_a_sequence_stops_an_in_order_queue) {
    ping_pong its = start_loop(SLC_IN_ORDER);
    open_a_sequence_with_failed_bytes(&its);
    step_into(its.queue, its.x, its.y, 99, NULL); /* which differs from the next launch of the sequence */
    CHECK_ERROR(slc_queue_wait(its.queue), SLC_SKIPPED, FAILURE_MESSAGE);
    CHECK_ERROR(slc_map(its.y, SLC_READ, 0, 4, &(void *){NULL}), SLC_SKIPPED, FAILURE_MESSAGE);
}

DEVICE_TEST(a_report_in_the_middle_of_a_sequence_lets_an_in_order_queue_go_on) {
    ping_pong its = start_loop(SLC_IN_ORDER);
    CHECK_ERROR(slc_event_wait(open_a_sequence_with_failed_bytes(&its)), SLC_TASK_FAILED, FAILURE_MESSAGE);
    launch_part(&its, 0, LENGTH);
    CHECK_ERROR(slc_queue_wait(its.queue), SLC_SKIPPED, FAILURE_MESSAGE);
    CHECK_EQ(first_word(its.x), its.expected);
}

DEVICE_TEST(launches_of_a_sequence_outlast_the_release_of_their_queue) {
    ping_pong its = recorded_loop(0);
    launch_part(&its, 0, LENGTH / 2);
    drop(its.queue);
    CHECK_EQ(first_word(its.x), its.expected);
}

static void step_from_another_thread(size_t index, void *data) {
    (void)index;
    ping_pong *its = data;
    step(the.queue, its->x, 99, NULL);
    its->expected = stepped(its->expected, 99);
}

DEVICE_TEST(another_thread_follows_the_launches_of_a_sequence_so_far) {
    ping_pong its = recorded_loop(0);
    for (int round = 0; round < 2; round++) {
        launch_part(&its, 0, LENGTH / 2);
        run_threads(1, step_from_another_thread, &its);
        launch_part(&its, LENGTH / 2, LENGTH);
        CHECK_EQ(first_word(its.x), its.expected);
        learn(&its);
    }
}

DEVICE_TEST(a_sequence_that_stops_midway_runs_with_no_further_call) {
    set_up_with((slc_context_options){0});
    _Atomic uint32_t *word = new_memory(SLC_HOST_MEMORY, 4);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    uint32_t expected = 0;
    *word = 0;
    for (int round = 0; round <= PATIENCE; round++) {
        CHECK_OK(slc_queue_wait(queue));
        for (uint32_t k = 0; k < (round < PATIENCE ? LENGTH : LENGTH / 2); k++) {
            CHECK_OK(slc_launch(queue, kernels.step, slc_range1(1), SLC_ARGS(slc_pointer(word), slc_i32(k)), NULL));
            expected = stepped(expected, k);
        }
    }
    EVENTUALLY(*word == expected);
}
