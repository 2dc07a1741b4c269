/* Calls at a command's end, events that the caller ends, markers, and what events cost a loop. */
#include "support/loops.h"

typedef struct heard {
    atomic_uint count, failures;
    atomic_bool is_out_of_order;
} heard;

typedef struct listener {
    heard *log;
    uint32_t place;
} listener;

static void hear(void *data, slc_status status) {
    const listener *own = data;
    own->log->failures += status != SLC_OK;
    if (own->log->count++ != own->place) own->log->is_out_of_order = true;
}

static listener *new_listeners(heard *log, uint32_t count) {
    listener *all = test_memory(count * sizeof *all);
    for (uint32_t i = 0; i < count; i++) all[i] = (listener){log, i};
    return all;
}

static slc_event **new_user_event(void) {
    slc_event **slot = new_slot();
    CHECK_OK(slc_event_create(the.context, slot));
    return slot;
}

DEVICE_TEST(notices_come_in_order_with_no_further_call) {
    enum { COUNT = 300 };
    set_up();
    heard *log = test_memory(sizeof *log);
    listener *listeners = new_listeners(log, COUNT);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **start = new_user_event();
    for (uint32_t i = 0; i < COUNT; i++) {
        slc_event *event;
        step(the.queue, x, i, AFTER_AND_EVENT(start, &event));
        CHECK_OK(slc_event_notify(event, hear, &listeners[i]));
        CHECK_OK(slc_release(event));
    }
    CHECK_EQ(log->count, 0);
    CHECK_OK(slc_event_finish(*start, 0));
    EVENTUALLY(log->count == COUNT);
    CHECK(!log->failures && !log->is_out_of_order);
    CHECK_WORDS(x, stepped_through(i, COUNT));
}

DEVICE_TEST(a_notice_for_an_ended_command_comes_at_once_with_its_status) {
    set_up();
    heard *log = test_memory(sizeof *log);
    slc_event **failed = new_slot();
    fail_task(the.queue, NO_RANGE, EVENT(failed));
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    CHECK_OK(slc_event_notify(*failed, hear, new_listeners(log, 1)));
    CHECK(log->count == 1 && log->failures == 1);
    CHECK_INVALID(slc_event_notify(*failed, NULL, NULL));
    CHECK_INVALID(slc_event_notify(NULL, hear, NULL));
}

static void count_notice(void *count, slc_status status) { *(atomic_uint *)count += status == SLC_OK; }

static void step_and_listen(loop *running) {
    slc_event *event;
    step(running->queue, running->x, running->turn, EVENT(&event));
    CHECK_OK(slc_event_notify(event, count_notice, running->data));
    CHECK_OK(slc_release(event));
}

DEVICE_TEST(a_loop_replays_with_a_notice_for_each_launch) {
    loop running = set_up_loop(SLC_IN_ORDER);
    atomic_uint *count = running.data = test_memory(sizeof *count);
    run_until_replayed(&running, step_and_listen, 1024, 80);
    CHECK_LE(counted(SLC_SUBMISSIONS), counted(SLC_COMMANDS) / 4);
    EVENTUALLY(*count == running.turn);
    CHECK_WORDS(running.x, stepped_through(i, running.turn));
}

static void step_with_event(loop *running) {
    slc_event *event;
    step(running->queue, running->x, 1, EVENT(&event));
    CHECK_OK(slc_release(event));
}

static uint64_t repeated_with_events(uint32_t flags) {
    loop running = set_up_loop(flags);
    run_turns(&running, step_with_event, 4096);
    CHECK_OK(slc_queue_wait(running.queue));
    return counted(SLC_REPEATED_COMMANDS);
}

TEST(batch_events_let_sequences_take_launches_on_the_cpu) {
    CHECK_GT(repeated_with_events(SLC_IN_ORDER | SLC_BATCH_EVENTS), 2048);
    CHECK_EQ(repeated_with_events(SLC_IN_ORDER), 0);
}

enum { TIMED_TURNS = 512 };

static void step_with_times(loop *running) {
    slc_event **slot = (slc_event **)running->data + running->turn % TIMED_TURNS;
    CHECK_OK(slc_release(*slot));
    step(running->queue, running->x, running->turn, EVENT(slot));
}

