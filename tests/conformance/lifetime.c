/* Reference counts and clean-ups. A wrong release shows under the sanitizers. */
#include "support/fixture.h"

DEVICE_TEST(a_cleanup_runs_once_after_its_command) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    atomic_int *cleaned = new_count();
    slc_submit submit = {.cleanup = counting_cleanup(cleaned)};
    gate *held = hold(queue, NO_RANGE, &submit);
    step(queue, x, 1, &submit);
    CHECK_OK(slc_copy(queue, slc_in(y, 0), slc_in(x, 0), BYTES, &submit));
    fill_words(queue, slc_in(x, 0), WORDS, 1, &submit);
    CHECK_OK(slc_prefetch(queue, x, 0, BYTES, &submit));
    CHECK_OK(slc_barrier(queue, &submit));
    CHECK_OK(slc_native_task(queue, empty_task, NULL, 0, &submit));
    CHECK_OK(slc_reduce(queue, SLC_SUM, SLC_U32, slc_in(x, 0), slc_in(y, 0), WORDS, &submit));
    test_sleep_ms(10);
    CHECK_EQ(*cleaned, 0);
    open_gate(held, 0);
    EVENTUALLY(*cleaned >= 8);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_EQ(*cleaned, 8);
}

DEVICE_TEST(a_cleanup_runs_for_failed_and_skipped_commands_but_not_refused_ones) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *refused = NULL;
    atomic_int *cleaned = new_count(), *never = new_count();
    CHECK_INVALID(
        slc_fill(the.queue, slc_in(x, 0), BYTES + 1, "a", 1, &(slc_submit){.cleanup = counting_cleanup(never)}));
    CHECK_INVALID(
        slc_buffer_wrap(the.context, 4, NULL, &(slc_wrap_options){.cleanup = counting_cleanup(never)}, &refused));
    fail_task(the.queue, slc_write(x), &(slc_submit){.cleanup = counting_cleanup(cleaned)});
    step(the.queue, x, 1, &(slc_submit){.cleanup = counting_cleanup(cleaned)});
    EVENTUALLY(*cleaned == 2);
    CHECK_EQ(*never, 0);
}

DEVICE_TEST(a_cleanup_may_free_the_source_of_a_copy) {
    set_up();
    slc_buffer *x = new_blank(300 * 64);
    for (uint32_t k = 0; k < 300; k++) {
        void *source = malloc(64);
        CHECK(source);
        memcpy(source, host_words(16, 16 * k), 64);
        CHECK_OK(slc_copy(the.queue, slc_in(x, k * 64), slc_at(source), 64, &(slc_submit){.cleanup = {free, source}}));
    }
    CHECK_WORDS(x, i);
}

typedef struct task_data {
    slc_buffer *buffer;
    atomic_int done;
} task_data;

static void submit_and_release(void *data) {
    task_data *given = data;
    step(the.queue, given->buffer, 2, NULL);
    CHECK_OK(slc_release(given->buffer));
    given->done++;
}

DEVICE_TEST(a_cleanup_may_call_the_library) {
    set_up();
    task_data *given = test_memory(sizeof *given);
    given->buffer = new_words(WORDS, 0);
    slc_retain(given->buffer);
    step(the.queue, given->buffer, 1, &(slc_submit){.cleanup = {submit_and_release, given}});
    EVENTUALLY(given->done);
    CHECK_WORDS(given->buffer, stepped(stepped(i, 1), 2));
}

DEVICE_TEST(a_retained_handle_outlives_one_release) {
    set_up();
    atomic_int *cleaned = new_count();
    slc_buffer *x = new_wrap(host_words(WORDS, 0), BYTES, &(slc_wrap_options){.cleanup = counting_cleanup(cleaned)});
    void *handles[] = {the.context, the.queue, the.program, kernels.step, x};
    for (size_t h = 0; h < COUNT_OF(handles); h++) {
        slc_retain(handles[h]);
        CHECK_OK(slc_release(handles[h]));
    }
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_EQ(*cleaned, 0);
    drop(x);
    EVENTUALLY(*cleaned == 1);
}

DEVICE_TEST(null_and_devices_are_not_counted) {
    set_up();
    slc_retain(NULL);
    slc_retain(the.device);
    CHECK_OK(slc_release(NULL));
    for (int r = 0; r < 10; r++) CHECK_OK(slc_release(the.device));
    CHECK_OK(slc_queue_wait(new_queue(0)));
}

