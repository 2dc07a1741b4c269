/* Host tasks, deferred ends and native tasks. */
#include "support/fixture.h"

typedef struct call_record {
    pthread_t thread;
    size_t arg_count, sizes[5];
    uint32_t first_word;
    double number;
    char text[6];
    slc_device *device;
} call_record;

static int record_call(const slc_call *call) {
    call_record *record = call->args[0];
    *record = (call_record){pthread_self(), call->arg_count, .first_word = *(uint32_t *)call->args[1],
                            .number = *(double *)call->args[2], .device = call->device};
    memcpy(record->sizes, call->sizes, sizeof record->sizes);
    memcpy(record->text, call->args[3], 6);
    return 0;
}

DEVICE_TEST(a_host_task_gets_its_arguments_on_a_runtime_thread) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    call_record *record = test_memory(sizeof *record);
    char text[] = "hello";
    step(the.queue, x, 1, NULL);
    gate *held = hold(the.queue, slc_write(x), NULL);
    CHECK_OK(slc_host_task(the.queue, record_call,
                           SLC_ARGS(slc_pointer(record), slc_part(x, SLC_READ, 40, SLC_TO_END), slc_f64(2.5),
                                    slc_bytes(text, 6), slc_part(x, SLC_READ, 1, 0)),
                           NULL));
    text[0] = 'j';
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK(!pthread_equal(record->thread, pthread_self()));
    CHECK_EQ(record->arg_count, 5);
    CHECK_BYTES(record->sizes + 1, ((size_t[]){BYTES - 40, 8, 6, 0}), 4 * sizeof(size_t));
    CHECK_EQ(record->first_word, stepped(10, 1));
    CHECK_NEAR(record->number, 2.5, 0);
    CHECK_TEXT(record->text, "hello");
    CHECK(record->device == the.device);
}

DEVICE_TEST(host_tasks_and_kernels_take_turns_on_a_buffer) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 200; k += 2) {
        step(the.queue, x, k, NULL);
        CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(k + 1)), NULL));
    }
    CHECK_WORDS(x, stepped_through(i, 200));
}

static int wait_at_gate(const slc_call *call) { return pass_gate(call->args[0]); }

DEVICE_TEST(as_many_as_256_host_tasks_block_at_once_and_kernels_go_on) {
    set_up_with((slc_context_options){.cpu_threads = 1});
    gate *held = new_gate();
    for (int t = 0; t < 256; t++) CHECK_OK(slc_host_task(the.queue, wait_at_gate, SLC_ARGS(slc_pointer(held)), NULL));
    EVENTUALLY(held->entered == 256);
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
}

static int submit_a_step(const slc_call *call) {
    pass_gate(call->args[0]);
    step(the.queue, call->args[1], 2, NULL);
    return 0;
}

DEVICE_TEST(what_a_task_submits_comes_after_everything_submitted_before) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    gate *held = new_gate();
    CHECK_OK(slc_host_task(the.queue, submit_a_step, SLC_ARGS(slc_pointer(held), slc_pointer(x), slc_write(x)), NULL));
    step(the.queue, x, 1, NULL);
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
}

static int submit_and_wait(const slc_call *call) {
    step(call->args[0], call->args[1], 1, NULL);
    return slc_queue_wait(call->args[0]);
}

DEVICE_TEST(a_task_may_wait_for_work_that_does_not_need_it) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_host_task(the.queue, submit_and_wait, SLC_ARGS(slc_pointer(new_queue(0)), slc_pointer(x)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, stepped(i, 1));
}

typedef _Atomic(const slc_call *) deferred_call;

static int defer_into(const slc_call *call) {
    slc_call_defer(call);
    *(deferred_call *)call->args[0] = call;
    return 0;
}

static const slc_call *start_deferred(slc_arg range, const slc_submit *submit) {
    deferred_call *call = test_memory(sizeof *call);
    CHECK_OK(slc_host_task(the.queue, defer_into, SLC_ARGS(slc_pointer(call), range, slc_i32(77)), submit));
    EVENTUALLY(*call != NULL);
    return *call;
}

DEVICE_TEST(a_deferred_task_holds_its_buffers_until_it_is_finished) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **task = new_slot();
    const slc_call *call = start_deferred(slc_write(x), EVENT(task));
    step(the.queue, x, 1, NULL);
    CHECK_PENDING(*task);
    *(uint32_t *)call->args[1] = *(uint32_t *)call->args[2];
    slc_call_finish(call, 0);
    CHECK_WORDS(x, stepped(i ? i : 77, 1));
}

