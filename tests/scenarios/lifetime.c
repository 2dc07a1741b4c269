/* Handles at the ends of their lives, and of the process's. */
#include "support/fixture.h"

/* Handles that the fixture does not own, with work pending on them. */
static struct {
    slc_context *context;
    slc_queue *queue;
    slc_buffer *buffer;
    slc_program *program;
    slc_kernel *kernel;
    slc_event *event;
    atomic_int cleaned;
} own;

static void start_work(uint32_t launches) {
    CHECK_OK(
        slc_context_create(&(slc_context_options){.devices = fixture_selector(), .discrete_cpus = 1}, &own.context));
    CHECK_OK(slc_queue_create(device_under_test(own.context), 0, &own.queue));
    CHECK_OK(slc_buffer_wrap(own.context, 64 * BYTES, test_memory(64 * BYTES),
                             &(slc_wrap_options){.cleanup = counting_cleanup(&own.cleaned)}, &own.buffer));
    CHECK_OK(slc_program_create(own.context, &(slc_source){.data = fixture_source}, 1, &own.program));
    CHECK_OK(slc_program_kernel(own.program, "take_step", &own.kernel));
    for (uint32_t k = 1; k <= launches; k++)
        CHECK_OK(slc_launch(own.queue, own.kernel, slc_range1(64 * WORDS), SLC_ARGS(slc_write(own.buffer), slc_i32(k)),
                            k == launches ? EVENT(&own.event) : NULL));
}

static bool is_exiting;

/* At exit, the context's release reports the launches that came too late for the driver. */
static void release_all(void) {
    void *handles[] = {own.queue, own.buffer, own.kernel, own.program, own.context};
    for (size_t h = 0; h < COUNT_OF(handles); h++) {
        slc_status status = slc_release(handles[h]);
        if (status && is_exiting && handles[h] == own.context && !on_backend("cpu"))
            CHECK_STATUS(status, SLC_DEVICE_FAILED);
        else
            CHECK_OK(status);
    }
    bool ended = false;
    slc_event_query(own.event, &ended); /* Its answer is open: at exit, the driver may have gone already. */
    CHECK_OK(slc_release(own.event));
    CHECK_EQ(own.cleaned, 1);
    memset(&own, 0, sizeof own);
}

DEVICE_TEST(an_event_may_outlive_its_queue_and_context) {
    start_work(100);
    release_all();
}

static void wait_at_gate(void *closed) {
    pass_gate(closed);
    own.cleaned++;
}

/* As Python's does, which holds its lock while it releases, and needs that lock in a clean-up. */
DEVICE_TEST(the_last_handle_of_a_context_is_released_without_waiting_for_a_cleanup) {
    slc_context *context;
    slc_queue *queue;
    gate *closed = new_gate();
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = fixture_selector(), .discrete_cpus = 1}, &context));
    CHECK_OK(slc_queue_create(device_under_test(context), 0, &queue));
    CHECK_OK(slc_release(context));
    CHECK_OK(slc_barrier(queue, &(slc_submit){.cleanup = {wait_at_gate, closed}}));
    EVENTUALLY(closed->entered);
    test_time_limit(10);
    CHECK_OK(slc_release(queue));
    open_gate(closed, 0);
    EVENTUALLY(own.cleaned);
    own.cleaned = 0;
}

DEVICE_TEST(handles_may_be_released_from_atexit) {
    if (!is_child_case()) {
        check_child_exits(__func__);
        return;
    }
    atexit(release_all); /* first, so that it runs after whatever the library and its drivers register */
    start_work(100);
    is_exiting = true;
    exit(CHILD_STATUS);
}

static bool release_in_destructor;

__attribute__((destructor)) static void destructor(void) {
    if (release_in_destructor) release_all();
}

DEVICE_TEST(handles_may_be_released_from_a_static_destructor) {
    if (!is_child_case()) {
        check_child_exits(__func__);
        return;
    }
    release_in_destructor = true;
    start_work(100);
    is_exiting = true;
    exit(CHILD_STATUS);
}

DEVICE_TEST(a_process_exits_with_work_pending_and_nothing_released) {
    if (!is_child_case()) {
        check_child_exits(__func__);
        return;
    }
    start_work(1000);
    gate *never_opened = hold(own.queue, NO_RANGE, NULL);
    EVENTUALLY(never_opened->entered);
    exit(CHILD_STATUS);
}
