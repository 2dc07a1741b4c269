/* Memory that has been released, or is not needed, does not pile up. The cases count the bytes that the C library has
 * handed out, which include a device's own unless it is a real one. */
#include "support/fixture.h"

#include <malloc.h>
#include <time.h>

#define MEBIBYTE ((size_t)1 << 20)

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is the sanitizers'
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static int64_t heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes) return (int64_t)__sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* A context of its own, whose driver has started. */
static void set_up_warm(size_t memory_limit) {
    set_up_with((slc_context_options){.memory_limit = memory_limit});
    slc_buffer *x = new_words(WORDS, 0);
    count_from(the.queue, x, 0, NULL);
    step_into(the.queue, x, new_words(WORDS, 0), 0, NULL);
    step(the.queue, x, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
}

/* ---- Loops that run far ahead of what uses their memory ---- */

enum { STEPS = 400 }; /* of a mebibyte or more each */

static int dawdle(const slc_call *call) {
    nanosleep(&(struct timespec){0, 1000000}, NULL);
    return empty_task(call);
}

typedef void loop_step(slc_queue *queue, size_t size);

static void check_stays_bounded(loop_step *one_step, size_t least, size_t most, size_t memory_limit) {
    set_up_warm(memory_limit);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    int64_t before = heap_bytes(), peak = 0;
    unsigned seed = 1;
    for (size_t i = 0; i < STEPS; i++) {
        one_step(queue, least + (size_t)rand_r(&seed) % (most - least + 1));
        int64_t now = heap_bytes() - before;
        if (now > peak) peak = now;
    }
    CHECK_OK(slc_queue_wait(queue));
    CHECK_LE(peak / (int64_t)MEBIBYTE, 96);
}

static void use_and_release(slc_queue *queue, slc_buffer *buffer, slc_access access) {
    CHECK_OK(slc_native_task(queue, dawdle, SLC_ARGS(slc_part(buffer, access, 0, 4)), NULL));
    CHECK_OK(slc_release(buffer));
}

static void step_with_temporary(slc_queue *queue, size_t size) {
    use_and_release(queue, disown(new_blank(size)), SLC_DISCARD);
}

DEVICE_TEST(temporaries_of_any_sizes_do_not_pile_up) { check_stays_bounded(step_with_temporary, 1, 8 * MEBIBYTE, 0); }

static slc_buffer *new_chunk(size_t size) {
    static char chunk[MEBIBYTE];
    slc_buffer *made;
    CHECK_OK(slc_buffer_create(the.context, size, chunk, &made));
    return made;
}

static void step_with_chunk(slc_queue *queue, size_t size) { use_and_release(queue, new_chunk(size), SLC_READ); }

DEVICE_TEST(streamed_chunks_do_not_pile_up) { check_stays_bounded(step_with_chunk, MEBIBYTE / 2, MEBIBYTE, 0); }

DEVICE_TEST(streamed_chunks_do_not_pile_up_on_the_host_under_a_memory_limit) {
    check_stays_bounded(step_with_chunk, MEBIBYTE, MEBIBYTE, 4 * MEBIBYTE);
}

static void step_with_host_task(slc_queue *queue, size_t size) {
    slc_buffer *made = disown(new_blank(size));
    CHECK_OK(slc_host_task(queue, dawdle, SLC_ARGS(slc_discard(made)), NULL));
    CHECK_OK(slc_release(made));
}

DEVICE_TEST(buffers_of_host_tasks_do_not_pile_up) { check_stays_bounded(step_with_host_task, 1, 2 * MEBIBYTE, 0); }

static void step_with_wrap(slc_queue *queue, size_t size) {
    slc_buffer *made;
    void *memory = aligned_alloc(256, size);
    CHECK_OK(slc_buffer_wrap(the.context, size, memset(memory, 0, 4), &(slc_wrap_options){.cleanup = {free, memory}},
                             &made));
    use_and_release(queue, made, SLC_READ);
}

DEVICE_TEST(wrapped_memory_does_not_pile_up) { check_stays_bounded(step_with_wrap, MEBIBYTE, MEBIBYTE, 0); }

static void step_with_pointer(slc_queue *queue, size_t size) {
    void *pointer;
    CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, size, &pointer));
    CHECK_OK(slc_native_task(queue, dawdle, SLC_ARGS(slc_pointer(pointer)), NULL));
    CHECK_OK(slc_free(the.device, pointer));
}

