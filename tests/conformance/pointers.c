/* Memory from slc_alloc, whose uses the caller must order. */
#include "support/fixture.h"

static void step_at(slc_queue *queue, uint32_t *words, size_t count, uint32_t k, const slc_submit *submit) {
    CHECK_OK(slc_launch(queue, kernels.step, slc_range1(count), SLC_ARGS(slc_pointer(words), slc_i32(k)), submit));
}

DEVICE_TEST(an_in_order_queue_orders_device_memory) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES), *result = test_memory(BYTES);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    CHECK_OK(slc_copy(queue, slc_at(memory), slc_at(host_words(WORDS, 0)), BYTES, NULL));
    for (uint32_t k = 0; k < 300; k++) step_at(queue, memory, WORDS, k, NULL);
    CHECK_OK(slc_copy(queue, slc_at(result), slc_at(memory), BYTES, NULL));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_ARRAY(result, 0, WORDS, stepped_through(i, 300));
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE) + counted(SLC_BYTES_FROM_DEVICE), 0);
}

DEVICE_TEST(events_order_device_memory_across_queues) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, 64 * BYTES);
    slc_queue *queues[] = {new_queue(0), the.queue};
    slc_event **last = new_slot();
    fill_words(the.queue, slc_at(memory), 64 * WORDS, 1, EVENT(last));
    for (uint32_t k = 0; k < 100; k++) {
        slc_event *before = *last;
        step_at(queues[k % 2], memory, 64 * WORDS, k, AFTER_AND_EVENT(&before, last));
        CHECK_OK(slc_release(before));
    }
    uint32_t expected = stepped_through(1, 100);
    CHECK_ARRAY(read_memory(memory, 64 * BYTES), 0, 64 * WORDS, expected);
}

DEVICE_TEST(barriers_order_device_memory) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    fill_words(the.queue, slc_at(memory), WORDS, 1, NULL);
    for (uint32_t k = 0; k < 100; k++) {
        CHECK_OK(slc_barrier(the.queue, NULL));
        size_t cut = 1 + k * 10;
        step_at(the.queue, memory, cut, k, NULL);
        step_at(the.queue, memory + cut, WORDS - cut, k, NULL);
    }
    CHECK_ARRAY(read_memory(memory, BYTES), 0, WORDS, stepped_through(1, 100));
}

static void check_both_sides_see(slc_memory kind) {
    set_up();
    uint32_t *memory = new_memory(kind, BYTES);
    memcpy(memory, host_words(WORDS, 0), BYTES);
    for (uint32_t k = 0; k < 3; k++) {
        step_at(the.queue, memory, WORDS, k, NULL);
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_ARRAY(memory, 0, WORDS, stepped_through(i, k + 1));
    }
}

DEVICE_TEST(host_memory_is_seen_by_kernels) { check_both_sides_see(SLC_HOST_MEMORY); }

DEVICE_TEST(shared_memory_is_seen_by_both_sides) { check_both_sides_see(SLC_SHARED_MEMORY); }

DEVICE_TEST(a_kernel_takes_pointers_and_buffers_together) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    CHECK_OK(slc_copy(queue, slc_at(memory), slc_in(x, 0), BYTES, NULL));
    CHECK_OK(slc_launch(queue, kernels.join, slc_range1(WORDS - 1),
                        SLC_ARGS(slc_pointer(memory + 1), slc_read(x), slc_discard(y)), NULL));
    CHECK_OK(slc_copy(queue, slc_in(y, BYTES - 4), slc_at(memory + 9), 4, NULL));
    CHECK_WORDS(y, i == WORDS - 1 ? 9 : stepped(i + 1, i));
}

DEVICE_TEST(a_free_takes_effect_after_the_commands_before_it) {
    set_up();
    new_memory(SLC_DEVICE_MEMORY, 4);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_blank(BYTES);
    void *memory = NULL;
    CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, BYTES, &memory));
    fill_words(queue, slc_at(memory), WORDS, 7, NULL);
    gate *held = hold(queue, NO_RANGE, NULL);
    CHECK_OK(slc_copy(queue, slc_in(x, 0), slc_at(memory), BYTES, NULL));
    CHECK_OK(slc_free(the.device, memory));
    EVENTUALLY(held->entered);
    for (int other = 0; other < 8; other++)
        fill_words(the.queue, slc_at(new_memory(SLC_DEVICE_MEMORY, BYTES)), WORDS, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    open_gate(held, 0);
    CHECK_WORDS(x, 7);
}

DEVICE_TEST(free_refuses_what_alloc_did_not_give) {
    set_up();
    char *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    CHECK_INVALID(slc_free(the.device, memory + 4));
    CHECK_INVALID(slc_free(the.device, test_memory(4)));
    void *once = NULL;
    CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, BYTES, &once));
    CHECK_OK(slc_free(the.device, once));
    CHECK_INVALID(slc_free(the.device, once));
}

DEVICE_TEST(an_allocation_that_cannot_fit_is_refused) {
    set_up();
    void *memory = new_memory(SLC_DEVICE_MEMORY, 4);
    CHECK_REFUSED(slc_alloc(the.device, SLC_DEVICE_MEMORY, SIZE_MAX - 8, &memory), SLC_NO_MEMORY);
    CHECK(memory == NULL);
    CHECK_INVALID(slc_alloc(the.device, (slc_memory)9, 4, &memory));
    CHECK(new_memory(SLC_DEVICE_MEMORY, BYTES));
}

/* Out of order, `x` orders the two launches. */
DEVICE_TEST(a_temporary_is_a_pointer_whose_contents_last_until_its_end) {
    set_up();
    for (uint32_t flags = 0; flags <= SLC_IN_ORDER; flags += SLC_IN_ORDER) {
        slc_queue *queue = new_queue(flags);
        slc_buffer *x = new_words(WORDS, 0);
        void *between = new_memory(SLC_DEVICE_MEMORY, BYTES);
        slc_arg temporary = slc_temporary(between, BYTES);
        CHECK_OK(slc_launch(queue, kernels.step_into, slc_range1(WORDS), SLC_ARGS(slc_read(x), temporary, slc_i32(1)),
                            NULL));
        CHECK_OK(slc_launch(queue, kernels.step_into, slc_range1(WORDS),
                            SLC_ARGS(slc_pointer(between), slc_discard(x), slc_i32(2)), NULL));
        CHECK_OK(slc_temporary_end(queue, between));
        CHECK_OK(slc_temporary_end(queue, NULL));
        CHECK_WORDS(x, stepped(stepped(i, 1), 2));
        temporary.access = SLC_READ;
        CHECK_ERROR(
            slc_launch(queue, kernels.step_into, slc_range1(WORDS), SLC_ARGS(slc_read(x), temporary, slc_i32(1)), NULL),
            SLC_INVALID, "only a buffer has an access");
        CHECK_INVALID(slc_temporary_end(NULL, between));
    }
}
