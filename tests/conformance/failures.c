/* How far a failure spreads, and where it stops. Bytes are *tainted* if a failed or skipped command should have written
 * them: a command that reads them is skipped. */
#include "support/fixture.h"

static slc_status try_reading(slc_buffer *buffer, size_t offset, size_t size) {
    void *mapped = buffer;
    slc_status status = slc_map(buffer, SLC_READ, offset, size, &mapped);
    CHECK_EQ(mapped != NULL, status == SLC_OK);
    if (mapped) CHECK_OK(slc_unmap(buffer, mapped));
    return status;
}

static int fail_without_a_word(const slc_call *call) { return -empty_task(call) - 7; }

DEVICE_TEST(a_queue_wait_reports_a_failure_once_and_its_event_always) {
    set_up();
    slc_event **failed = new_slot();
    char label[] = "load the tape";
    fail_task(the.queue, NO_RANGE, &(slc_submit){.event = failed, .label = label});
    label[0] = 'X';
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_CONTAINS(slc_last_error(), "load the tape");
    CHECK_OK(slc_queue_wait(the.queue));
    bool ended = false;
    CHECK_ERROR(slc_event_query(*failed, &ended), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK(ended);
    CHECK_ERROR(slc_event_wait(*failed), SLC_TASK_FAILED, FAILURE_MESSAGE);
}

DEVICE_TEST(any_result_but_zero_fails_a_task) {
    set_up();
    CHECK_OK(slc_host_task(the.queue, fail_without_a_word, NULL, 0, NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, "-7");
}

static int fail_with_a_passing_text(const slc_call *call) {
    char message[] = "100%s of %n";
    int result = slc_call_fail(call, message);
    memset(message, 0, sizeof message);
    return result;
}

DEVICE_TEST(a_failures_message_is_copied_as_text) {
    set_up();
    CHECK_OK(slc_host_task(the.queue, fail_with_a_passing_text, NULL, 0, &(slc_submit){.label = "%s%n"}));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, "100%s of %n");
}

DEVICE_TEST(a_queue_wait_reports_the_first_of_several_failures) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    fail_task(the.queue, slc_read(x), NULL);
    CHECK_OK(slc_host_task(the.queue, fail_without_a_word, SLC_ARGS(slc_write(x)), NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(a_queue_wait_prefers_a_cause_to_a_skip) {
    set_up();
    slc_event **failed = new_slot(), **skipped = new_slot();
    slc_queue *second = new_queue(0);
    CHECK_OK(slc_host_task(second, fail_without_a_word, NULL, 0, EVENT(failed)));
    CHECK_OK(slc_host_task(the.queue, empty_task, NULL, 0, AFTER_AND_EVENT(failed, skipped)));
    CHECK_STATUS(slc_event_wait(*skipped), SLC_SKIPPED);
    fail_task(the.queue, NO_RANGE, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
}

DEVICE_TEST(a_skip_names_its_cause_and_spares_other_queues) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_queue *second = new_queue(0), *third = new_queue(0);
    fail_task(the.queue, slc_write(x), NULL);
    step(second, x, 1, NULL);
    step(third, new_words(WORDS, 0), 1, NULL);
    CHECK_ERROR(slc_queue_wait(second), SLC_SKIPPED, FAILURE_MESSAGE);
    CHECK_OK(slc_queue_wait(third));
}

/* The rules must not depend on whether the failure has happened by the time that its dependents are submitted. */
static void both_early_and_late(void (*check)(slc_buffer *tainted, slc_event **failed, gate *held)) {
    for (int early = 0; early < 2; early++) {
        slc_buffer *x = new_words(WORDS, 0);
        slc_event **failed = new_slot();
        gate *held = hold(new_queue(0), words_of(x, SLC_WRITE, 100, 100), EVENT(failed));
        if (early) {
            open_gate(held, 1);
            CHECK_STATUS(slc_event_wait(*failed), SLC_TASK_FAILED);
        }
        check(x, failed, held);
    }
}

static void check_after(slc_buffer *tainted, slc_event **failed, gate *held) {
    (void)tainted;
    slc_event **second = new_slot(), **third = new_slot();
    slc_buffer *y = new_words(WORDS, 0);
    atomic_int *calls = new_count();
    step(the.queue, y, 1, AFTER_AND_EVENT(failed, second));
    CHECK_OK(slc_host_task(the.queue, count_task, SLC_ARGS(slc_pointer(calls)), AFTER_AND_EVENT(second, third)));
    open_gate(held, 1);
    CHECK_STATUS(slc_event_wait(*third), SLC_SKIPPED);
    CHECK_STATUS(slc_event_wait(*second), SLC_SKIPPED);
    CHECK_STATUS(try_reading(y, 0, 4), SLC_SKIPPED);
    CHECK_EQ(*calls, 0);
}

DEVICE_TEST(a_failure_skips_what_names_it_in_after) {
    set_up();
    both_early_and_late(check_after);
}

static void check_readers(slc_buffer *tainted, slc_event **failed, gate *held) {
    (void)failed;
    slc_buffer *y = new_words(WORDS, 0), *z = new_words(WORDS, 0);
    uint32_t *plain = host_words(WORDS, 5);
    slc_event **copied = new_slot();
    step_into(the.queue, tainted, y, 1, NULL);
    step_into(new_queue_on(the.other, 0), y, z, 1, NULL);
    CHECK_OK(slc_copy(the.queue, slc_at(plain), slc_in(z, 0), BYTES, EVENT(copied)));
    open_gate(held, 1);
    CHECK_STATUS(slc_event_wait(*copied), SLC_SKIPPED);
    CHECK_ARRAY(plain, 0, WORDS, 5 + i);
    CHECK_STATUS(try_reading(z, 0, 4), SLC_SKIPPED);
}

DEVICE_TEST(a_failure_skips_readers_and_theirs_in_turn) {
    set_up();
    both_early_and_late(check_readers);
}

static void check_neighbours(slc_buffer *tainted, slc_event **failed, gate *held) {
    (void)failed;
    step_into(the.queue, tainted, new_blank(BYTES), 0, NULL); /* skipped, and so fetches nothing */
    step_part(the.queue, tainted, 0, 100, 1);
    step_part(the.queue, tainted, 200, 100, 1);
    open_gate(held, 1);
    CHECK_ARRAY(read_range(tainted, 0, 400), 0, 100, stepped(i, 1));
    CHECK_ARRAY(read_range(tainted, 800, 800), 0, 200, i < 100 ? stepped(200 + i, 1) : 200 + i);
    CHECK_ERROR(try_reading(tainted, 0, 401), SLC_SKIPPED, FAILURE_MESSAGE);
    CHECK_STATUS(try_reading(tainted, 799, 1), SLC_SKIPPED);
}

DEVICE_TEST(a_failure_taints_only_the_bytes_that_it_should_have_written) {
    set_up();
    both_early_and_late(check_neighbours);
}

static void check_cures(slc_buffer *tainted, slc_event **failed, gate *held) {
    (void)failed;
    slc_queue *queue = new_queue(0);
    fill_words(queue, slc_in(tainted, 400), 25, 0, NULL);
    CHECK_OK(slc_copy(queue, slc_in(tainted, 500), slc_at(test_memory(100)), 100, NULL));
    CHECK_OK(slc_launch(queue, kernels.count_from, slc_range1(25),
                        SLC_ARGS(words_of(tainted, SLC_DISCARD, 150, 25), slc_i32(150)), NULL));
    open_gate(held, 1);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_STATUS(try_reading(tainted, 0, BYTES), SLC_SKIPPED);
    void *mapped = NULL;
    CHECK_STATUS(slc_map(tainted, SLC_WRITE, 700, 100, &mapped), SLC_SKIPPED);
    CHECK_OK(slc_map(tainted, SLC_DISCARD, 700, 100, &mapped));
    CHECK_OK(slc_unmap(tainted, memset(mapped, 0, 100)));
    step(queue, tainted, 1, NULL);
    CHECK_WORDS(tainted, stepped(i < 100 || i >= 200 || (i >= 150 && i < 175) ? i : 0, 1));
}

DEVICE_TEST(a_discard_a_copy_or_a_fill_makes_bytes_readable_again) {
    set_up();
    both_early_and_late(check_cures);
}

DEVICE_TEST(a_failed_reader_taints_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    gate *held = hold(the.queue, slc_read(x), NULL);
    step(the.queue, x, 1, NULL);
    open_gate(held, 1);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_skipped_command_leaves_what_it_would_have_read_intact) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_event **failed = new_slot();
    step(new_queue_on(the.other, 0), x, 1, NULL);
    gate *held = hold(the.queue, NO_RANGE, EVENT(failed));
    step_into(the.queue, x, new_blank(BYTES), 2, AFTER(failed));
    step_into(the.queue, x, y, 3, NULL);
    open_gate(held, 1);
    CHECK_WORDS(y, stepped(stepped(i, 1), 3));
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_skipped_fill_cures_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **failed = new_slot();
    fail_task(the.queue, NO_RANGE, EVENT(failed));
    fill_words(the.queue, slc_in(x, 0), 1, 0, AFTER(failed));
    CHECK_STATUS(try_reading(x, 0, 4), SLC_SKIPPED);
    CHECK_OK(try_reading(x, 4, BYTES - 4));
}

DEVICE_TEST(a_barrier_behind_a_failure_is_skipped_and_still_keeps_order) {
    set_up();
    slc_event **barrier = new_slot(), **later = new_slot();
    slc_buffer *x = new_words(WORDS, 0);
    gate *held = hold(the.queue, NO_RANGE, NULL);
    CHECK_OK(slc_barrier(the.queue, EVENT(barrier)));
    step(the.queue, new_words(WORDS, 0), 1, EVENT(later));
    CHECK_PENDING(*later);
    open_gate(held, 1);
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    CHECK_STATUS(slc_event_wait(*barrier), SLC_SKIPPED);
    CHECK_OK(slc_event_wait(*later));
    CHECK_OK(slc_barrier(the.queue, NULL));
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_barrier_is_skipped_for_a_failure_that_is_long_past_but_unreported) {
    set_up();
    atomic_int *cleaned = new_count();
    slc_event **barrier = new_slot();
    fail_task(the.queue, NO_RANGE, &(slc_submit){.cleanup = counting_cleanup(cleaned)});
    EVENTUALLY(*cleaned == 1);
    CHECK_OK(slc_barrier(the.queue, EVENT(barrier)));
    CHECK_STATUS(slc_event_wait(*barrier), SLC_SKIPPED);
}

typedef enum report { QUEUE_WAIT, FAILED_EVENT, SKIPPED_EVENT, QUERY, MAP } report;

static void check_in_order_queue_recovers(report how) {
    set_up();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **failed = new_slot(), **skipped = new_slot();
    atomic_int *calls = new_count(), *cleaned = new_count();
    fail_task(queue, NO_RANGE, &(slc_submit){.event = failed, .cleanup = counting_cleanup(cleaned)});
    EVENTUALLY(*cleaned == 1);
    CHECK_OK(slc_host_task(queue, count_task, SLC_ARGS(slc_pointer(calls), slc_write(x)), EVENT(skipped)));
    bool ended = false;
    switch (how) {
    case QUEUE_WAIT: CHECK_STATUS(slc_queue_wait(queue), SLC_TASK_FAILED); break;
    case FAILED_EVENT: CHECK_STATUS(slc_event_wait(*failed), SLC_TASK_FAILED); break;
    case SKIPPED_EVENT: CHECK_STATUS(slc_event_wait(*skipped), SLC_SKIPPED); break;
    case QUERY: EVENTUALLY(slc_event_query(*failed, &ended) == SLC_TASK_FAILED); break;
    case MAP: CHECK_STATUS(try_reading(x, 0, 4), SLC_SKIPPED); break;
    }
    step(queue, y, 1, NULL);
    CHECK_WORDS(y, stepped(i, 1));
    CHECK_EQ(*calls, 0);
}

DEVICE_TEST(an_in_order_queue_skips_until_its_wait_reports) { check_in_order_queue_recovers(QUEUE_WAIT); }
DEVICE_TEST(an_in_order_queue_skips_until_the_failed_event_reports) { check_in_order_queue_recovers(FAILED_EVENT); }
DEVICE_TEST(an_in_order_queue_skips_until_a_skipped_event_reports) { check_in_order_queue_recovers(SKIPPED_EVENT); }
DEVICE_TEST(an_in_order_queue_skips_until_a_query_reports) { check_in_order_queue_recovers(QUERY); }
DEVICE_TEST(an_in_order_queue_skips_until_a_map_reports) { check_in_order_queue_recovers(MAP); }

DEVICE_TEST(an_in_order_queue_goes_on_although_earlier_skips_are_still_pending) {
    set_up();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **failed = new_slot(), **skipped = new_slot();
    gate *slow = hold(the.queue, slc_write(x), NULL);
    gate *failing = hold(queue, NO_RANGE, EVENT(failed));
    step(queue, x, 1, EVENT(skipped));
    open_gate(failing, 1);
    CHECK_STATUS(slc_event_wait(*failed), SLC_TASK_FAILED);
    step(queue, y, 2, NULL);
    open_gate(slow, 0);
    CHECK_WORDS(y, stepped(i, 2));
    CHECK_STATUS(slc_event_wait(*skipped), SLC_SKIPPED);
}

DEVICE_TEST(the_times_of_a_failed_command_give_its_failure) {
    set_up();
    slc_event **failed = new_slot();
    fail_task(new_queue(SLC_PROFILING), NO_RANGE, EVENT(failed));
    CHECK_STATUS(slc_event_times(*failed, &(slc_times){0}), SLC_TASK_FAILED);
}

DEVICE_TEST(a_tainted_wrap_can_be_released) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    step(the.queue, x, 1, NULL);
    fail_task(the.queue, words_of(x, SLC_WRITE, 0, 10), NULL);
    CHECK_ERROR(slc_release(disown(x)), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_ARRAY(home, 10, WORDS - 10, stepped(i, 1));
}