DEVICE_TEST(a_profiling_queue_replays_and_times_each_command) {
    loop running = set_up_loop(SLC_IN_ORDER | SLC_PROFILING);
    slc_event **events = running.data = test_memory(TIMED_TURNS * sizeof *events);
    bool has_stamps = on_backend("cpu") || on_backend("cuda") || (on_backend("simulated") && the.info->is_gpu);
    uint64_t before = test_now();
    run_until_replayed(&running, step_with_times, TIMED_TURNS, has_stamps ? 80 : 0);
    uint64_t after = test_now(), first_start = 0, last_start = 0, error = the.info->is_gpu ? SECOND / 1000 : 0;
    size_t lasting = 0;
    for (size_t i = 0; i < TIMED_TURNS; i++) {
        slc_times times;
        CHECK_OK(slc_event_times(events[i], &times));
        CHECK_OK(slc_release(events[i]));
        if (!i) first_start = times.started;
        CHECK(!has_stamps || (before <= times.submitted && times.ended <= after + error));
        CHECK(!has_stamps || times.started + error >= last_start);
        last_start = times.started;
        lasting += times.submitted < times.started && times.started < times.ended;
    }
    CHECK_GT(last_start, first_start);
    CHECK(!has_stamps || lasting > TIMED_TURNS / 2);
    CHECK_WORDS(running.x, stepped_through(i, running.turn));
}

DEVICE_TEST(a_user_event_holds_only_what_names_it) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **start = new_user_event(), **held = new_slot();
    step(the.queue, x, 1, AFTER_AND_EVENT(start, held));
    step(the.queue, y, 2, NULL);
    CHECK_WORDS(y, stepped(i, 2));
    CHECK_PENDING(*start);
    CHECK_PENDING(*held);
    CHECK_ERROR(slc_event_finish(*held, 0), SLC_INVALID, "names a command");
    CHECK_OK(slc_event_finish(*start, 0));
    CHECK_ERROR(slc_event_finish(*start, 0), SLC_INVALID, "already");
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_user_event_that_fails_or_is_released_skips_its_successors) {
    set_up();
    slc_event **failing = new_user_event(), *forgotten, **first = new_slot(), **second = new_slot();
    CHECK_OK(slc_event_create(the.context, &forgotten));
    step(the.queue, new_words(WORDS, 0), 1, AFTER_AND_EVENT(failing, first));
    step(the.queue, new_words(WORDS, 0), 1, AFTER_AND_EVENT(&forgotten, second));
    CHECK_OK(slc_event_finish(*failing, -7));
    CHECK_OK(slc_release(forgotten));
    CHECK_ERROR(slc_event_wait(*failing), SLC_TASK_FAILED, "-7");
    CHECK_ERROR(slc_event_wait(*first), SLC_SKIPPED, "-7");
    CHECK_ERROR(slc_event_wait(*second), SLC_SKIPPED, "released before");
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_SKIPPED);
}

DEVICE_TEST(a_marker_waits_for_earlier_commands_and_holds_no_later_one) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **start = new_user_event(), **marker = new_slot();
    step(the.queue, new_words(WORDS, 0), 1, AFTER(start));
    CHECK_OK(slc_barrier(the.queue, &(slc_submit){.event = marker, .flags = SLC_MARKER}));
    slc_event **later = new_slot();
    step(the.queue, x, 2, EVENT(later));
    bool has_passed;
    CHECK_OK(slc_event_wait_for(*later, 20 * SECOND, &has_passed));
    CHECK_PENDING(*marker);
    CHECK_OK(slc_event_finish(*start, 0));
    CHECK(has_passed);
    CHECK_OK(slc_event_wait(*marker));
    CHECK_ERROR(slc_prefetch(the.queue, x, 0, 4, &(slc_submit){.flags = SLC_MARKER}), SLC_INVALID, "barriers only");
    start_recording(the.queue);
    CHECK_ERROR(slc_barrier(the.queue, &(slc_submit){.flags = SLC_MARKER}), SLC_INVALID, "recorded");
}
