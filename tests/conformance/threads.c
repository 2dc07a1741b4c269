/* Every function may be called from any thread, on any handle. */
#include "support/fixture.h"

#define THREADS 4
#define TURNS 200

static uint32_t stepped_often(uint32_t x, uint32_t k, size_t times) {
    while (times--) x = stepped(x, k);
    return x;
}

static void step_own_part(size_t index, void *x) {
    for (uint32_t k = 0; k < TURNS; k++) {
        step_part(the.queue, x, index * 100, 100, k);
        if (k % 50 == index) CHECK_OK(slc_queue_wait(the.queue));
    }
}

DEVICE_TEST(threads_share_a_queue_a_buffer_and_a_kernels_first_build) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(THREADS * 100, 0);
    run_threads(THREADS, step_own_part, x);
    CHECK_WORDS(x, stepped_through(i, TURNS));
    CHECK_EQ(counted(SLC_COMMANDS), THREADS * TURNS);
}

static void step_everything(size_t index, void *x) {
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(index == 0 ? the.other : the.device, index % 2 ? SLC_IN_ORDER : 0, &queue));
    for (uint32_t turn = 0; turn < TURNS / 2; turn++) {
        void *mapped = NULL;
        if (turn % 10) {
            step(queue, x, 1, NULL);
            continue;
        }
        CHECK_OK(slc_map(x, SLC_WRITE, 0, BYTES, &mapped));
        for (uint32_t *word = mapped; word < (uint32_t *)mapped + WORDS; word++) *word = stepped(*word, 1);
        CHECK_OK(slc_unmap(x, mapped));
    }
    CHECK_OK(slc_queue_wait(queue));
    CHECK_OK(slc_release(queue));
}

DEVICE_TEST(conflicting_commands_and_mappings_of_many_threads_run_one_by_one) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    run_threads(THREADS, step_everything, x);
    CHECK_WORDS(x, stepped_often(i, 1, THREADS * TURNS / 2));
}

typedef struct waiting_room {
    slc_event *event;
    gate *held;
    atomic_int waiting;
} waiting_room;

static void wait_or_open(size_t index, void *data) {
    waiting_room *room = data;
    if (index == 0) {
        EVENTUALLY(room->waiting == THREADS);
        test_sleep_ms(10);
        open_gate(room->held, 1);
    } else {
        room->waiting++;
        CHECK_ERROR(slc_event_wait(room->event), SLC_SKIPPED, FAILURE_MESSAGE);
    }
}

DEVICE_TEST(every_thread_that_waits_on_an_event_gets_its_status) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    waiting_room room = {.held = hold(the.queue, slc_write(x), NULL)};
    step(the.queue, x, 1, EVENT(&room.event));
    keep(room.event);
    run_threads(THREADS + 1, wait_or_open, &room);
}

static void wait_or_submit(size_t index, void *held) {
    if (index == 0) {
        CHECK_OK(slc_queue_wait(the.queue));
        return;
    }
    test_sleep_ms(10);
    CHECK_OK(slc_barrier(the.queue, NULL));
    open_gate(held, 0);
}

DEVICE_TEST(a_waiting_thread_does_not_hold_up_one_that_submits) {
    set_up();
    gate *held = hold(the.queue, NO_RANGE, NULL);
    run_threads(2, wait_or_submit, held);
}

typedef struct other_work {
    gate *held;
    slc_queue *queue;
    slc_buffer *x;
    atomic_int *done;
} other_work;

static void wait_or_work(size_t index, void *data) {
    const other_work *other = data;
    if (index == 0) {
        CHECK_OK(slc_queue_wait(the.queue));
        return;
    }
    for (int turn = 1; turn <= 4; turn++) {
        test_sleep_ms(10);
        step(other->queue, other->x, 1, NULL);
        CHECK_OK(slc_host_task(other->queue, count_task, SLC_ARGS(slc_pointer(other->done)), NULL));
        EVENTUALLY(*other->done == turn);
    }
    open_gate(other->held, 0);
}

DEVICE_TEST(a_thread_asleep_in_a_wait_does_not_strand_later_work) {
    set_up();
    other_work other = {NULL, new_queue(SLC_IN_ORDER), new_words(WORDS, 0), new_count()};
    step(other.queue, other.x, 1, NULL);
    CHECK_OK(slc_queue_wait(other.queue));
    other.held = hold(the.queue, NO_RANGE, NULL);
    run_threads(2, wait_or_work, &other);
}

