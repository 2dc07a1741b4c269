/* No failure is lost, and none is made up: the context's wait, releases that wait, and slc_last_error. */
#include "support/fixture.h"

static int fail_otherwise(const slc_call *call) { return slc_call_fail(call, "the ink ran out"); }

/* A wrapped buffer whose writer is skipped. */
static slc_buffer *wrap_and_skip(void) {
    slc_buffer *in = new_words(WORDS, 0), *out = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    fail_task(the.queue, slc_discard(in), NULL);
    step_into(the.queue, in, out, 1, NULL);
    return out;
}

DEVICE_TEST(a_wrapped_buffers_release_reports_why_it_was_not_written) {
    set_up_with((slc_context_options){0});
    CHECK_ERROR(slc_release(disown(wrap_and_skip())), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_OK(slc_context_wait(the.context));
}

DEVICE_TEST(a_release_does_not_report_a_failure_again) {
    set_up_with((slc_context_options){0});
    slc_buffer *out = wrap_and_skip();
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    drop(out);
    drop(the.context);
}

DEVICE_TEST(a_release_reports_a_skip_that_came_after_the_report) {
    set_up_with((slc_context_options){0});
    slc_buffer *in = new_words(WORDS, 0), *out = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    fail_task(the.queue, slc_discard(in), NULL);
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    step_into(the.queue, in, out, 1, NULL);
    CHECK_ERROR(slc_release(disown(out)), SLC_TASK_FAILED, FAILURE_MESSAGE);
    step(the.queue, in, 1, NULL);
    CHECK_ERROR(slc_release(disown(the.context)), SLC_SKIPPED, FAILURE_MESSAGE);
}

DEVICE_TEST(a_contexts_release_reports_the_failure_of_a_released_queue) {
    set_up_with((slc_context_options){0});
    fail_task(the.queue, NO_RANGE, NULL);
    drop(the.queue);
    CHECK_ERROR(slc_release(disown(the.context)), SLC_TASK_FAILED, FAILURE_MESSAGE);
}

static void step_on_own_queue(size_t index, void *buffers) {
    slc_queue *queue;
    CHECK_OK(slc_queue_create(the.device, 0, &queue));
    slc_buffer *own = ((slc_buffer **)buffers)[index];
    for (uint32_t k = 0; k < 50; k++) step(queue, own, k, NULL);
    CHECK_OK(slc_host_task(queue, count_task, SLC_ARGS(slc_pointer(((void **)buffers)[4]), slc_read(own)), NULL));
    CHECK_OK(slc_release(queue));
}

DEVICE_TEST(a_context_wait_covers_every_threads_queues) {
    set_up_with((slc_context_options){0});
    atomic_int *ended = new_count();
    void *shared[] = {new_words(WORDS, 0), new_words(WORDS, 0), new_words(WORDS, 0), new_words(WORDS, 0), ended};
    run_threads(4, step_on_own_queue, shared);
    CHECK_OK(slc_context_wait(the.context));
    CHECK_EQ(*ended, 4);
}

DEVICE_TEST(a_context_wait_runs_out_of_time_without_losing_the_failure) {
    set_up_with((slc_context_options){0});
    gate *held = hold(the.queue, NO_RANGE, NULL);
    fail_task(new_queue(0), NO_RANGE, NULL);
    bool ended = true;
    CHECK_OK(slc_context_wait_for(the.context, SECOND / 100, &ended));
    CHECK(!ended);
    open_gate(held, 0);
    CHECK_ERROR(slc_context_wait_for(the.context, 100 * SECOND, &ended), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK(ended);
    CHECK_OK(slc_context_wait(the.context));
    CHECK_INVALID(slc_context_wait_for(the.context, 0, NULL));
    CHECK_INVALID(slc_context_wait(NULL));
}

DEVICE_TEST(a_context_wait_passes_over_what_events_have_reported) {
    enum { REPORTED = 100 };
    set_up_with((slc_context_options){0});
    slc_event **failed[REPORTED];
    for (size_t i = 0; i < REPORTED; i++) fail_task(the.queue, NO_RANGE, EVENT(failed[i] = new_slot()));
    CHECK_OK(slc_host_task(the.queue, fail_otherwise, NULL, 0, NULL));
    for (size_t i = 0; i < REPORTED; i++) CHECK_STATUS(slc_event_wait(*failed[i]), SLC_TASK_FAILED);
    CHECK_ERROR(slc_context_wait(the.context), SLC_TASK_FAILED, "the ink ran out");
}

DEVICE_TEST(a_queue_wait_covers_its_own_failures_and_no_others) {
    set_up_with((slc_context_options){0});
    for (size_t i = 0; i < 100; i++) fail_task(the.queue, NO_RANGE, NULL);
    CHECK_OK(slc_host_task(new_queue(0), fail_otherwise, NULL, 0, NULL));
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    CHECK_ERROR(slc_context_wait(the.context), SLC_TASK_FAILED, "the ink ran out");
}

DEVICE_TEST(an_in_order_queue_goes_on_after_a_context_wait_has_reported) {
    set_up_with((slc_context_options){0});
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0);
    fail_task(queue, NO_RANGE, NULL);
    CHECK_STATUS(slc_context_wait(the.context), SLC_TASK_FAILED);
    step(queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_context_wait_refuses_to_wait_for_the_callers_own_mapping) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    void *mapped;
    CHECK_OK(slc_map(x, SLC_WRITE, 0, BYTES, &mapped));
    step(the.queue, x, 1, NULL);
    CHECK_STATUS(slc_context_wait(the.context), SLC_DEADLOCK);
    CHECK_OK(slc_unmap(x, mapped));
    CHECK_OK(slc_context_wait(the.context));
}

/* Inside, a back end is found absent, an allocation is refused before an eviction, and a kernel fails on this thread.
 */
DEVICE_TEST(calls_that_succeed_leave_the_last_error_alone) {
    char *words = memset(test_memory(1001), 'w', 1000);
    for (int is_long = 1; is_long >= 0; is_long--) {
        words[is_long ? 1000 : 10] = '\0';
        slc_fail(SLC_INVALID, words);
        const char *before = slc_last_error();
        set_up_with((slc_context_options){.memory_limit = BYTES});
        slc_context *context;
        const char *devices = on_backend("simulated") ? "*:*" : "hip:*;cpu:*";
        CHECK_OK(slc_context_create(&(slc_context_options){.devices = devices}, &context));
        CHECK_OK(slc_release(context));
        for (int i = 0; i < 3; i++) step(the.queue, new_words(WORDS, 0), 1, NULL);
        slc_queue *failing = new_queue_on(the.host, 0);
        CHECK_OK(slc_launch(failing, new_function_kernel(failing_task, "fails"), slc_range1(1), NULL, 0, NULL));
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK(slc_last_error() == before);
        CHECK_TEXT(before, words);
    }
}
