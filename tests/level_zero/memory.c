/* Memory, copies and fills. */
#include "on_test_driver.h"

#include <unistd.h>

#define LARGE ((size_t)1 << 20)

static void overwrite_on_host(slc_buffer *x, slc_access access) {
    uint32_t *words = NULL;
    CHECK_OK(slc_map(x, access, 0, BYTES / 2, (void **)&words));
    for (uint32_t i = 0; i < WORDS / 2; i++) words[i] = stepped(i, 1);
    CHECK_OK(slc_unmap(x, words));
}

TEST(a_discrete_device_moves_what_the_counters_say_and_nothing_for_a_discard) {
    use_driver("1.4", "");
    start();
    CHECK(the.info->is_gpu && !the.info->shares_host_memory);
    for (slc_access access = SLC_WRITE; access <= SLC_DISCARD; access++) {
        slc_buffer *x = resident_words();
        step(the.queue, x, 1, NULL);
        overwrite_on_host(x, access);
        step(the.queue, x, 2, NULL);
        settle();
        CHECK_EQ(DRIVER_SAW(bytes_from_device), access == SLC_WRITE ? BYTES / 2 : 0);
        CHECK_EQ(DRIVER_SAW(bytes_to_device), BYTES / 2);
        CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), DRIVER_SAW(bytes_from_device));
        CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), DRIVER_SAW(bytes_to_device));
        CHECK_WORDS(x, stepped(stepped(i, 1), 2));
    }
}

TEST(an_integrated_device_works_on_buffers_in_place) {
    use_driver("1.7", "integrated");
    start();
    CHECK(the.info->shares_host_memory);
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    overwrite_on_host(x, SLC_DISCARD);
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
    settle();
    CHECK_EQ(DRIVER_SAW(bytes_to_device) + DRIVER_SAW(bytes_from_device), 0);
}

/* The driver cannot reach the program's own memory from a kernel. */
TEST(an_integrated_device_copies_wrapped_memory) {
    use_driver("1.7", "integrated");
    start();
    slc_buffer *x = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    step(the.queue, x, 1, NULL);
    overwrite_on_host(x, SLC_DISCARD);
    CHECK_EQ(DRIVER_SAW(bytes_from_device), 0);
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_EQ(DRIVER_SAW(bytes_from_device), BYTES / 2);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), BYTES / 2);
}

static void go_back_and_forth(size_t size) {
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    uint32_t *on_host = host_words(size / 4, 0);
    void *on_device = new_memory(SLC_DEVICE_MEMORY, size);
    driver_hold(true);
    for (uint32_t k = 0; k < 3; k++) {
        CHECK_OK(slc_copy(queue, slc_at(on_device), slc_at(on_host), size, NULL));
        CHECK_OK(
            slc_launch(queue, kernels.step, slc_range1(size / 4), SLC_ARGS(slc_pointer(on_device), slc_i32(k)), NULL));
        CHECK_OK(slc_copy(queue, slc_at(on_host), slc_at(on_device), size, NULL));
    }
    driver_hold(false);
    CHECK_OK(slc_queue_wait(queue));
    settle();
    CHECK_ARRAY(on_host, 0, size / 4, stepped_through(i, 3));
}

ON_BOTH_VERSIONS(large_transfers_take_the_copy_engine_in_their_turn) {
    test_setenv("SLUICE_REPLAY", "0");
    start();
    go_back_and_forth(BYTES);
    CHECK_EQ(DRIVER_SAW(copy_engine_bytes), 0);
    go_back_and_forth(LARGE);
    CHECK_EQ(DRIVER_SAW(copy_engine_bytes), 6 * LARGE);
}

TEST(a_device_may_have_no_copy_engine) {
    use_driver("1.4", "no_copy_engine");
    start();
    go_back_and_forth(LARGE);
    CHECK_EQ(DRIVER_SAW(copy_engine_bytes), 0);
}

ON_BOTH_VERSIONS(fills_take_any_pattern_at_any_place) {
    enum { SIZE = 3 * 32 * 250 };
    static const struct {
        size_t pattern_size, offset, period, native;
    } fills[] = {{4, 0, 4, 1}, {16, 16, 16, 1}, {24, 1, 1, 1}, {4, 1, 4, 0}, {3, 0, 3, 0}, {32, 0, 32, 0}};
    start();
    char *memory = new_memory(SLC_DEVICE_MEMORY, SIZE + 32), pattern[32];
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        for (size_t at = 0; at < sizeof pattern; at++) pattern[at] = (char)(i + 1 + at % fills[i].period);
        mark_both();
        CHECK_OK(slc_fill(the.queue, slc_at(memory + fills[i].offset), SIZE, pattern, fills[i].pattern_size, NULL));
        const char *found = read_memory(memory + fills[i].offset, SIZE);
        for (size_t at = 0; at < SIZE; at++) CHECK_EQ(found[at], pattern[at % fills[i].pattern_size]);
        CHECK_EQ(DRIVER_SAW(fills), fills[i].native);
        settle();
    }
}

TEST(an_allocation_past_the_drivers_limit_is_refused) {
    use_driver("1.4", "");
    start();
    void *memory = NULL;
    CHECK_ERROR(slc_alloc(the.device, SLC_DEVICE_MEMORY, ((size_t)1 << 30) + 1, &memory), SLC_NO_MEMORY,
                "more than one allocation");
    new_memory(SLC_DEVICE_MEMORY, (size_t)1 << 30);
    new_memory(SLC_DEVICE_MEMORY, (size_t)1 << 30);
    CHECK_ERROR(slc_alloc(the.device, SLC_DEVICE_MEMORY, LARGE, &memory), SLC_NO_MEMORY, "OUT_OF_DEVICE_MEMORY");
}

TEST(the_test_driver_hides_device_memory) {
    if (!driver_hides_device_memory()) SKIP("does not apply: the processor has no protection keys");
    use_driver("1.4", "");
    start();
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    CHECK_EQ(write(ends[1], new_memory(SLC_SHARED_MEMORY, BYTES), 1), 1);
    CHECK_EQ(write(ends[1], new_memory(SLC_DEVICE_MEMORY, BYTES), 1), -1);
}