static void make_use_and_release(size_t index, void *unused) {
    (void)unused;
    for (uint32_t turn = 0; turn < TURNS / 4; turn++) {
        slc_queue *queue = NULL;
        slc_buffer *x = NULL;
        slc_event *event = NULL;
        uint32_t word = (uint32_t)index;
        CHECK_OK(slc_queue_create(the.device, 0, &queue));
        CHECK_OK(slc_buffer_wrap(the.context, 4, &word, NULL, &x));
        slc_retain(kernels.step);
        step(queue, x, turn, EVENT(&event));
        void *handles[] = {queue, kernels.step, x, event};
        for (size_t h = 0; h < COUNT_OF(handles); h++) CHECK_OK(slc_release(handles[h]));
        CHECK_EQ(word, stepped((uint32_t)index, turn));
    }
}

DEVICE_TEST(threads_make_and_release_handles_at_once) {
    set_up();
    run_threads(THREADS, make_use_and_release, NULL);
}

typedef struct shared_plan {
    slc_plan *plan;
    slc_event *node;
    slc_graph *graph;
    slc_buffer *x;
} shared_plan;

static void update_and_replay(size_t index, void *data) {
    const shared_plan *shared = data;
    slc_arg one = slc_i32(1);
    for (int turn = 0; turn < TURNS / 4; turn++) {
        if (index % 2) CHECK_OK(slc_plan_set_arg(shared->plan, shared->node, 1, &one));
        CHECK_OK(slc_replay(the.queue, shared->plan, NULL));
    }
}

DEVICE_TEST(threads_update_and_replay_one_plan) {
    set_up();
    shared_plan shared = {.x = new_words(WORDS, 0), .graph = start_recording(the.queue)};
    step(the.queue, shared.x, 1, EVENT(&shared.node));
    keep(shared.node);
    shared.plan = finish_recording(shared.graph, NULL);
    run_threads(THREADS, update_and_replay, &shared);
    CHECK_WORDS(shared.x, stepped_often(i, 1, THREADS * TURNS / 4));
}

static void record_own_part(size_t index, void *data) {
    const shared_plan *shared = data;
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(the.device, 0, &queue));
    CHECK_OK(slc_graph_record(shared->graph, queue));
    for (uint32_t k = 0; k < 50; k++) step_part(queue, shared->x, index * 100, 100, k);
    CHECK_OK(slc_release(queue));
}

DEVICE_TEST(threads_record_into_one_graph) {
    set_up();
    shared_plan shared = {.x = new_words(THREADS * 100, 0), .graph = start_recording(the.queue)};
    run_threads(THREADS, record_own_part, &shared);
    CHECK_OK(slc_replay(the.queue, finish_recording(shared.graph, NULL), NULL));
    CHECK_WORDS(shared.x, stepped_through(i, 50));
}

static void use_own_context(size_t index, void *unused) {
    (void)unused;
    slc_context *context = NULL;
    slc_queue *queue = NULL;
    atomic_int calls = 0;
    CHECK_OK(
        slc_context_create(&(slc_context_options){.devices = "cpu:*", .discrete_cpus = (uint32_t)index}, &context));
    CHECK_OK(slc_queue_create(slc_device_at(context, index), 0, &queue));
    CHECK_OK(slc_native_task(queue, count_task, SLC_ARGS(slc_pointer(&calls)), NULL));
    CHECK_OK(slc_release(queue));
    CHECK_OK(slc_release(context));
    CHECK_EQ(calls, 1);
}

TEST(threads_make_contexts_at_once) { run_threads(THREADS, use_own_context, NULL); }

typedef struct handed_out {
    slc_buffer *own[THREADS], *shared;
} handed_out;

/* Each wait leaves the buffers idle, so that the shared one changes hands again and again. */
static void step_what_was_handed_out(size_t index, void *data) {
    const handed_out *buffers = data;
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(the.device, 0, &queue));
    for (uint32_t k = 0; k < TURNS; k++) {
        step(queue, buffers->own[index], k, NULL);
        if (k % 8 == index) step(queue, buffers->shared, 7, NULL);
        CHECK_OK(slc_queue_wait(queue));
    }
    CHECK_OK(slc_release(queue));
}

DEVICE_TEST(buffers_that_one_thread_set_up_pass_to_others_and_back) {
    set_up_with((slc_context_options){0});
    handed_out buffers = {.shared = new_blank(BYTES)};
    count_from(the.queue, buffers.shared, 0, NULL);
    for (size_t t = 0; t < THREADS; t++) {
        buffers.own[t] = new_blank(BYTES);
        count_from(the.queue, buffers.own[t], 0, NULL);
    }
    CHECK_OK(slc_queue_wait(the.queue));
    run_threads(THREADS, step_what_was_handed_out, &buffers);
    for (size_t t = 0; t < THREADS; t++) CHECK_WORDS(buffers.own[t], stepped_through(i, TURNS));
    CHECK_WORDS(buffers.shared, stepped_often(i, 7, THREADS * TURNS / 8));
}