DEVICE_TEST(deferred_tasks_tie_up_no_threads) {
    set_up();
    deferred_call *calls = test_memory(2000 * sizeof *calls);
    for (size_t t = 0; t < 2000; t++)
        CHECK_OK(slc_host_task(the.queue, defer_into, SLC_ARGS(slc_pointer(&calls[t])), NULL));
    for (size_t t = 0; t < 2000; t++) EVENTUALLY(calls[t] != NULL);
    for (size_t t = 0; t < 2000; t++) slc_call_finish(calls[t], 0);
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(a_deferred_task_may_fail_with_a_message) {
    set_up();
    const slc_call *call = start_deferred(NO_RANGE, NULL);
    slc_call_finish(call, slc_call_fail(call, "the peer hung up"));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, "the peer hung up");
}

static int finish_at_once(const slc_call *call) {
    slc_call_defer(call);
    slc_call_finish(call, step_task(call));
    return 0;
}

DEVICE_TEST(a_deferred_task_may_be_finished_before_its_function_returns) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 100; k++)
        CHECK_OK(slc_host_task(the.queue, finish_at_once, SLC_ARGS(slc_write(x), slc_i32(k)), NULL));
    CHECK_WORDS(x, stepped_through(i, 100));
}

static int check_native_call(const slc_call *call) {
    if (call->device != the.device) return slc_call_fail(call, "wrong device");
    if ((call->stream == NULL) != on_backend("cpu")) return slc_call_fail(call, "wrong stream");
    if (call->sizes[1] != 40) return slc_call_fail(call, "wrong size");
    return count_task(call);
}

DEVICE_TEST(a_native_task_is_called_each_time_with_its_bytes_on_the_device) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    atomic_int *calls = new_count();
    for (uint32_t k = 0; k < 500; k++) {
        CHECK_OK(slc_native_task(the.queue, check_native_call,
                                 SLC_ARGS(slc_pointer(calls), slc_part(x, SLC_READ, 0, 40)), NULL));
        step_part(the.queue, x, 0, 5, k);
    }
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*calls, 500);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), if_own_memory(40));
    CHECK_WORDS(x, i < 5 ? stepped_through(i, 500) : i);
}

DEVICE_TEST(on_the_cpu_a_native_task_does_the_work_itself) {
    need_cpu_backend();
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 1000; k += 2) {
        step(the.queue, x, k, NULL);
        CHECK_OK(slc_native_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(k + 1)),
                                 &(slc_submit){.flags = k < 500 ? 0 : SLC_CAPTURABLE}));
    }
    CHECK_WORDS(x, stepped_through(i, 1000));
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), if_own_memory(BYTES));
}

static int meet_the_other(const slc_call *call) {
    atomic_int *present = call->args[0];
    ++*present;
    EVENTUALLY(*present == 2);
    return 0;
}

DEVICE_TEST(on_the_cpu_native_tasks_run_side_by_side) {
    need_cpu_backend();
    set_up_with((slc_context_options){.cpu_threads = 3});
    atomic_int *present = new_count();
    for (int t = 0; t < 2; t++)
        CHECK_OK(slc_native_task(the.queue, meet_the_other, SLC_ARGS(slc_pointer(present)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
}

static int be_alone(const slc_call *call) {
    atomic_int *inside = call->args[0];
    bool alone = ++*inside == 1;
    for (uint64_t start = test_now(); test_now() - start < 20000;) continue;
    --*inside;
    return alone ? 0 : slc_call_fail(call, "two native tasks ran at once");
}

static void submit_native_tasks(size_t index, void *inside) {
    (void)index;
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(the.device, 0, &queue));
    for (int t = 0; t < 100; t++) CHECK_OK(slc_native_task(queue, be_alone, SLC_ARGS(slc_pointer(inside)), NULL));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_OK(slc_release(queue));
}

DEVICE_TEST(with_a_stream_native_tasks_are_called_one_at_a_time) {
    if (on_backend("cpu")) SKIP("does not apply: the cpu back end has no stream");
    set_up();
    run_threads(3, submit_native_tasks, new_count());
}

DEVICE_TEST(a_failed_native_task_skips_its_readers) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **reader = new_slot();
    CHECK_OK(slc_native_task(the.queue, failing_task, SLC_ARGS(slc_write(x)), NULL));
    step_into(the.queue, x, y, 1, EVENT(reader));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_STATUS(slc_event_wait(*reader), SLC_SKIPPED);
}