DEVICE_TEST(freed_pointers_do_not_pile_up) { check_stays_bounded(step_with_pointer, 1, 2 * MEBIBYTE, 0); }

DEVICE_TEST(a_pile_behind_a_blocked_host_task_does_not_block_the_caller_for_good) {
    set_up_warm(0);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    gate *held = hold(queue, NO_RANGE, NULL);
    for (int i = 0; i < 12; i++) step_with_chunk(queue, MEBIBYTE);
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(queue));
}

static int use_workspace(const slc_call *call) {
    void *workspace;
    for (int i = 0; i < 8; i++)
        if (slc_alloc(call->device, SLC_DEVICE_MEMORY, 16 * MEBIBYTE, &workspace) || slc_free(call->device, workspace))
            return 1;
    return 0;
}

DEVICE_TEST(a_native_task_that_allocates_does_not_wait_for_itself) {
    set_up_warm(0);
    test_time_limit(15);
    CHECK_OK(slc_native_task(the.queue, use_workspace, NULL, 0, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
}

/* ---- Host copies ---- */

/* What the heap has grown by, beyond the device's copy if that is on the heap too. */
static int64_t host_mebibytes_since(int64_t before, size_t size) {
    bool is_on_heap = on_backend("cpu") || on_backend("simulated");
    if (!is_on_heap && !on_backend("cuda")) SKIP("does not apply: the driver may keep buffers on the heap");
    return (heap_bytes() - before - (is_on_heap ? (int64_t)size : 0)) / (int64_t)MEBIBYTE;
}

DEVICE_TEST(uploaded_data_keeps_no_host_copy_until_the_host_needs_one) {
    enum { COUNT = 4 << 20 };
    set_up_warm(0);
    need_own_memory();
    const uint32_t *words = host_words(COUNT, 7);
    for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
        int64_t before = heap_bytes();
        slc_buffer *x;
        void *mapped;
        CHECK_OK(slc_buffer_create(the.context, sizeof *words * COUNT, is_mapped ? NULL : words, &x));
        keep(x);
        if (is_mapped) {
            CHECK_OK(slc_map(x, SLC_DISCARD, 0, SLC_TO_END, &mapped));
            CHECK_OK(slc_unmap(x, memcpy(mapped, words, sizeof *words * COUNT)));
        }
        CHECK_OK(slc_native_task(the.queue, empty_task, SLC_ARGS(slc_read(x)), NULL));
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_LE(host_mebibytes_since(before, sizeof *words * COUNT), 6);

        /* Once it has gone back and forth, both copies stay. */
        mark();
        for (int round = 0; round < 3; round++) {
            CHECK_ARRAY(read_range(x, 0, BYTES), 0, WORDS, 7 + i);
            CHECK_OK(slc_native_task(the.queue, empty_task, SLC_ARGS(slc_read(x)), NULL));
            CHECK_OK(slc_queue_wait(the.queue));
        }
        CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), BYTES);
        CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), 0);
    }
}

DEVICE_TEST(data_that_is_uploaded_only_in_part_keeps_its_host_copy) {
    enum { COUNT = 1 << 18 };
    set_up_warm(0);
    slc_buffer *x = new_words(COUNT, 0);
    step_part(the.queue, x, 0, COUNT - 1, 1);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, i < COUNT - 1 ? stepped(i, 1) : i);
}

/* ---- Plans' temporaries ---- */

enum { STAGES = 12, TEMPORARY_WORDS = 2 << 20 };

/* Passes `x` through a temporary of its own size, which it releases. Only the first words are touched. */
static void through_a_temporary(slc_queue *queue, slc_buffer *x, uint32_t k, slc_event **second) {
    slc_buffer *temporary = new_blank(4 * ((size_t)TEMPORARY_WORDS + 1000 * k));
    CHECK_OK(slc_launch(queue, kernels.step_into, slc_range1(WORDS),
                        SLC_ARGS(slc_read(x), slc_discard(temporary), slc_i32(2 * k)), NULL));
    CHECK_OK(slc_launch(queue, kernels.step_into, slc_range1(WORDS),
                        SLC_ARGS(slc_read(temporary), slc_discard(x), slc_i32(2 * k + 1)), EVENT(second)));
    drop(temporary);
}

