/* Work that must get done, and calls that must return. */
#include "support/fixture.h"

DEVICE_TEST(a_command_that_is_only_polled_ends) {
    set_up_counting();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **last = new_slot();
    for (uint32_t k = 0; k < 10; k++)
        step(k == 5 ? new_queue_on(the.other, 0) : the.queue, x, k, k == 9 ? EVENT(last) : NULL);
    uint64_t start = test_now();
    for (bool ended = false; !ended; test_sleep_ms(1)) CHECK_OK(slc_event_query(*last, &ended));
    CHECK_LT(test_now() - start, 9 * SECOND); /* so it was not the linger of ten seconds that ended it */
    CHECK_WORDS(x, stepped_through(i, 10));
}

DEVICE_TEST(a_submit_behind_a_blocked_host_task_returns) {
    set_up();
    slc_buffer *x = new_words(16, 0);
    gate *held = hold(the.queue, slc_write(x), NULL);
    EVENTUALLY(held->entered);
    for (uint32_t k = 0; k < 1000; k++) step(the.queue, x, k, NULL);
    open_gate(held, 0);
    CHECK_WORDS(x, stepped_through(i, 1000));
}

static void take_lock(void *lock) {
    CHECK_EQ(pthread_mutex_lock(lock), 0); /* which fails if this thread is inside the submit that holds it */
    CHECK_EQ(pthread_mutex_unlock(lock), 0);
}

static int locking_task(const slc_call *call) {
    take_lock(call->args[0]);
    return 0;
}

DEVICE_TEST(no_callback_runs_inside_a_submit) {
    static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    set_up();
    slc_buffer *x = new_words(16, 0), *y = new_words(16, 0);
    slc_submit submit = {.cleanup = {take_lock, &lock}};
    for (uint32_t k = 0; k < 300; k++) {
        CHECK_EQ(pthread_mutex_lock(&lock), 0);
        CHECK_OK(slc_host_task(the.queue, locking_task, SLC_ARGS(slc_pointer(&lock), slc_read(x)), &submit));
        step(the.queue, x, k, &submit);
        step(the.queue, y, k, &submit);
        CHECK_OK(slc_barrier(new_queue(0), &submit));
        if (k % 50 == 0) test_sleep_ms(2);
        step(the.queue, y, k, NULL);
        CHECK_EQ(pthread_mutex_unlock(&lock), 0);
    }
    CHECK_WORDS(x, stepped_through(i, 300));
}

DEVICE_TEST(a_wait_behind_a_mapping_names_the_buffer_and_the_kernel_runs_after_the_unmap) {
    set_up();
    slc_buffer *x = new_words(777, 0);
    void *mapped = NULL;
    CHECK_OK(slc_map(x, SLC_READ, 0, SLC_TO_END, &mapped));
    step(the.queue, x, 1, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_DEADLOCK, "buffer");
    CHECK_CONTAINS(slc_last_error(), "3108"); /* A buffer has no name, so its size has to do. */
    CHECK_OK(slc_unmap(x, mapped));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(three_times_the_memory_limit_finishes_and_one_kernel_that_needs_more_does_not) {
    const size_t words = 16 * WORDS;
    set_up_with((slc_context_options){.memory_limit = 4 * words * 4});
    need_own_memory();
    slc_buffer *buffers[12];
    for (uint32_t b = 0; b < 12; b++) buffers[b] = new_words(words, b);
    for (uint32_t turn = 0; turn < 60; turn++) step(the.queue, buffers[turn % 12], turn / 12, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_GE(counted(SLC_EVICTIONS), 8);
    slc_buffer *in = new_words(3 * words, 0), *out = new_words(3 * words, 0);
    CHECK_REFUSED(slc_launch(the.queue, kernels.step_into, slc_range1(1),
                             SLC_ARGS(slc_read(in), slc_write(out), slc_i32(0)), NULL),
                  SLC_NO_MEMORY);
    step(the.queue, out, 1, NULL);
    CHECK_WORDS(out, stepped(i, 1));
    for (uint32_t b = 0; b < 12; b++) CHECK_WORDS(buffers[b], stepped_through(b + i, 5));
}

typedef struct long_kernel {
    pthread_t waiter;
    gate *before_the_device;
    atomic_int device_has_ended, has_run_on_the_waiter;
} long_kernel;

static int last_until_the_device_has_ended(const slc_call *call) {
    long_kernel *own = call->args[0];
    if (!pthread_equal(pthread_self(), own->waiter)) return 0;
    own->has_run_on_the_waiter = 1;
    open_gate(own->before_the_device, 0);
    for (uint64_t deadline = test_now() + 10 * SECOND; !own->device_has_ended; test_sleep_ms(1))
        if (test_now() > deadline) return slc_call_fail(call, "nobody has seen the device's work end");
    return 0;
}

DEVICE_TEST(a_driver_is_watched_while_the_waiter_runs_a_long_cpu_kernel) {
    if (on_backend("cpu")) SKIP("does not apply: the cpu back end reports by itself");
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    slc_queue *on_host = new_queue_on(the.host, 0);
    slc_kernel *lasting = new_function_kernel(last_until_the_device_has_ended, "lasting");
    long_kernel *own = test_memory(sizeof *own);
    own->waiter = pthread_self();
    own->before_the_device = hold(the.queue, slc_write(x), NULL);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, count_task, SLC_ARGS(slc_pointer(&own->device_has_ended), slc_read(x)), NULL));
    for (uint64_t deadline = test_now() + 30 * SECOND; !own->has_run_on_the_waiter; test_sleep_ms(2)) {
        CHECK_LT(test_now(), deadline);
        CHECK_OK(slc_launch(on_host, lasting, slc_range1(1), SLC_ARGS(slc_pointer(own)), NULL));
        CHECK_OK(slc_queue_wait(on_host));
    }
}
