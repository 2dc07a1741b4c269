/* Automatic replay: after some rounds an ordinary loop runs from prepared work, with the same results. */
#include "support/loops.h"

#define TURNS 1024

static void one_step(loop *running) { step(running->queue, running->x, running->turn, NULL); }

static void check_stepped_every_turn(const loop *running) {
    CHECK_WORDS(running->x, stepped_through(i, running->turn));
}

static void check_loop(uint32_t queue_flags, loop_body *body, uint32_t turns, unsigned percent) {
    loop running = set_up_loop(queue_flags);
    run_until_replayed(&running, body, turns, percent);
    check_stepped_every_turn(&running);
}

DEVICE_TEST(a_loop_replays_while_a_value_changes) { check_loop(0, one_step, TURNS, 80); }

DEVICE_TEST(a_loop_replays_on_an_in_order_queue) { check_loop(SLC_IN_ORDER | SLC_DISCARD_EVENTS, one_step, TURNS, 80); }

DEVICE_TEST(replay_can_be_turned_off) {
    test_setenv("SLUICE_REPLAY", "0");
    check_loop(0, one_step, TURNS, 80);
    CHECK_EQ(slc_device_counter(the.device, SLC_REPLAYED_COMMANDS), 0);
}

static void step_and_swap(loop *running) {
    slc_buffer *from = running->x;
    step_into(running->queue, from, running->y, running->turn, NULL);
    running->x = running->y;
    running->y = from;
}

DEVICE_TEST(a_loop_replays_while_its_buffers_swap) { check_loop(0, step_and_swap, TURNS + 1, 80); }

static void copy_fill_and_step(loop *running) {
    CHECK_OK(slc_copy(running->queue, slc_in(running->y, 0), slc_in(running->x, 0), LOOP_WORDS * 4, NULL));
    fill_words(running->queue, slc_in(running->x, 0), LOOP_WORDS, running->turn, NULL);
    CHECK_OK(slc_launch(running->queue, kernels.join, slc_range1(LOOP_WORDS),
                        SLC_ARGS(slc_read(running->y), slc_read(running->x), slc_write(running->x)), NULL));
}

DEVICE_TEST(copies_and_fills_replay_with_their_own_values) { check_loop(0, copy_fill_and_step, TURNS / 2, 80); }

static void step_in_four_parts(loop *running) {
    for (size_t part = 0; part < 4; part++)
        step_part(running->queue, running->x, (part + running->turn) % 4 * 16, 16, running->turn);
    CHECK_OK(slc_barrier(running->queue, NULL));
}

DEVICE_TEST(independent_launches_replay_at_their_own_offsets) { check_loop(0, step_in_four_parts, TURNS / 4, 80); }

static void step_and_read(loop *running) {
    uint32_t first = 0, *expected = running->data;
    one_step(running);
    step_into(running->queue, running->x, running->y, 1, NULL);
    CHECK_OK(slc_copy(running->queue, slc_at(&first), slc_in(running->y, 0), 4, NULL));
    CHECK_OK(slc_queue_wait(running->queue));
    *expected = stepped(*expected, running->turn);
    CHECK_EQ(first, stepped(*expected, 1));
}

DEVICE_TEST(a_loop_that_reads_a_result_every_turn_replays) {
    loop running = set_up_loop(0);
    running.data = test_memory(4);
    run_until_replayed(&running, step_and_read, 64, 60);
}

static void steps_then_output(loop *running) {
    one_step(running);
    if (running->turn % 10 == 9)
        CHECK_OK(slc_copy(running->queue, slc_in(running->y, 0), slc_in(running->x, 0), LOOP_WORDS * 4, NULL));
}

DEVICE_TEST(a_loop_that_writes_output_every_tenth_turn_replays) {
    loop running = set_up_loop(0);
    run_until_replayed(&running, steps_then_output, 1000, 80);
    CHECK_WORDS(running.y, stepped_through(i, running.turn));
}

static void step_on_two_queues(loop *running) {
    step(running->queue, running->x, running->turn, NULL);
    step_into(the.queue, running->x, running->y, 0, NULL);
}

DEVICE_TEST(a_loop_over_two_queues_replays) { check_loop(SLC_IN_ORDER, step_on_two_queues, TURNS / 2, 80); }