DEVICE_TEST(handles_may_be_released_while_commands_use_them) {
    set_up();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_program *program = new_program(fixture_source);
    slc_kernel *kernel = kernel_of(program, "step_into");
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_event *event = NULL;
    gate *held = hold(queue, NO_RANGE, EVENT(&event));
    CHECK_OK(
        slc_launch(queue, kernel, slc_range1(WORDS), SLC_ARGS(slc_read(x), slc_discard(y), slc_i32(1)), AFTER(&event)));
    void *handles[] = {queue, program, kernel, x, keep(event)};
    for (size_t h = 0; h < COUNT_OF(handles); h++) drop(handles[h]);
    open_gate(held, 0);
    CHECK_WORDS(y, stepped(i, 1));
}

/* Every handle of a context that is the case's own, with work in flight that adds one to `done`. */
static size_t make_handles(void **handles, atomic_int *done) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    slc_event *node = NULL, *event = NULL;
    step(the.queue, x, 1, EVENT(&node));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, EVENT(&event)));
    CHECK_OK(slc_host_task(the.queue, count_task, SLC_ARGS(slc_pointer(done), slc_read(x)), NULL));
    void *all[] = {the.context, the.queue, the.program, kernels.step, x, graph, plan, keep(node), keep(event)};
    void *unused[] = {kernels.count_from, kernels.step_into, kernels.join, kernels.step_tile};
    for (size_t h = 0; h < COUNT_OF(unused); h++) drop(unused[h]);
    memcpy(handles, all, sizeof all);
    return COUNT_OF(all);
}

DEVICE_TEST(handles_may_be_released_in_any_order) {
    void *handles[16];
    for (size_t last = 0, count = 1; last < count; last++) {
        atomic_int *done = new_count();
        count = make_handles(handles, done);
        for (size_t h = 1; h <= count; h++) drop(handles[(last + h) % count]);
        CHECK_EQ(*done, 1);
    }
}

DEVICE_TEST(each_handle_keeps_its_context_alive) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    drop(the.context);
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_reduction_needs_no_handle_to_its_context) {
    set_up_with((slc_context_options){0});
    const size_t count = 1 << 17; /* enough for two stages */
    slc_buffer *x = new_blank(count * 4), *sum = new_blank(4);
    drop(the.context);
    fill_words(the.queue, slc_in(x, 0), count, 3, NULL);
    CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_U32, slc_in(sum, 0), slc_in(x, 0), count, NULL));
    CHECK_WORDS(sum, 3 * count);
}

static int count_slowly(const slc_call *call) {
    test_sleep_ms(30);
    return count_task(call);
}

DEVICE_TEST(the_last_release_of_a_context_waits_for_commands_and_cleanups) {
    set_up_with((slc_context_options){0});
    atomic_int *done = new_count();
    CHECK_OK(slc_host_task(the.queue, count_slowly, SLC_ARGS(slc_pointer(done)),
                           &(slc_submit){.cleanup = counting_cleanup(done)}));
    void *handles[] = {the.queue,         the.program,  kernels.count_from, kernels.step,
                       kernels.step_into, kernels.join, kernels.step_tile,  the.context};
    for (size_t h = 0; h < COUNT_OF(handles); h++) drop(handles[h]);
    CHECK_EQ(*done, 2);
}

typedef struct last_handle {
    slc_queue *queue;
    gate *released_elsewhere;
    atomic_int done;
} last_handle;

static void release_last_handle(void *data) {
    last_handle *given = data;
    pass_gate(given->released_elsewhere);
    CHECK_OK(slc_release(given->queue));
    given->done++;
}

TEST(a_cleanup_may_release_a_contexts_last_handle) {
    slc_context *context = NULL;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "cpu:0"}, &context));
    last_handle *given = test_memory(sizeof *given);
    given->released_elsewhere = new_gate();
    CHECK_OK(slc_queue_create(slc_device_at(context, 0), 0, &given->queue));
    CHECK_OK(slc_release(context));
    CHECK_OK(slc_host_task(given->queue, empty_task, NULL, 0, &(slc_submit){.cleanup = {release_last_handle, given}}));
    open_gate(given->released_elsewhere, 0);
    EVENTUALLY(given->done);
    test_sleep_ms(100); /* Nothing can be waited on, and a leak checker should see the context gone. */
}

DEVICE_TEST(contexts_are_independent) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    gate *held = hold(the.queue, slc_write(x), NULL);
    step(the.queue, x, 1, NULL);
    set_up_with((slc_context_options){0});
    slc_buffer *y = new_words(WORDS, 0);
    step(the.queue, y, 2, NULL);
    CHECK_WORDS(y, stepped(i, 2));
    CHECK_EQ(slc_device_counter(the.device, SLC_COMMANDS), 1);
    open_gate(held, 0);
    CHECK_WORDS(x, stepped(i, 1));
}
