/* Mappings, and the waits that they would deadlock. */
#include "support/fixture.h"

static uint32_t *map(slc_buffer *buffer, slc_access access, size_t offset, size_t size) {
    void *mapped = NULL;
    CHECK_OK(slc_map(buffer, access, offset, size, &mapped));
    return mapped;
}

/* Checks with no wait, since a wait on this thread would be refused. */
static void check_not_started(slc_event *event) {
    bool ended = true;
    test_sleep_ms(10);
    CHECK_OK(slc_event_query(event, &ended));
    CHECK(!ended);
}

DEVICE_TEST(a_mapping_sees_earlier_commands_and_later_ones_see_it) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    uint32_t *words = map(x, SLC_WRITE, 400, SLC_TO_END);
    CHECK_ARRAY(words, 0, WORDS - 100, stepped(100 + i, 1));
    words[0] = 5;
    CHECK_OK(slc_unmap(x, words));
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(i == 100 ? 5 : stepped(i, 1), 2));
}

DEVICE_TEST(what_conflicts_with_a_mapping_starts_after_it) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_event **read = new_slot();
    uint32_t *words = map(x, SLC_WRITE, 0, BYTES);
    step_into(the.queue, x, y, 1, EVENT(read));
    check_not_started(*read);
    words[3] = 99;
    CHECK_OK(slc_unmap(x, words));
    CHECK_WORDS(y, stepped(i == 3 ? 99 : i, 1));
}

DEVICE_TEST(a_read_mapping_holds_up_writers_but_not_readers) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_event **written = new_slot();
    uint32_t *words = map(x, SLC_READ, 0, BYTES);
    step_into(the.queue, x, y, 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    step(the.queue, x, 2, EVENT(written));
    check_not_started(*written);
    CHECK_ARRAY(words, 0, WORDS, i);
    CHECK_OK(slc_unmap(x, words));
    CHECK_WORDS(x, stepped(i, 2));
}

DEVICE_TEST(commands_run_beside_a_mapping_of_other_bytes) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t *words = map(x, SLC_WRITE, 0, 44);
    words[10] = 77;
    step_part(the.queue, x, 11, WORDS - 11, 1);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_ARRAY(read_range(x, 44, 40), 0, 10, stepped(11 + i, 1));
    CHECK_OK(slc_unmap(x, words));
    CHECK_WORDS(x, i < 10 ? i : i == 10 ? 77 : stepped(i, 1));
}

DEVICE_TEST(a_mapping_waits_only_for_its_own_range) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    hold(the.queue, slc_part(x, SLC_WRITE, 100, SLC_TO_END), NULL);
    hold(the.queue, slc_part(x, SLC_READ, 0, 100), NULL);
    CHECK_ARRAY(read_range(x, 0, 100), 0, 25, i);
}

DEVICE_TEST(unmap_ends_the_latest_mapping_that_gave_the_pointer) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t *first = map(x, SLC_READ, 0, 4), *second = map(x, SLC_READ, 0, BYTES);
    CHECK(first == second);
    step_part(the.queue, x, 1, WORDS - 1, 1);
    CHECK_OK(slc_unmap(x, first));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_unmap(x, first));
    CHECK_INVALID(slc_unmap(x, first));
}

DEVICE_TEST(unmap_refuses_a_pointer_that_no_mapping_gave) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    uint32_t *words = map(x, SLC_READ, 0, BYTES);
    CHECK_INVALID(slc_unmap(x, words + 1));
    CHECK_INVALID(slc_unmap(y, words));
    CHECK_OK(slc_unmap(x, words));
}

DEVICE_TEST(a_buffers_last_release_ends_its_mappings) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    map(x, SLC_WRITE, 0, BYTES)[0] = 8;
    step_into(the.queue, x, y, 1, NULL);
    drop(x);
    CHECK_WORDS(y, stepped(i ? i : 8, 1));
}

DEVICE_TEST(a_wraps_last_release_ends_its_mappings_before_it_waits) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    map(x, SLC_READ, 0, BYTES);
    step(the.queue, x, 1, NULL);
    drop(x);
    CHECK_ARRAY(home, 0, WORDS, stepped(i, 1));
}

DEVICE_TEST(a_mapping_on_a_device_gives_its_memory) {
    set_up();
    new_memory(SLC_DEVICE_MEMORY, 4); /* which skips a device with no pointers */
    slc_buffer *x = new_words(WORDS, 0);
    void *mapped = NULL;
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(1)), NULL));
    slc_status status = slc_map_on(the.device, x, SLC_WRITE, 400, 40, &mapped);
    if (status == SLC_UNSUPPORTED && on_backend("opencl")) SKIP("does not apply: %s", slc_last_error());
    CHECK_OK(status);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), if_own_memory(40));
    CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(10), SLC_ARGS(slc_pointer(mapped), slc_i32(2)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_unmap(x, mapped));
    CHECK_WORDS(x, i >= 100 && i < 110 ? stepped(stepped(i, 1), 2) : stepped(i, 1));
}

