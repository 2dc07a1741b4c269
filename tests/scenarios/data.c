/* Bytes that must survive, and commands that must not run early. */
#include "support/fixture.h"

DEVICE_TEST(discarding_half_of_a_buffer_that_is_elsewhere_keeps_the_other_half) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step(new_queue_on(the.other, 0), x, 1, NULL);
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(WORDS / 2),
                        SLC_ARGS(words_of(x, SLC_DISCARD, 0, WORDS / 2), slc_i32(0)), NULL));
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(i < WORDS / 2 ? i : stepped(i, 1), 2));
}

DEVICE_TEST(overlapping_unaligned_writes_from_two_devices_end_in_order) {
    set_up();
    slc_queue *queues[] = {the.queue, new_queue_on(the.other, 0)};
    slc_buffer *x = new_words(WORDS, 0);
    unsigned char *expected = (unsigned char *)host_words(WORDS, 0);
    for (size_t n = 0; n < 200; n++) {
        size_t offset = n * 997 % 3001, size = 1 + n * 131 % 1009;
        unsigned char value = (unsigned char)n;
        CHECK_OK(slc_fill(queues[n % 2], slc_in(x, offset), size, &value, 1, NULL));
        memset(expected + offset, value, size);
        step_part(queues[n / 2 % 2], x, offset / 4, 3, 1);
        for (uint32_t *word = (uint32_t *)expected + offset / 4, w = 0; w < 3; w++) word[w] = stepped(word[w], 1);
    }
    CHECK_BYTES(read_range(x, 0, BYTES), expected, BYTES);
}

DEVICE_TEST(a_recorded_fill_or_copy_does_not_run_before_the_replay) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t *plain = host_words(WORDS, 9);
    slc_graph *graph = start_recording(the.queue);
    fill_words(the.queue, slc_in(x, 0), WORDS, 5, NULL);
    CHECK_OK(slc_copy(the.queue, slc_at(plain), slc_in(x, 0), BYTES, NULL));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, i);
    CHECK_ARRAY(plain, 0, WORDS, 9 + i);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_ARRAY(plain, 0, WORDS, 5);
}

DEVICE_TEST(recording_starts_behind_an_unfinished_task_and_the_replay_waits_for_its_data) {
    set_up();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0);
    gate *held = hold(queue, slc_write(x), NULL);
    CHECK_OK(slc_host_task(queue, step_task, SLC_ARGS(slc_write(x), slc_i32(0)), NULL));
    slc_graph *graph = start_recording(queue);
    step(queue, x, 1, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    open_gate(held, 0);
    CHECK_WORDS(x, stepped_through(i, 2));
}

DEVICE_TEST(a_wait_on_a_recording_queue_is_refused_and_the_recording_goes_on) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 0, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_INVALID, "recording");
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(x, stepped_through(i, 2));
}
