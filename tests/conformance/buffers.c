/* Making buffers, and wrapping the caller's memory. */
#include "support/fixture.h"

DEVICE_TEST(a_buffer_copies_its_initial_bytes) {
    set_up();
    uint32_t *initial = host_words(WORDS, 5);
    slc_buffer *x = NULL;
    CHECK_OK(slc_buffer_create(the.context, BYTES, initial, &x));
    memset(initial, 0, BYTES);
    CHECK_EQ(slc_buffer_size(keep(x)), BYTES);
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(5 + i, 1));
    CHECK_ARRAY(initial, 0, WORDS, 0);
}

DEVICE_TEST(a_name_is_copied_and_outlasts_its_replacement) {
    set_up();
    slc_buffer *x = new_blank(BYTES);
    char name[257] = "first";
    CHECK_EQ(strlen(slc_buffer_name(x)), 0);
    CHECK_OK(slc_buffer_set_name(x, name));
    const char *earlier = slc_buffer_name(x);
    memset(name, 'n', 256);
    CHECK_REFUSED(slc_buffer_set_name(x, name), SLC_LIMIT);
    CHECK_INVALID(slc_buffer_set_name(x, NULL));
    CHECK_OK(slc_buffer_set_name(x, name + 1));
    CHECK_EQ(strlen(slc_buffer_name(x)), 255);
    CHECK_CONTAINS(earlier, "first");
}

DEVICE_TEST(errors_give_a_buffers_name) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    void *mapped;
    CHECK_OK(slc_buffer_set_name(x, "100%s heat"));
    CHECK_ERROR(slc_map(x, SLC_READ, 4, BYTES, &mapped), SLC_INVALID,
                "buffer \"100%s heat\": 4096 bytes from offset 4");
    CHECK_ERROR(
        slc_launch(the.queue, kernels.count_from, slc_range1(WORDS + 1), SLC_ARGS(slc_write(x), slc_i32(0)), NULL),
        SLC_INVALID, "(argument 0 is buffer \"100%s heat\")");
    CHECK_OK(slc_map(x, SLC_WRITE, 0, BYTES, &mapped));
    step(the.queue, x, 1, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_DEADLOCK, "mapping of buffer \"100%s heat\"");
    CHECK_OK(slc_unmap(x, mapped));
    fail_task(the.queue, slc_write(x), NULL);
    CHECK_ERROR(slc_map(x, SLC_READ, 0, BYTES, &mapped), SLC_SKIPPED, "buffer \"100%s heat\": ");
}

DEVICE_TEST(a_device_tells_its_free_memory) {
    set_up();
    size_t bytes;
    CHECK_OK(slc_device_free_memory(the.device, &bytes));
    CHECK(bytes > BYTES && bytes <= slc_device_describe(the.device)->memory);
    CHECK_INVALID(slc_device_free_memory(the.device, NULL));
}

DEVICE_TEST(free_memory_is_what_the_limit_leaves) {
    set_up_with((slc_context_options){.memory_limit = 3 * BYTES});
    need_own_memory();
    size_t bytes;
    step(the.queue, new_words(WORDS, 0), 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_device_free_memory(the.device, &bytes));
    CHECK_EQ(bytes, 2 * BYTES);
}

DEVICE_TEST(a_buffer_never_written_moves_nothing) {
    set_up();
    slc_buffer *x = new_blank(BYTES), *y = new_blank(BYTES);
    read_range(y, 0, BYTES);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), 0);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
}

DEVICE_TEST(a_buffer_may_be_empty) {
    set_up();
    slc_buffer *x = new_blank(0);
    CHECK_EQ(slc_buffer_size(x), 0);
    step(the.queue, x, 1, NULL);
    read_range(x, 0, 0);
    CHECK_OK(slc_queue_wait(the.queue));
}

static int check_alignment(const slc_call *call) {
    return (uintptr_t)call->args[0] % 256 == 0 ? 0 : slc_call_fail(call, "the buffer is not aligned");
}

DEVICE_TEST(buffers_of_any_size_are_aligned_to_256_bytes) {
    set_up();
    if (on_backend("opencl")) SKIP("does not apply: OpenCL need not show addresses");
    for (size_t size = 1; size < 100000; size = size * 3 + 1)
        CHECK_OK(slc_native_task(the.queue, check_alignment, SLC_ARGS(slc_discard(new_blank(size))), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(a_large_buffer_arrives_whole) {
    set_up();
    slc_buffer *x = new_words((3 << 20) + 17, 0);
    step(the.queue, x, 9, NULL);
    CHECK_WORDS(x, stepped(i, 9));
}

DEVICE_TEST(a_reused_block_is_not_written_before_its_last_reader_ends) {
    set_up();
    slc_buffer *results[64];
    for (uint32_t k = 0; k < COUNT_OF(results); k++) {
        slc_buffer *temporary = new_blank(BYTES);
        results[k] = new_blank(BYTES);
        count_from(the.queue, temporary, k, NULL);
        step_into(the.queue, temporary, results[k], 1, NULL);
        drop(temporary);
    }
    for (uint32_t k = 0; k < COUNT_OF(results); k++) CHECK_WORDS(results[k], stepped(k + i, 1));
}

DEVICE_TEST(the_last_release_brings_wrapped_memory_up_to_date) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    for (uint32_t k = 0; k < 50; k++) step(the.queue, x, k, NULL);
    drop(x);
    CHECK_ARRAY(home, 0, WORDS, stepped_through(i, 50));
}

DEVICE_TEST(the_last_release_of_a_wrap_fetches_only_stale_bytes) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    step_into(the.queue, x, new_blank(BYTES), 0, NULL);
    step_part(the.queue, x, 10, 20, 1);
    drop(x);
    CHECK_ARRAY(home, 0, WORDS, i >= 10 && i < 30 ? stepped(i, 1) : i);
    /* An integrated Level Zero device works in place only on memory that it allocated. */
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), on_backend("level_zero") ? 80 : if_own_memory(80));
}