DEVICE_TEST(every_wait_behind_the_threads_own_mapping_is_a_deadlock) {
    set_up();
    slc_queue *queue = new_queue(SLC_PROFILING);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **written = new_slot();
    uint32_t *words = map(x, SLC_READ, 0, BYTES);
    step(queue, x, 1, EVENT(written));
    void *second = words;
    CHECK_REFUSED(slc_queue_wait(queue), SLC_DEADLOCK);
    CHECK_REFUSED(slc_event_wait(*written), SLC_DEADLOCK);
    CHECK_REFUSED(slc_event_times(*written, &(slc_times){0}), SLC_DEADLOCK);
    CHECK_REFUSED(slc_map(x, SLC_READ, 0, 4, &second), SLC_DEADLOCK);
    CHECK(second == NULL);
    CHECK_OK(slc_unmap(x, words));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_refused_mapping_leaves_nothing_behind) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    uint32_t *words = map(x, SLC_READ, 0, 4);
    void *second = NULL;
    CHECK_STATUS(slc_map(x, SLC_DISCARD, 0, BYTES, &second), SLC_DEADLOCK);
    step_part(the.queue, x, 1, WORDS - 1, 2);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_unmap(x, words));
    CHECK_WORDS(x, i ? stepped(stepped(i, 1), 2) : stepped(0, 1));
}

DEVICE_TEST(a_deadlock_is_found_through_other_buffers_queues_and_devices) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES), *z = new_words(WORDS, 0);
    slc_queue *last = new_queue(SLC_IN_ORDER);
    slc_event **task = new_slot();
    uint32_t *words = map(x, SLC_WRITE, 0, BYTES);
    step_into(new_queue_on(the.other, 0), x, y, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_read(y)), EVENT(task)));
    CHECK_OK(slc_barrier(last, AFTER(task)));
    step(last, z, 2, NULL);
    void *mapped = NULL;
    CHECK_STATUS(slc_map(z, SLC_READ, 0, BYTES, &mapped), SLC_DEADLOCK);
    CHECK_OK(slc_unmap(x, words));
    CHECK_WORDS(z, stepped(i, 2));
}

DEVICE_TEST(a_release_that_would_deadlock_keeps_its_reference) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_words(WORDS, 0), *wrapped = new_wrap(home, BYTES, NULL);
    uint32_t *words = map(x, SLC_WRITE, 0, BYTES);
    step_into(the.queue, x, wrapped, 1, NULL);
    CHECK_REFUSED(slc_release(wrapped), SLC_DEADLOCK);
    CHECK_OK(slc_unmap(x, words));
    step(the.queue, wrapped, 2, NULL);
    drop(wrapped);
    CHECK_ARRAY(home, 0, WORDS, stepped(stepped(i, 1), 2));
}

DEVICE_TEST(a_release_finds_a_deadlock_behind_an_empty_range) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *wrapped = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    uint32_t *words = map(x, SLC_WRITE, 0, BYTES);
    CHECK_OK(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_read(x), slc_part(wrapped, SLC_READ, 0, 0)), NULL));
    CHECK_REFUSED(slc_release(wrapped), SLC_DEADLOCK);
    CHECK_OK(slc_unmap(x, words));
}

typedef struct hand_over {
    slc_buffer *buffer;
    atomic_int stage;
} hand_over;

static void map_or_wait(size_t index, void *data) {
    hand_over *shared = data;
    if (index == 0) {
        uint32_t *words = map(shared->buffer, SLC_WRITE, 0, BYTES);
        shared->stage = 1;
        EVENTUALLY(shared->stage == 2);
        test_sleep_ms(20);
        words[0] = 6;
        CHECK_OK(slc_unmap(shared->buffer, words));
    } else {
        EVENTUALLY(shared->stage == 1);
        step(the.queue, shared->buffer, 1, NULL);
        shared->stage = 2;
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

DEVICE_TEST(waiting_behind_another_threads_mapping_is_no_deadlock) {
    set_up();
    hand_over shared = {new_words(WORDS, 0), 0};
    run_threads(2, map_or_wait, &shared);
    CHECK_WORDS(shared.buffer, stepped(i ? i : 6, 1));
}

static void unmap_elsewhere(size_t index, void *data) {
    (void)index;
    void **pair = data;
    CHECK_OK(slc_unmap(pair[0], pair[1]));
}

DEVICE_TEST(any_thread_may_end_a_mapping) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    void *pair[] = {x, map(x, SLC_WRITE, 0, BYTES)};
    step(the.queue, x, 1, NULL);
    run_threads(1, unmap_elsewhere, pair);
    CHECK_WORDS(x, stepped(i, 1));
}

static int wait_on_itself(const slc_call *call) {
    slc_buffer *x = call->args[1];
    void *mapped = NULL;
    slc_event *later = NULL;
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_DEADLOCK);
    CHECK_STATUS(slc_map(x, SLC_READ, 0, 4, &mapped), SLC_DEADLOCK);
    step(the.queue, x, 1, EVENT(&later));
    CHECK_STATUS(slc_event_wait(later), SLC_DEADLOCK);
    return slc_release(later);
}

DEVICE_TEST(a_task_that_waits_for_itself_is_a_deadlock) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_host_task(the.queue, wait_on_itself, SLC_ARGS(slc_write(x), slc_pointer(x)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, stepped(i, 1));
}