static void check_plan_shares(uint32_t flags, bool has_tasks, size_t memory_limit) {
    set_up_warm(memory_limit);
    slc_queue *queue = new_queue(flags);
    slc_buffer *x[STAGES];
    for (uint32_t k = 0; k < STAGES; k++) x[k] = new_words(WORDS, k);
    int64_t before = heap_bytes();
    slc_plan *plan = NULL;
    for (int round = 0; round < 2; round++) { /* the second graph updates the plan */
        slc_graph *graph = start_recording(queue);
        for (uint32_t k = 0; k < STAGES; k++) {
            through_a_temporary(queue, x[k], k, NULL);
            if (has_tasks) CHECK_OK(slc_host_task(queue, empty_task, SLC_ARGS(slc_read(x[k])), NULL));
        }
        if (plan) CHECK_OK(slc_plan_update(plan, graph));
        if (plan) CHECK_OK(slc_graph_stop(graph));
        if (!plan) plan = finish_recording(graph, NULL);
        CHECK_OK(slc_replay(queue, plan, NULL));
        CHECK_OK(slc_queue_wait(queue));
        CHECK_LE(heap_bytes() - before, 3 * sizeof(uint32_t) * TEMPORARY_WORDS);
    }
    for (uint32_t k = 0; k < STAGES; k++)
        CHECK_WORDS(x[k], stepped(stepped(stepped(stepped(k + i, 2 * k), 2 * k + 1), 2 * k), 2 * k + 1));
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
}

DEVICE_TEST(a_plans_temporaries_share_memory) { check_plan_shares(SLC_IN_ORDER, false, 32 * MEBIBYTE); }
DEVICE_TEST(a_plans_temporaries_share_memory_out_of_order) { check_plan_shares(0, false, 0); }
DEVICE_TEST(a_plans_temporaries_share_memory_across_its_tasks) { check_plan_shares(SLC_IN_ORDER, true, 32 * MEBIBYTE); }

DEVICE_TEST(a_node_whose_temporary_is_shared_can_be_changed) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **last = new_slot();
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < 3; k++) through_a_temporary(the.queue, x, k, k == 1 ? last : NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    slc_arg value = slc_i32(99);
    CHECK_OK(slc_plan_set_arg(plan, *last, 2, &value));
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(x, stepped(stepped(stepped(stepped_through(i, 3), 99), 4), 5));
}

DEVICE_TEST(a_released_buffer_that_outlives_a_replay_is_not_shared) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *out = new_blank(BYTES), *passed_on = new_blank(4 * (size_t)TEMPORARY_WORDS);
    slc_buffer *state = new_blank(4 * (size_t)TEMPORARY_WORDS);
    fill_words(the.queue, slc_in(state, 0), WORDS, 5, NULL);
    slc_graph *first = start_recording(the.queue);
    step_part(the.queue, state, 0, WORDS, 1);
    fill_words(the.queue, slc_in(passed_on, 0), WORDS, 3, NULL);
    CHECK_OK(slc_copy(the.queue, slc_in(out, 0), slc_in(state, 0), BYTES, NULL));
    for (uint32_t k = 0; k < 3; k++) through_a_temporary(the.queue, x, k, NULL);
    CHECK_OK(slc_graph_stop(first));
    slc_graph *second = start_recording(the.queue);
    CHECK_OK(slc_copy(the.queue, slc_in(x, 0), slc_in(passed_on, 0), BYTES, NULL));
    drop(state);
    drop(passed_on);
    slc_plan *reading = finish_recording(second, NULL), *writing = finish_recording(first, NULL);
    for (int round = 0; round < 2; round++) CHECK_OK(slc_replay(the.queue, writing, NULL));
    CHECK_OK(slc_replay(the.queue, reading, NULL));
    CHECK_WORDS(out, stepped(stepped(5, 1), 1));
    CHECK_WORDS(x, 3);
}

static int wait_at_gate(const slc_call *call) { return pass_gate(call->args[0]); }

static int open_the_gate(const slc_call *call) {
    open_gate(call->args[0], 0);
    return 0;
}

DEVICE_TEST(sharing_makes_no_node_wait_for_a_task_that_it_does_not_depend_on) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    gate *between = new_gate();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_host_task(the.queue, wait_at_gate, SLC_ARGS(slc_pointer(between), slc_write(x)), NULL));
    through_a_temporary(the.queue, x, 0, NULL);
    through_a_temporary(the.queue, y, 0, NULL);
    CHECK_OK(slc_host_task(the.queue, open_the_gate, SLC_ARGS(slc_pointer(between), slc_read(y)), NULL));
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(x, stepped_through(i, 2));
}