DEVICE_TEST(a_wrap_is_mapped_at_its_home) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    step(the.queue, x, 1, NULL);
    void *mapped = NULL;
    CHECK_OK(slc_map(x, SLC_WRITE, 40, 8, &mapped));
    CHECK(mapped == &home[10]);
    CHECK_EQ(home[10], stepped(10, 1));
    home[10] = 7;
    CHECK_OK(slc_unmap(x, mapped));
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(i == 10 ? 7 : stepped(i, 1), 2));
}

DEVICE_TEST(wrapped_memory_needs_no_special_alignment) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home + 1, 4 * 333, NULL);
    step(the.queue, x, 1, NULL);
    drop(x);
    CHECK_ARRAY(home, 0, WORDS, i >= 1 && i < 334 ? stepped(i, 1) : i);
}

DEVICE_TEST(a_read_only_wrap_refuses_every_kind_of_write) {
    set_up();
    static const uint32_t constant[4] = {0, 1, 2, 3}; /* in memory that faults if written */
    slc_buffer *x = new_wrap((void *)constant, 16, &(slc_wrap_options){.read_only = true}), *y = new_words(4, 9);
    void *mapped = NULL;
    CHECK_INVALID(slc_launch(the.queue, kernels.step, slc_range1(4), SLC_ARGS(slc_write(x), slc_i32(1)), NULL));
    CHECK_INVALID(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_discard(x)), NULL));
    CHECK_INVALID(slc_native_task(the.queue, empty_task, SLC_ARGS(slc_write(x)), NULL));
    CHECK_INVALID(slc_copy(the.queue, slc_in(x, 0), slc_in(y, 0), 16, NULL));
    CHECK_INVALID(slc_fill(the.queue, slc_in(x, 0), 16, "a", 1, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, SLC_U32, slc_in(x, 0), slc_in(y, 0), 4, NULL));
    CHECK_INVALID(slc_map(x, SLC_WRITE, 0, 16, &mapped));
    CHECK_INVALID(slc_map_on(the.other, x, SLC_DISCARD, 0, 16, &mapped));
    step_into(the.queue, x, y, 1, NULL);
    CHECK_WORDS(y, stepped(i, 1));
    CHECK_WORDS(x, i);
}

typedef struct home_watch {
    const uint32_t *home;
    uint32_t seen;
    atomic_int calls;
} home_watch;

static void look_at_home(void *data) {
    home_watch *watch = data;
    watch->seen = watch->home[7];
    watch->calls++;
}

DEVICE_TEST(a_wrap_with_a_cleanup_is_released_without_blocking) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    home_watch *watch = test_memory(sizeof *watch);
    watch->home = home;
    slc_buffer *x = new_wrap(home, BYTES, &(slc_wrap_options){.cleanup = {look_at_home, watch}});
    gate *held = hold(the.queue, slc_write(x), NULL);
    step(the.queue, x, 1, NULL);
    drop(x);
    CHECK_EQ(watch->calls, 0);
    open_gate(held, 0);
    EVENTUALLY(watch->calls == 1);
    CHECK_EQ(watch->seen, stepped(7, 1));
}

DEVICE_TEST(wrapped_device_memory_is_used_in_place) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    CHECK_OK(slc_copy(the.queue, slc_at(memory), slc_at(host_words(WORDS, 0)), BYTES, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    slc_buffer *x = new_wrap(memory, BYTES, &(slc_wrap_options){.device = the.device});
    step(the.queue, x, 1, NULL);
    drop(x);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE) + counted(SLC_BYTES_FROM_DEVICE), 0);
    CHECK_ARRAY(read_memory(memory, BYTES), 0, WORDS, stepped(i, 1));
}

DEVICE_TEST(the_last_release_brings_wrapped_device_memory_up_to_date) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    fill_words(the.queue, slc_at(memory), WORDS, 3, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    slc_buffer *x = new_wrap(memory, BYTES, &(slc_wrap_options){.device = the.device});
    step_part(new_queue_on(the.other, 0), x, 0, 100, 1);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(words_of(x, SLC_WRITE, 100, 100), slc_i32(2)), NULL));
    drop(x);
    CHECK_ARRAY(read_memory(memory, BYTES), 0, WORDS, i < 200 ? stepped(3, 1 + i / 100) : 3);
}