DEVICE_TEST(a_loop_may_be_broken_anywhere_and_comes_back) {
    loop running = set_up_loop(0);
    run_until_replayed(&running, step_and_swap, TURNS, 80);
    slc_queue *other = new_queue_on(the.other, 0);
    for (uint32_t length = 1; length < 200; length += 13) {
        run_turns(&running, step_and_swap, length);
        if (length % 3 == 0) check_stepped_every_turn(&running);
        if (length % 3 == 1) step(other, running.x, running.turn++, NULL);
        if (length % 3 != 2) continue;
        slc_arg k = slc_i32(running.turn++);
        CHECK_OK(slc_host_task(running.queue, step_task, SLC_ARGS(slc_write(running.x), k), NULL));
    }
    run_until_replayed(&running, step_and_swap, TURNS, 80);
    check_stepped_every_turn(&running);
}

static void step_both(loop *running) {
    step(running->queue, running->x, 2 * running->turn, NULL);
    step(running->queue, running->y, 2 * running->turn + 1, NULL);
}

DEVICE_TEST(a_replayed_loop_gains_the_edges_of_buffers_that_come_to_alias) {
    loop running = set_up_loop(0);
    run_until_replayed(&running, step_both, TURNS / 2, 80);
    running.x = running.y = new_words(16 * WORDS, 0);
    running.turn = 0;
    run_turns(&running, step_both, 100);
    CHECK_WORDS(running.x, stepped_through(i, 200));
}

static void launch_given_kernel(loop *running) {
    CHECK_OK(slc_launch(running->queue, running->data, slc_range1(LOOP_WORDS),
                        SLC_ARGS(slc_write(running->x), slc_i32(3)), NULL));
}

DEVICE_TEST(a_new_kernel_is_not_taken_for_a_released_one) {
    loop running = set_up_loop(0);
    slc_program *program = new_program(fixture_source);
    running.data = kernel_of(program, "take_step");
    run_until_replayed(&running, launch_given_kernel, TURNS, 80);
    drop(running.data);
    drop(program);
    running.data = kernel_of(new_program(fixture_source), "count_from");
    run_turns(&running, launch_given_kernel, TURNS);
    CHECK_WORDS(running.x, 3 + i);
}

static void step_with_event_and_cleanup(loop *running) {
    slc_event *event = NULL;
    step(running->queue, running->x, running->turn,
         &(slc_submit){.event = &event, .cleanup = counting_cleanup(running->data)});
    if (running->turn % 256 == 255) CHECK_OK(slc_event_wait(event));
    CHECK_OK(slc_release(event));
}

DEVICE_TEST(replayed_commands_still_have_events_and_cleanups) {
    loop running = set_up_loop(0);
    atomic_int *cleaned = running.data = new_count();
    run_until_replayed(&running, step_with_event_and_cleanup, TURNS, 50);
    check_stepped_every_turn(&running);
    EVENTUALLY(*cleaned == (int)running.turn);
}

DEVICE_TEST(a_failure_in_a_replayed_loop_skips_the_rest) {
    loop running = set_up_loop(0);
    run_until_replayed(&running, one_step, TURNS, 80);
    run_turns(&running, one_step, 37);
    step_into(running.queue, running.x, running.y, 0, NULL);
    uint32_t good_turns = running.turn;
    fail_task(running.queue, slc_write(running.x), NULL);
    run_turns(&running, one_step, TURNS);
    CHECK_STATUS(slc_queue_wait(running.queue), SLC_TASK_FAILED);
    void *mapped = NULL;
    CHECK_STATUS(slc_map(running.x, SLC_READ, 0, 4, &mapped), SLC_SKIPPED);
    CHECK_WORDS(running.y, stepped(stepped_through(i, good_turns), 0));
}

DEVICE_TEST(a_replayed_loop_that_stops_midway_ends_with_no_further_call) {
    set_up_with((slc_context_options){0});
    loop running = {.queue = the.queue, .x = new_words(LOOP_WORDS, 0)};
    run_until_replayed(&running, one_step, TURNS, 1);
    for (uint32_t length = 0; length < 100; length += 33) {
        atomic_int *cleaned = new_count();
        run_turns(&running, one_step, length);
        step(the.queue, running.x, running.turn++, &(slc_submit){.cleanup = counting_cleanup(cleaned)});
        EVENTUALLY(*cleaned == 1);
    }
    check_stepped_every_turn(&running);
}
