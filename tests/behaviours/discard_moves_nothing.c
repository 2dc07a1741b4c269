/* SLC_DISCARD never fetches its range. The control is the same with SLC_WRITE, which moves exactly the range. */
#include "support/fixture.h"

typedef void overwrite(slc_buffer *x, slc_access access, size_t first, size_t count);

/* Each of these makes word i of the range 7 + i. */

static void write_words(uint32_t *words, size_t count) {
    for (uint32_t i = 0; i < count; i++) words[i] = 7 + i;
}

static void by_mapping(slc_buffer *x, slc_access access, size_t first, size_t count) {
    void *mapped = NULL;
    CHECK_OK(slc_map(x, access, first * 4, count * 4, &mapped));
    write_words(mapped, count);
    CHECK_OK(slc_unmap(x, mapped));
}

static int writing_task(const slc_call *call) {
    write_words(call->args[0], call->sizes[0] / 4);
    return 0;
}

static void by_host_task(slc_buffer *x, slc_access access, size_t first, size_t count) {
    CHECK_OK(slc_host_task(the.queue, writing_task, SLC_ARGS(words_of(x, access, first, count)), NULL));
}

static void by_kernel(slc_buffer *x, slc_access access, size_t first, size_t count) {
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(count),
                        SLC_ARGS(words_of(x, access, first, count), slc_i32(7)), NULL));
}

static void by_replay(slc_buffer *x, slc_access access, size_t first, size_t count) {
    slc_graph *graph = start_recording(the.queue);
    by_kernel(x, access, first, count);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
}

/* The only good copy is on `source`, which is not where `how` writes. */
static void check_fetched(overwrite *how, slc_device *source, slc_access access, bool fetches) {
    const size_t ranges[][2] = {{0, WORDS}, {101, 333}};
    slc_queue *source_queue = new_queue_on(source, 0);
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        size_t first = ranges[r][0], count = ranges[r][1], fetched = fetches ? count * 4 : 0;
        slc_buffer *x = new_blank(BYTES);
        count_from(source_queue, x, 5000, NULL);
        mark();
        how(x, access, first, count);
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_EQ(counted_on(source, SLC_BYTES_FROM_DEVICE), source == the.other ? fetched : if_own_memory(fetched));
        CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), source == the.other ? if_own_memory(fetched) : 0);
        step(the.queue, x, 1, NULL);
        CHECK_WORDS(x, stepped(i >= first && i < first + count ? 7 + i - first : 5000 + i, 1));
    }
}

DEVICE_TEST(discard_in_a_mapping_skips_the_read_back) {
    set_up();
    check_fetched(by_mapping, the.device, SLC_DISCARD, false);
}

DEVICE_TEST(control_write_in_a_mapping_reads_the_range_back) {
    set_up();
    check_fetched(by_mapping, the.device, SLC_WRITE, true);
}

DEVICE_TEST(discard_in_a_host_task_skips_the_read_back) {
    set_up();
    check_fetched(by_host_task, the.device, SLC_DISCARD, false);
}

DEVICE_TEST(control_write_in_a_host_task_reads_the_range_back) {
    set_up();
    check_fetched(by_host_task, the.device, SLC_WRITE, true);
}

DEVICE_TEST(discard_in_a_kernel_skips_the_upload) {
    set_up();
    check_fetched(by_kernel, the.other, SLC_DISCARD, false);
    check_fetched(by_replay, the.other, SLC_DISCARD, false);
}

DEVICE_TEST(control_write_in_a_kernel_uploads_the_range) {
    set_up();
    check_fetched(by_kernel, the.other, SLC_WRITE, true);
    check_fetched(by_replay, the.other, SLC_WRITE, true);
}

DEVICE_TEST(discard_still_waits_for_earlier_readers) {
    set_up();
    overwrite *ways[] = {by_mapping, by_host_task, by_kernel, by_replay};
    for (size_t w = 0; w < COUNT_OF(ways); w++) {
        slc_buffer *x = new_words(WORDS, 0), *slow = new_words(WORDS, 0), *y = new_blank(BYTES);
        for (uint32_t k = 0; k < 200; k++) step(the.queue, slow, k, NULL);
        join(the.queue, slow, x, y);
        ways[w](x, SLC_DISCARD, 0, WORDS);
        CHECK_WORDS(x, 7 + i);
        CHECK_WORDS(y, stepped(stepped_through(i, 200), i));
    }
}
